"""One trial: runs that share their collected episodes, each trained and then scored."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum
from typing import Any, TypeVar

import numpy as np

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.engine.play import sample
from pursuit_mesa.engine.score import Score
from pursuit_mesa.experiments.collecting import Collection, source_of
from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.games.pursuit.board import FAILURE, SUCCESS, TIMEOUT
from pursuit_mesa.games.pursuit.starts import has_fig6, start_board
from pursuit_mesa.games.pursuit.views import see
from pursuit_mesa.paper.claims import FIG6_COLUMNS
from pursuit_mesa.support.seeds import derive_seed
from pursuit_mesa.support.settings import not_allowed
from pursuit_mesa.training.method import METHODS, Assignment, Demand, Snapshot, last

Row = dict[str, Any]
Item = TypeVar("Item")


class Stream(IntEnum):
    """What a trial draws random numbers for."""

    COLLECTING = 0
    PLAYING = 1
    ARRANGING = 2
    SAMPLING = 3


class Trial:
    """No run's result depends on which others it is trained with. A `batch` stands in for the collected episodes."""

    def __init__(self, seed: int, number: int, batch: EpisodeBatch | None = None) -> None:
        self.number, self.batch = number, batch
        self.seeds = [derive_seed(seed, number, stream) for stream in Stream]

    def collections(self, runs: Iterable[Run]) -> Iterator[Collection]:
        for alike in grouped((run for run in runs if run.demand), source_of):
            yield Collection(alike, self.seeds[Stream.COLLECTING])

    def train(self, run: Run) -> QTable | Policy:
        return last(self.snapshots(run)).table

    def snapshots(self, run: Run, stops: Sequence[int] = (), batch: EpisodeBatch | None = None) -> Iterator[Snapshot]:
        run.require_possible()
        run, method = run.effective(), METHODS[run.method]
        if not run.demand:
            return method.snapshots(
                Assignment(run.rules, run.learning, run.episodes, self.seeds[Stream.PLAYING]), stops
            )
        if batch is None:
            batch = next(self.collections([run])).batch if self.batch is None else self.batch
        if not method.code.is_ours:  # so that it cannot see what was collected for other runs
            batch = batch[: _needed(run.demand, batch)]
        if batch.rules != run.rules:  # they differ only in what the collecting hunters ignored
            batch = replace(batch, rules=run.rules)
        given = Assignment(run.rules, run.learning, run.episodes, self.seeds[Stream.ARRANGING], batch)
        return method.snapshots(given, stops)

    def measure(self, runs: Sequence[Run]) -> dict[Run, Row]:
        """Each run's row of results, without its settings. One batch at a time is in memory."""
        rows = dict(self._measure_on(None, [run for run in runs if not run.demand]))
        for collection in self.collections(runs):
            rows |= self._measure_on(collection.batch, collection.runs)
        return rows

    def _measure_on(self, batch: EpisodeBatch | None, runs: list[Run]) -> Iterator[tuple[Run, Row]]:
        """Runs that one training passes through share it."""
        for alike in grouped(runs, _training_of):
            longest, played = max(alike, key=lambda run: run.episodes), []
            earlier = [run for run in alike if run.episodes < longest.episodes]
            for snapshot in self.snapshots(longest, [run.episodes for run in earlier], batch):
                played += [snapshot.latest.moves.episodes] if batch is None else []
                yield from (
                    (run, self._row(run, snapshot, batch, played))
                    for run in earlier
                    if run.episodes == snapshot.episodes
                )
            yield from ((run, self._row(run, snapshot, batch, played)) for run in alike if run not in earlier)

    def _row(self, run: Run, snapshot: Snapshot, batch: EpisodeBatch | None, played: list[Any]) -> Row:
        policy, rules = scored_policy(run, snapshot.table), run.scoring_rules
        exact = evaluate(rules, policy)
        sampled = sample(rules, policy, run.evaluation_episodes, self.seeds[Stream.SAMPLING])
        fig6 = policy.at(see(rules, start_board(rules, "fig6"), 0)).tolist() if has_fig6(rules) else [math.nan] * 5
        training = Score.of_episodes(np.concatenate(played)) if played else None
        return {
            "trial": self.number,
            **{name: getattr(exact, name) for name in MEASURES},
            **{f"sampled_{name}": getattr(sampled, name) for name in MEASURES},
            **dict(zip(FIG6_COLUMNS, fig6, strict=True)),
            **_discards(run, batch),
            **{f"training_{name}": getattr(training, name, math.nan) for name in ("success", "steps")},
        }


def scored_policy(run: Run, table: QTable | Policy) -> Policy:
    if isinstance(table, QTable):
        return table.policy(run.evaluation_tau)
    if run.evaluation_tau is not None and "evaluation_tau" in run.used:
        raise not_allowed(
            "evaluation_tau", run.evaluation_tau, f"{run.method} gives a policy, which has no temperature"
        )
    return table


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _training_of(run: Run) -> Hashable:
    episodes = None if METHODS[run.method].continues(run.learning) else run.episodes
    return run.rules, run.learning, run.method, episodes


def _discards(run: Run, batch: EpisodeBatch | None) -> dict[str, int]:
    """How many episodes had to be played for an order, and how many of those timed out."""
    if batch is None or not (demand := run.demand) or demand.of_any_class:
        return {"collected": 0, "discarded_timeouts": 0}
    played = batch.moves.episodes["outcome"][: _needed(demand, batch)]
    return {"collected": len(played), "discarded_timeouts": int((played == TIMEOUT).sum())}


def _needed(demand: Demand, batch: EpisodeBatch) -> int:
    """How many of the first episodes meet a demand."""
    outcomes = batch.moves.episodes["outcome"]
    taken = (
        np.flatnonzero(outcomes == code)[:count]
        for code, count in ((SUCCESS, demand.positive), (FAILURE, demand.negative))
    )
    return max(demand.of_any_class, *(int(places.max(initial=-1)) + 1 for places in taken))
