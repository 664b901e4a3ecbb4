"""Seeding the global random generators around a user's code, which may draw from them or call a library that does."""

import random
from contextvars import ContextVar
from threading import Lock
from typing import Any

import numpy as np
from numba import _helperlib

numba_random: Any = _helperlib  # private, but nothing public can save and restore numba's generators
GENERATORS = (np.random.rand.__self__, random.random.__self__)  # type: ignore[attr-defined]

# All threads share one lock. Work that is started inside a block gets a new one, or it would wait for that block.
_lock = ContextVar("lock", default=Lock())  # noqa: B039


class CompiledDraws:
    """Inside this block, numba's `np.random` and `random` follow the seed. Afterwards they are the caller's again.

    A block that is entered again goes on where it stopped. Each thread has its own numba generators.
    """

    def __init__(self, seed: int) -> None:
        keys = (np.random.RandomState(each % 2**32).get_state()[1] for each in (seed, seed + 1))  # type: ignore[index]
        self._numba_states = [(len(key), list(map(int, key))) for key in keys]

    def __enter__(self) -> None:
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()

    def _swap(self) -> None:
        generators = numba_random.rnd_get_np_state_ptr(), numba_random.rnd_get_py_state_ptr()
        states, self._numba_states = self._numba_states, [numba_random.rnd_get_state(each) for each in generators]
        for generator, state in zip(generators, states, strict=True):
            numba_random.rnd_set_state(generator, state)


class GlobalDraws(CompiledDraws):
    """The same for Python's `np.random` and `random` too. All threads share those, so threads take turns."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self._states: Any = np.random.RandomState(seed % 2**32).get_state(), random.Random(seed + 1).getstate()

    def __enter__(self) -> None:
        self._held = _lock.get()
        self._held.acquire()
        self._token = _lock.set(Lock())
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()
        _lock.reset(self._token)
        self._held.release()

    def _swap(self) -> None:
        super()._swap()
        states, self._states = self._states, (np.random.get_state(), random.getstate())
        np.random.set_state(states[0])
        random.setstate(states[1])
