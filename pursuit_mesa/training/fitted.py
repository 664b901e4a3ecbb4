"""Fitted Q iteration (Ernst, Geurts and Wehenkel, 2005) on a table.

It sees only how often each transition occurred, so the order of the episodes cannot affect it.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.learning.q_learning import Values, best_value
from pursuit_mesa.learning.registry import add_learner
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.training.steps import steps_of

TOLERANCE = 1e-10  # of a sweep's largest change, relative to the largest reward
MAX_SWEEPS = 20_000  # reached only when γ is within about 0.001 of 1


@add_learner(name="fitted", uses=["gamma"])
class FittedQ:
    """Refits `q` to all the transitions it has been fed. A view and action never seen keeps its value."""

    def __init__(self, q: QTable) -> None:
        self.q = q
        graph = q.rules.tables.graph
        self.rewards = np.union1d(graph.move_reward + np.append(graph.pays, 0), graph.ending_rewards)
        # [view and action, next view and reward], where the view after the last stands for none
        self.counts = sparse.csr_array((q.array.size, (len(q.array) + 1) * len(self.rewards)), dtype=np.int64)

    def feed(self, batch: EpisodeBatch) -> None:
        q, rewards = self.q.array, self.rewards[::-1]
        for steps in steps_of(batch, self.q):
            pairs = steps["row"].astype(np.int64) * q.shape[1] + steps["action"]
            targets = steps["next_row"].astype(np.int64) % (len(q) + 1) * len(rewards)
            targets += np.searchsorted(-rewards, -steps["reward"])
            self.counts += sparse.csr_array((np.ones(len(steps), np.int64), (pairs, targets)), self.counts.shape)
        self.counts.sort_indices()
        next_rows, paid = np.divmod(self.counts.indices.astype(np.int64), len(rewards))
        counted = self.counts.indptr.astype(np.int64), self.counts.data, rewards[paid], next_rows
        for _ in range(MAX_SWEEPS):
            checkpoint()
            if _sweep(q, *counted, self.q.learning.gamma) <= TOLERANCE * np.abs(rewards).max():
                return


@compiled
def _sweep(
    q: Values,
    bounds: NDArray[np.int64],
    counts: NDArray[np.int64],
    rewards: Values,
    next_rows: NDArray[np.int64],
    gamma: float,
) -> float:
    """Set each value to the mean of its targets r + γ·max Q(s′,·). Returns the largest change."""
    futures = np.zeros(len(q) + 1)
    for row in range(len(q)):
        futures[row] = gamma * best_value(q, row)
    values, change = q.reshape(-1), 0.0
    for pair in range(len(values)):
        total, seen = 0.0, 0
        for each in range(bounds[pair], bounds[pair + 1]):
            total += counts[each] * (rewards[each] + futures[next_rows[each]])
            seen += counts[each]
        if seen:
            change = max(change, abs(total / seen - values[pair]))
            values[pair] = total / seen
    return change
