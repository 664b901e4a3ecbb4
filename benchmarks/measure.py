"""Timing, and the shape of a result."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple


class Ratio(NamedTuple):
    what: str
    value: float
    target: float
    at_least: bool
    detail: str

    @property
    def is_met(self) -> bool:
        return self.value >= self.target if self.at_least else self.value <= self.target


def seconds(work: Callable[[], Any]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def best_seconds(*works: Callable[[], Any], repeats: int = 5) -> list[float]:
    """The best time of each. They take turns, so that a busy spell hits all alike; the first turn compiles."""
    return list(map(min, zip(*([seconds(work) for work in works] for _ in range(repeats + 1)), strict=True)))
