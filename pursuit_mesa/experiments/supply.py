"""How many random episodes a set of runs needs, and whether that is possible."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from pursuit_mesa.engine.exact import random_score
from pursuit_mesa.engine.play import collect, require_memory_to_collect
from pursuit_mesa.experiments.methods import GROWING, PLANNER, QL, method_names
from pursuit_mesa.experiments.settings import Run
from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.learning.learners import require_learner
from pursuit_mesa.training.orders import SCHEDULES, demand, is_order
from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.support.limits import MAX_EPISODES


class Demand(NamedTuple):
    positive: int = 0
    negative: int = 0
    of_any_class: int = 0

    @classmethod
    def of(cls, runs: Iterable[Run]) -> "Demand":
        """Enough for each of these runs. Refuses an unknown method or learner."""
        demands = {cls()}
        for method, episodes, learning in {(run.method, run.episodes, run.learning) for run in runs}:
            require_learner(learning.learner)
            if is_order(method):
                demands.add(cls(*demand(method, episodes, learning.ratio)))
            elif method == PLANNER:
                demands.add(cls(1, 0, episodes))
            elif method not in (QL, GROWING):
                raise unknown("method", method, method_names(), SCHEDULES)
        return cls(*map(max, zip(*demands, strict=True)))

    def episodes(self, rules: Rules) -> int:
        """How many episodes almost surely meet the demand. Refuses where that is out of reach."""
        score, needed = random_score(rules), [self.of_any_class]
        for count, chance, name in (
            (self.positive, score.success, "positive"),
            (self.negative, score.failure, "negative"),
        ):
            with_margin = count + 4 * math.sqrt(count)
            if with_margin > chance * MAX_EPISODES:
                raise PursuitError(
                    f"under these rules {100 * chance:.3g}% of random episodes are {name} and {score.timeout:.1%} time "
                    f"out, so {count:,} {name} ones cannot be had from the limit of {MAX_EPISODES:,} episodes; "
                    "raise max_rounds, or lower the size or the budget",
                    "max_rounds",
                )
            needed.append(math.ceil(with_margin / chance) if count else 0)
        return max(needed)

    def memory(self, rules: Rules) -> float:
        """The bytes that meeting the demand takes. Refuses if they are not free."""
        return require_memory_to_collect(rules, self.episodes(rules), random_score(rules).rounds)

    def collect(self, rules: Rules, seed: int) -> EpisodeBatch:
        """A seed's episodes are the same however many are collected, so the margin affects no result."""
        episodes = self.episodes(rules)
        while True:
            batch = collect(rules, episodes, seed)
            if len(batch.positive) >= self.positive and len(batch.negative) >= self.negative:
                return batch
            episodes += episodes // 2 + 1
