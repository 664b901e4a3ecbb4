"""Searching for the best order of given episodes.

The search consults the true game's exact score, so it shows what order can do and is no learner.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.seeds import Seed, resolve_seed
from pursuit_mesa.training.method import TrainingTask, last
from pursuit_mesa.training.orders import add_order
from pursuit_mesa.training.replay import replay_in_stages, require_made_under
from pursuit_mesa.training.trainer import BatchTrainer

MOST_MOVED, LAST_FIFTH = 150, 0.2  # the end of a sequence decides the most, as a constant step size forgets the rest
NOTE = "The search for an order consults the true game's exact score: it shows what order can do, and is no learner."


def search_order(
    trainer: BatchTrainer,
    sequence: EpisodeBatch,
    rng: Seed = 0,
    *,
    tries: int | None = None,
    worst: bool = False,
    progress: Callable[[int, float], Any] = lambda tries, capture_time: None,
    initial: QTable | None = None,
) -> EpisodeBatch:
    """Search for the order of some episodes that gives the lowest capture time.

    Each try takes one exact score: first of `sequence` itself, then of its sortings by class and length, and then of
    small changes to the best sequence so far.

    Args:
        trainer: Gives the game and the settings of replay.
        sequence: The episodes to put in order.
        rng: The seed of the search and the learner. Replay the result with the same seed to get the table found.
        tries: How many sequences to score. By default, the trainer's `tries`.
        worst: Search for the highest capture time instead.
        progress: Called after each try with the tries made and the capture time reached.
        initial: A table that each replay goes on from.

    Returns:
        The same episodes, in the best order found.
    """
    require_made_under(trainer.rules, sequence)
    if not len(sequence):
        raise PursuitError("the batch has no episodes to put in order")
    learning = trainer.settings(initial, order="best").replace(**{} if tries is None else {"tries": tries})
    task = TrainingTask(trainer.rules, learning, len(sequence), resolve_seed(rng), initial=initial)
    return _search(task, sequence, worst, progress)


def _search(
    task: TrainingTask,
    sequence: EpisodeBatch,
    worst: bool,
    progress: Callable[[int, float], Any] = lambda tries, capture_time: None,
) -> EpisodeBatch:
    random, kept, lowest, sign = np.random.default_rng(task.seed), np.arange(len(sequence)), np.inf, -1 if worst else 1
    openings = [kept, *_sortings(sequence)]
    for done in range(task.learning.tries):
        candidate = openings[done] if done < len(openings) else _changed(kept, random)
        q = QTable.to_train(task.rules, task.learning, task.initial, None)
        last(replay_in_stages(q, sequence[candidate], (), task.seed))
        cost = sign * evaluate(task.rules, q).capture_time
        if cost <= lowest:
            kept, lowest = candidate, cost
        progress(done + 1, sign * lowest)
    return sequence[kept]


def _sortings(sequence: EpisodeBatch) -> list[NDArray[np.intp]]:
    """Long or short episodes last, with the failures last, first or among the rest."""
    is_failure = (sequence.outcomes == "failure").astype(int)
    return [np.lexsort((length * sequence.rounds, kind * is_failure)) for kind in (1, -1, 0) for length in (1, -1)]


def _changed(places: NDArray[np.intp], random: np.random.Generator) -> NDArray[np.intp]:
    """Some episodes move to the end, or to near it, or from near it to the beginning."""

    def up_to(most: int) -> int:
        return int((most + 1) ** random.random())  # as likely to be 1 to 9 as 10 to 99

    total = len(places)
    tail = math.ceil(LAST_FIFTH * total)
    among, left_after = ((total, 0), (total, up_to(3 * tail // 2)), (tail, total))[random.integers(3)]
    moved = total - 1 - random.choice(among, up_to(min(among, MOST_MOVED)), replace=False)
    rest = np.delete(places, moved)
    return np.insert(rest, max(0, len(rest) - left_after), places[moved])


@add_order(uses=["tries"], label="best order found", note=NOTE)
def best(positive: EpisodeBatch, negative: EpisodeBatch, rng: Any, given: TrainingTask) -> EpisodeBatch:
    return _search(given, positive + negative, worst=False)


@add_order(uses=["tries"], label="worst order found", note=NOTE)
def worst(positive: EpisodeBatch, negative: EpisodeBatch, rng: Any, given: TrainingTask) -> EpisodeBatch:
    return _search(given, positive + negative, worst=True)
