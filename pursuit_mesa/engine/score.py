"""How well a policy does."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit.board import OUTCOMES, SUCCESS


@dataclass(frozen=True)
class Score:
    success: float
    failure: float
    timeout: float
    steps: float
    """Mean rounds of the successful episodes; NaN if there are none."""
    rounds: float
    """Mean rounds of all episodes."""

    @classmethod
    def from_totals(cls, weights: NDArray[Any], rounds: NDArray[Any]) -> Self:
        """From each `Outcome`'s count or probability, and its rounds summed with the same weights."""
        success, failure, timeout = (weights / weights.sum()).tolist()
        steps = rounds[SUCCESS] / weights[SUCCESS] if success else math.nan
        return cls(success, failure, timeout, float(steps), float(rounds.sum() / weights.sum()))

    @classmethod
    def of_episodes(cls, episodes: NDArray[np.record]) -> Self:
        """From the records of episodes played."""
        counts, rounds = (np.bincount(episodes["outcome"], each, len(OUTCOMES)) for each in (None, episodes["rounds"]))
        return cls.from_totals(counts, rounds)

    @property
    def capture_time(self) -> float:
        """Expected rounds to the first success, if play starts again after each failure or timeout."""
        return self.rounds / self.success if self.success else math.inf

    def __str__(self) -> str:
        shares = f"success {self.success:.1%}, failure {self.failure:.1%}, timeout {self.timeout:.1%}"
        times = f"{self.steps:.1f} steps, capture time {self.capture_time:,.1f}" if self.success else "no steps figure"
        return f"{shares}, {times}"

    def __repr__(self) -> str:
        shares = f"success={self.success:.6f}, failure={self.failure:.6f}, timeout={self.timeout:.6f}"
        return f"Score({shares}, steps={self.steps:.3f}, capture_time={self.capture_time:.3f})"
