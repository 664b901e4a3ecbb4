"""How well a policy does."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import SUCCESS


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
    def from_totals(cls, weights: NDArray[np.float64], rounds: NDArray[np.float64]) -> Self:
        """From each `Outcome`'s count or probability, and its rounds summed with the same weights."""
        success, failure, timeout = (weights / weights.sum()).tolist()
        steps = rounds[SUCCESS] / weights[SUCCESS] if success else math.nan
        return cls(success, failure, timeout, float(steps), float(rounds.sum() / weights.sum()))

    def __str__(self) -> str:
        shares = f"success {self.success:.1%}, failure {self.failure:.1%}, timeout {self.timeout:.1%}"
        return f"{shares}, {self.steps:.1f} steps" if self.success else f"{shares}, no steps figure"

    def __repr__(self) -> str:
        shares = f"success={self.success:.6f}, failure={self.failure:.6f}, timeout={self.timeout:.6f}"
        return f"Score({shares}, steps={self.steps:.3f})"
