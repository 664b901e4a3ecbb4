"""The episodes that a trial collects for its runs: how many, by whom, and whether that is possible."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.engine.exact import evaluate, random_score
from pursuit_mesa.engine.play import collect, require_memory_to_collect
from pursuit_mesa.engine.score import Score
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.games.pursuit.lookup import cached_by_rules
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES
from pursuit_mesa.training.expertise import diluted, expert
from pursuit_mesa.training.method import Demand


def source_of(run: Run) -> tuple[Any, ...]:
    """Runs with the same source get the same episodes in a trial."""
    return run.rules.dynamics, *((run.expertise, run.rules.view, run.learning.random_hunters) if run.expertise else ())


class Collection:
    """Enough episodes for each of these runs, which have one source and a demand each."""

    def __init__(self, runs: Iterable[Run], seed: int) -> None:
        self.runs, self.seed = list(runs), seed
        self.run, self.rules = self.runs[0], self.runs[0].rules
        self.demand = Demand(*map(max, zip(*{run.demand or Demand() for run in self.runs}, strict=True)))

    @cached_property
    def policy(self) -> Policy | None:
        if not self.run.expertise:
            return None
        array = _experts_array(self.rules, self.seed, self.run.learning.random_hunters)
        return diluted(Policy(self.rules, array), self.run.expertise)

    @cached_property
    def score(self) -> Score:
        return evaluate(self.rules, self.policy) if self.policy else random_score(self.rules)

    @cached_property
    def episodes(self) -> int:
        """How many almost surely meet the demand. Refuses where that is out of reach."""
        score, needed = self.score, [self.demand.of_any_class]
        for count, chance, name in (
            (self.demand.positive, score.success, "positive"),
            (self.demand.negative, score.failure, "negative"),
        ):
            with_margin = count + 4 * math.sqrt(count)
            if with_margin > chance * MAX_EPISODES:
                kind = f"episodes at expertise {self.run.expertise:g}" if self.policy else "random episodes"
                cure = "lower the expertise" if self.policy else "raise max_rounds, or lower the size"
                raise PursuitError(
                    f"under these rules {100 * chance:.3g}% of {kind} are {name} and {score.timeout:.1%} time out, "
                    f"so {count:,} {name} ones cannot be had from the limit of {MAX_EPISODES:,} episodes; "
                    f"{cure} or the budget",
                    "expertise" if self.policy else "max_rounds",
                )
            needed.append(math.ceil(with_margin / chance) if count else 0)
        return max(needed)

    def memory(self) -> float:
        """The bytes that it takes. Refuses if they are not free."""
        return require_memory_to_collect(self.rules, self.episodes, self.score.rounds)

    @cached_property
    def batch(self) -> EpisodeBatch:
        """A seed's episodes are the same however many are collected, so the margin affects no result."""
        episodes = self.episodes
        while True:
            batch = collect(self.rules, episodes, self.seed, self.policy)
            if len(batch.positive) >= self.demand.positive and len(batch.negative) >= self.demand.negative:
                return batch
            episodes += episodes // 2 + 1


@cached_by_rules()
def _experts_array(rules: Rules, seed: int, random_hunters: int) -> Any:
    return expert(rules, seed, random_hunters).array
