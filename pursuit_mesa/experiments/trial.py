"""One trial: runs that share their random episodes, each trained and then scored."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.engine.play import play_online, sample
from pursuit_mesa.experiments.methods import GROWING, PLANNER, QL, train_on
from pursuit_mesa.experiments.settings import Run
from pursuit_mesa.experiments.supply import Demand
from pursuit_mesa.game.board import ACTIONS, HUNTER1
from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable, as_policy
from pursuit_mesa.game.rules import FIG6_MIN_SIZE, start_board
from pursuit_mesa.game.views import see
from pursuit_mesa.training.online import Growth, train_growing
from pursuit_mesa.support.seeds import derive_seed

MEASURES = ("success", "failure", "timeout", "steps")
FIG6_COLUMNS = tuple(f"fig6_{action}" for action in ACTIONS)


class Stream(IntEnum):
    """What a trial draws random numbers for."""

    COLLECTING = 0
    PLAYING = 1
    ARRANGING = 2
    SAMPLING = 3


class Trial:
    """The runs must have the same `rules.dynamics`. No run's result depends on which others are present."""

    def __init__(self, runs: Sequence[Run], seed: int, number: int, batch: EpisodeBatch | None = None) -> None:
        self.runs, self.number, self._given = runs, number, batch
        self.seeds = [derive_seed(seed, number, stream) for stream in Stream]
        self._online: tuple[QTable, int] | None = None  # a QL table and its episodes, to go on from

    @cached_property
    def _collected(self) -> EpisodeBatch:
        if self._given is not None:
            return self._given
        return Demand.of(self.runs).collect(self.runs[0].rules, self.seeds[Stream.COLLECTING])

    def batch(self, run: Run) -> EpisodeBatch:
        return replace(self._collected, rules=run.rules)

    def train(self, run: Run) -> QTable | Policy:
        if run.method == QL:
            return self._train_online(run)
        if run.method == GROWING:
            m = min(Growth().m, run.episodes)
            seed = self.seeds[Stream.PLAYING]
            return train_growing(run.rules, run.learning, seed, m=m, max_iterations=run.episodes // m).q
        return train_on(self.batch(run), run.method, run.episodes, run.learning, self.seeds[Stream.ARRANGING])

    def measure(self, run: Run) -> dict[str, Any]:
        """A run's row of results, without its settings."""
        policy, rules = as_policy(self.train(run)), run.scoring_rules
        exact = evaluate(rules, policy)
        sampled = sample(rules, policy, run.evaluation_episodes, self.seeds[Stream.SAMPLING])
        fig6 = [math.nan] * len(ACTIONS)
        if rules.size >= FIG6_MIN_SIZE:
            fig6 = policy.at(see(rules, start_board(rules, "fig6"), HUNTER1)).tolist()
        return {
            "trial": self.number,
            **{name: getattr(exact, name) for name in MEASURES},
            **{f"sampled_{name}": getattr(sampled, name) for name in MEASURES},
            **dict(zip(FIG6_COLUMNS, fig6, strict=True)),
            **self._discards(run),
        }

    def _train_online(self, run: Run) -> QTable:
        q, done = QTable(run.rules, run.learning.online, seed=self.seeds[Stream.PLAYING]), 0
        if self._online:
            earlier, episodes = self._online
            if (earlier.rules, earlier.learning) == (q.rules, q.learning) and episodes <= run.episodes:
                q, done = earlier.copy(), episodes
        for _ in play_online(q, range(done, run.episodes), self.seeds[Stream.PLAYING]):
            pass
        self._online = q, run.episodes
        return q

    def _discards(self, run: Run) -> dict[str, int]:
        """How many random episodes had to be played for an order, and how many of those timed out."""
        if run.method in (QL, GROWING, PLANNER):
            return {"collected": 0, "discarded_timeouts": 0}
        demand, batch = Demand.of([run]), self._collected
        used = batch.positive[: demand.positive] + batch.negative[: demand.negative]
        collected = int(np.max(used.moves.episodes["number"])) + 1
        return {"collected": collected, "discarded_timeouts": len(batch[:collected].timeouts)}
