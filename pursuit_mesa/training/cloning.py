"""Behaviour cloning of the successes: the baseline that imitates good episodes and learns no values."""

from collections.abc import Iterator, Sequence

import numpy as np

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.training.added import add_method
from pursuit_mesa.training.method import Demand, Method, Snapshot, TrainingTask
from pursuit_mesa.training.schedules import block_demand, first_episodes
from pursuit_mesa.training.steps import steps_of


@add_method(name="cloning")
class Cloning(Method):
    """In each view, take each action as often as the first successes did. In a view that they lack, act at random."""

    def demand(self, episodes: int, learning: Learning) -> Demand:
        return block_demand("P", episodes, learning)

    def uses(self, learning: Learning) -> set[str]:
        return {"shared", "random_hunters"}

    def continues(self, learning: Learning) -> bool:
        return True

    def snapshots(self, given: TrainingTask, stops: Sequence[int]) -> Iterator[Snapshot]:
        if given.initial is not None:
            raise PursuitError("cloning cannot go on from a table", "initial")
        successes, _ = first_episodes(self, given)
        table, begin = QTable(given.rules, given.learning), 0  # for its rows, which follow `shared`
        counts = table.array
        for end in sorted({*(stop for stop in stops if 0 < stop < given.episodes), given.episodes}):
            latest, begin = successes[begin:end], end
            for steps in steps_of(latest, table):
                np.add.at(counts, (steps["row"], steps["action"]), 1.0)
            weights = np.where(counts.any(axis=1, keepdims=True), counts, 1)
            policy = Policy(given.rules, weights / weights.sum(axis=1, keepdims=True), successes.seed)
            yield Snapshot(end, policy.with_random_hunters(given.learning.random_hunters), latest)
