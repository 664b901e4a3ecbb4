"""Seeding `np.random` and `random`, which all threads share, for a user's code that draws from them."""

import random
from collections.abc import Iterable
from contextvars import ContextVar
from threading import Lock
from typing import Any

import numpy as np

from pursuit_mesa.support.compiled import compiled

GENERATORS = (np.random.rand.__self__, random.random.__self__)  # type: ignore[attr-defined]

_turn = ContextVar("turn", default=Lock())  # noqa: B039  (one for all, but for work begun inside a block)


@compiled
def seed_compiled_draws(seed: int) -> None:
    """Compiled code has its own pair of generators in each thread."""
    np.random.seed(seed)
    random.seed(seed + 1)


class GlobalDraws:
    """Inside this block they go on from where its last one left them. Outside it they are as they were.

    `others` are generators to treat alike: code that is sent to a cluster takes a copy of one whose method it holds.
    """

    def __init__(self, seed: int, others: Iterable[Any] = ()) -> None:
        seeded: dict[bool, Any] = {
            False: np.random.RandomState(seed % 2**32).get_state(),
            True: random.Random(seed + 1).getstate(),
        }
        self._states = {each: seeded[isinstance(each, random.Random)] for each in (*GENERATORS, *others)}
        seed_compiled_draws(seed % 2**32)

    def __enter__(self) -> None:
        self._held = _turn.get()
        self._held.acquire()
        self._token = _turn.set(Lock())
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()
        _turn.reset(self._token)
        self._held.release()

    def _swap(self) -> None:
        for generator, state in self._states.items():
            if isinstance(generator, random.Random):
                self._states[generator] = generator.getstate()
                generator.setstate(state)
            else:
                self._states[generator] = generator.get_state()
                generator.set_state(state)
