"""Searching for the best order of given episodes.

It consults the true game's exact score, so it shows what order can do and is no learner.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.seeds import Seed, resolve_seed
from pursuit_mesa.training.method import Assignment
from pursuit_mesa.training.orders import add_order
from pursuit_mesa.training.trainer import BatchTrainer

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
    """The same episodes, permuted for the lowest capture time found, or for the `worst`.

    Each of the `tries` (by default the trainer's) takes one exact score, the first being that of `sequence` itself.
    `progress` is told the tries made and the capture time so far. A learner that draws random numbers gives the table
    found when it is replayed with this same `rng`.
    """
    trainer.require_rules(sequence)
    if not len(sequence):
        raise PursuitError("the batch has no episodes to put in order")
    seed, tries = (
        resolve_seed(rng),
        (trainer.learning if tries is None else trainer.learning.replace(tries=tries)).tries,
    )
    random, kept, lowest, sign = np.random.default_rng(seed), np.arange(len(sequence)), np.inf, -1 if worst else 1
    for done in range(tries):
        candidate = _changed(kept, random) if done else kept
        cost = sign * evaluate(trainer.rules, trainer.replay(sequence[candidate], seed, initial)).capture_time
        if cost <= lowest:
            kept, lowest = candidate, cost
        progress(done + 1, sign * lowest)
    return sequence[kept]


def _changed(places: NDArray[np.intp], random: np.random.Generator) -> NDArray[np.intp]:
    moved = random.choice(len(places), min(len(places), random.integers(1, 101)), replace=False)
    return np.append(np.delete(places, moved), places[moved])


@add_order(uses=["tries"], label="best order found", note=NOTE)
def best(
    positive: EpisodeBatch, negative: EpisodeBatch, rng: Any, trainer: BatchTrainer, given: Assignment
) -> EpisodeBatch:
    return search_order(trainer, positive + negative, given.seed, initial=given.initial)


@add_order(uses=["tries"], label="worst order found", note=NOTE)
def worst(
    positive: EpisodeBatch, negative: EpisodeBatch, rng: Any, trainer: BatchTrainer, given: Assignment
) -> EpisodeBatch:
    return search_order(trainer, positive + negative, given.seed, worst=True, initial=given.initial)
