"""Learning while playing: the QL baseline and the growing batch of the paper's Fig. 3."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from pursuit_mesa.engine.play import collect, play_online
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.training.replay import replayer
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number
from pursuit_mesa.support.seeds import Seed, derive_seed, resolve_seed
from pursuit_mesa.support.settings import Settings


def train_online(rules: Rules, episodes: int, learning: Learning | None = None, rng: Seed = None) -> QTable:
    """QL: play with the current table, and update it as each transition completes."""
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), resolve_seed(rng)
    q = QTable(rules, learning and learning.online, seed=seed)
    for _ in play_online(q, range(episodes), seed):
        pass
    return q


class Growth(Settings):
    m: int = Field(100, ge=1, le=MAX_EPISODES)
    """Episodes played in each iteration."""
    tolerance: float = Field(0.01, ge=0)
    """The table has converged when an iteration with a success or failure in it changes no value by more."""
    max_iterations: int = Field(100, ge=1)


@dataclass(frozen=True)
class GrowingResult:
    q: QTable
    converged: bool
    changes: list[float]
    """The largest change to a value in each iteration."""

    @property
    def iterations(self) -> int:
        return len(self.changes)

    def __repr__(self) -> str:
        state = "converged" if self.converged else "not converged"
        return f"GrowingResult({state} after {self.iterations} iterations, last change {self.changes[-1]:.3g})"


def train_growing(rules: Rules, learning: Learning | None = None, rng: Seed = None, **settings: float) -> GrowingResult:
    """Play `m` episodes with the current table, replay them, and repeat. `settings` are those of `Growth`."""
    growth, seed = Growth(**settings), resolve_seed(rng)
    q = QTable(rules, learning, seed=seed)
    feed, changes = replayer(q), []
    for iteration in range(growth.max_iterations):
        before = q.array.copy()
        batch = collect(rules, growth.m, derive_seed(seed, iteration), q)
        for _ in range(q.learning.passes):
            feed(batch)
        changes.append(float(np.abs(q.array - before).max()))
        if changes[-1] <= growth.tolerance and len(batch.timeouts) < len(batch):
            return GrowingResult(q, True, changes)
    return GrowingResult(q, False, changes)
