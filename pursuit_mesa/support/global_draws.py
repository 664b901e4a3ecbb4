"""Seeding `np.random` and `random`, which all threads share, for a user's code that draws from them."""

import random
from threading import RLock

import numpy as np

_turn = RLock()


class GlobalDraws:
    """Inside this block they go on from where its last one left them. Outside it they are as they were."""

    def __init__(self, seed: int) -> None:
        self._states = np.random.RandomState(seed % 2**32).get_state(), random.Random(seed + 1).getstate()

    def __enter__(self) -> None:
        _turn.acquire()
        self._swap()

    def __exit__(self, *_: object) -> None:
        self._swap()
        _turn.release()

    def _swap(self) -> None:
        (numpys, pythons), self._states = self._states, (np.random.get_state(), random.getstate())
        np.random.set_state(numpys)
        random.setstate(pythons)
