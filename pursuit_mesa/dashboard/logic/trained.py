"""A policy to look at closely, and how its values came about."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.dashboard.logic.recipes import RANDOM, Recipe
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.engine.outlook import Outlook
from pursuit_mesa.engine.play import play_online
from pursuit_mesa.experiments.methods import GROWING, PLANNER, QL, sequence_of
from pursuit_mesa.experiments.trial import Stream, Trial
from pursuit_mesa.game.board import SUCCESS
from pursuit_mesa.game.episodes import EpisodeBatch
from pursuit_mesa.game.moves import split
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.qtable import QTable, as_policy
from pursuit_mesa.learning.steps import unpack_all
from pursuit_mesa.learning.trainer import BatchTrainer

SNAPSHOTS, SNAPSHOT_BYTES = 40, 8_000_000  # at most, of one table's history
MAX_SWITCHES = 6  # an order that changes class more often has no switches worth marking


class Trace(NamedTuple):
    visits: NDArray[np.int64]  # how often the episodes learned from selected each row of the table
    episodes: list[int]  # how many had been learned from at each snapshot
    values: list[NDArray[np.float32]]
    switches: dict[int, str]  # where the order changes class, and to which


class Trained:
    """A recipe's result. Do not change its table: it is shared."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.rules = recipe, recipe.run.rules
        if isinstance(recipe.given, QTable | Policy):
            self.table = recipe.given
        else:
            random = recipe.run.method == RANDOM
            self.table = Policy.random(self.rules) if random else recipe.new_trial().train(recipe.run)
        self.policy = as_policy(self.table)
        self.score = evaluate(self.rules, self.policy)

    @cached_property
    def outlook(self) -> Outlook:
        return Outlook(self.rules, self.policy)

    @cached_property
    def trace(self) -> Trace | None:
        """Found by training again with stops on the way; None where there is no one sequence of episodes."""
        run, trial = self.recipe.run, self.recipe.new_trial()
        if self.recipe.is_ready_made or run.method in (RANDOM, GROWING):
            return None
        trace = Trace(
            np.zeros(len(self.table.array), np.int64), [0], [np.zeros(self.table.array.shape, np.float32)], {}
        )
        snapshots = min(SNAPSHOTS, 2 + SNAPSHOT_BYTES // trace.values[0].nbytes)
        for done, q in (self._online if run.method == QL else self._replayed)(trial, trace, snapshots):
            trace.episodes.append(done)
            trace.values.append(q.array.astype(np.float32))
        return trace

    def _online(self, trial: Trial, trace: Trace, snapshots: int) -> Iterator[tuple[int, QTable]]:
        q = QTable(self.rules, self.recipe.run.learning)
        for begin, end in pairwise(_evenly(self.recipe.run.episodes, snapshots)):
            for played in play_online(q, range(begin, end), trial.seeds[Stream.PLAYING]):
                self._count_visits(played, trace)
            yield end, q

    def _replayed(self, trial: Trial, trace: Trace, snapshots: int) -> Iterator[tuple[int, QTable]]:
        run = self.recipe.run
        sequence = sequence_of(trial.batch(run), run.method, run.episodes, run.learning, trial.seeds[Stream.ARRANGING])
        self._count_visits(sequence, trace)
        if run.method == PLANNER:
            return
        passes, classes = run.learning.passes, sequence.moves.episodes["outcome"]
        stops, changes = _evenly(len(sequence), max(1, snapshots // passes)), np.flatnonzero(np.diff(classes)) + 1
        if len(changes) * passes <= MAX_SWITCHES:
            stops += changes.tolist()
            for place in np.flatnonzero(np.diff(repeated := np.tile(classes, passes if len(changes) else 0))) + 1:
                trace.switches[int(place)] = "positive" if repeated[place] == SUCCESS else "negative"
        for index, (done, q) in enumerate(BatchTrainer(self.rules, run.learning).stages(sequence, stops)):
            if index % (1 + passes // snapshots) == 0 or done == passes * len(sequence):
                yield done, q

    def _count_visits(self, batch: EpisodeBatch, trace: Trace) -> None:
        for piece in split(batch.moves):
            rows = unpack_all(piece, self.table.rows(self.rules), self.rules.rewards)["row"]
            trace.visits[:] += np.bincount(rows, minlength=len(trace.visits))


trained = lru_cache(maxsize=24)(Trained)


def _evenly(total: int, parts: int) -> list[int]:
    return np.unique(np.linspace(0, total, parts + 1).round().astype(int)).tolist()
