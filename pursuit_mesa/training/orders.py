"""Orders: methods that replay collected episodes, each in its own sequence."""

import inspect
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.learning.registry import LEARNERS
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError, known_names, require_type
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number
from pursuit_mesa.support.plugins import Code, decorator
from pursuit_mesa.training.method import METHODS, Assignment, Demand, Method, Snapshot
from pursuit_mesa.training.replay import replayer, require_made_under, td_errors
from pursuit_mesa.training.trainer import BatchTrainer

MAX_SWITCHES = 6
RANKINGS = 100  # how often `prioritised` looks at the table


class Order(Method):
    """Gives the episodes that PN would replay to a function, which puts them in sequence."""

    blocks = "PN"  # the schedule whose episodes it takes

    def __init__(self, code: Code, uses: Iterable[str] = ("ratio",), label: str = "", note: str = "") -> None:
        self.code, self.name, self.own_settings, self.label, self.note = code, code.name, set(uses), label, note

    def demand(self, episodes: int, learning: Learning) -> Demand:
        return _demand(self.blocks, whole_number("episodes", episodes, 1, MAX_EPISODES), learning.ratio)

    def uses(self, learning: Learning) -> set[str]:
        return super().uses(learning) | self.own_settings

    def snapshots(self, given: Assignment, stops: Sequence[int]) -> Iterator[Snapshot]:
        trainer = BatchTrainer(given.rules, given.learning)
        return trainer.snapshots(self.arrange(trainer, given), stops, given.seed, given.initial)

    def arrange(self, trainer: BatchTrainer, given: Assignment) -> EpisodeBatch:
        positive, negative = self.first_episodes(given)
        q = QTable.to_train(given.rules, given.learning, given.initial, None)
        offered = {"q": q, "trainer": trainer, "given": given}
        extras = list(inspect.signature(self.code.function).parameters.values())[3:]
        wanted = {
            each.name: offered[each.name] for each in extras if each.name in offered and each.default is each.empty
        }
        feed, pieces = replayer(q, given.seed) if "q" in wanted else None, []
        with self.code.blamed(), self.code.draws(given.seed):
            found = self.code.function(positive, negative, np.random.default_rng(given.seed), **wanted)
            for piece in found if inspect.isgenerator(found) else [found]:
                require_type("what it gives", piece, EpisodeBatch)
                require_made_under(trainer.rules, piece)
                pieces.append(piece)
                if feed:
                    feed(piece)
            if not sum(map(len, pieces)):
                raise PursuitError("it gave no episodes")
        return _joined(pieces)

    def first_episodes(self, given: Assignment) -> tuple[EpisodeBatch, EpisodeBatch]:
        assert given.batch is not None
        wanted, positive, negative = (
            self.demand(given.episodes, given.learning),
            given.batch.positive,
            given.batch.negative,
        )
        if wanted.positive > len(positive) or wanted.negative > len(negative):
            needs = f"needs {wanted.positive:,} positive and {wanted.negative:,} negative"
            has = f"the batch has {len(positive):,} positive and {len(negative):,} negative"
            raise PursuitError(f"order {self.name} with {given.episodes:,} episodes {needs}; {has}", "episodes")
        return positive[: wanted.positive], negative[: wanted.negative]


class Schedule(Order):
    """Blocks of positive and negative episodes.

    Letters alone (`P`, `PN`, `NPN`) split each class's share of the episodes evenly among its blocks.
    Letters with sizes (`P100N100`) repeat those blocks until there are enough episodes.
    """

    def __init__(self, name: str) -> None:
        super().__init__(Code("order", Schedule, name), ["ratio"] if set(name) == {"P", "N"} else [])
        self.blocks = name

    def switches(self, episodes: int, learning: Learning) -> dict[int, str]:
        classes = _is_positive(self.blocks, episodes, learning.ratio)
        if not 0 < np.diff(classes).sum() * learning.passes <= MAX_SWITCHES:
            return {}
        classes = np.tile(classes, learning.passes)
        return {int(at): "positive" if classes[at] else "negative" for at in np.flatnonzero(np.diff(classes)) + 1}

    def continues(self, learning: Learning) -> bool:
        return LEARNERS[learning.learner].is_by_episode and learning.passes == 1 and "ratio" not in self.own_settings

    def arrange(self, trainer: BatchTrainer, given: Assignment) -> EpisodeBatch:
        positive, negative = self.first_episodes(given)
        places = np.argsort(~_is_positive(self.blocks, given.episodes, given.learning.ratio), kind="stable")
        return (positive + negative)[np.argsort(places)]


def add_order(
    order: Callable[..., Any] | None = None, *, name: str | None = None, uses: Iterable[str] = (), **words: str
) -> Any:
    """Decorator: offer `order(positive, negative, rng)` as a method, under its own name unless given another.

    It gets the episodes that PN would replay, and returns a batch in the sequence to replay. With an argument `q` it
    sees the table: it then yields batches, and each is learned from before it goes on. An argument `trainer` is the
    `BatchTrainer`, of whose settings it `uses` those named, and `given` is the `Assignment`.
    `words` are the `label` and `note` of a `Method`.
    """
    uses = known_names("uses", uses, Learning.model_fields)
    return decorator(
        lambda given: METHODS.add(Order(Code("order", given, name, uses), ["ratio", *uses], **words)), order
    )


METHODS.schedule = Schedule
for _name in ("P", "N", "PN", "NP"):
    METHODS.add(Schedule(_name))


@add_order
def mixed(positive: EpisodeBatch, negative: EpisodeBatch, rng: np.random.Generator) -> EpisodeBatch:
    """The episodes of PN, shuffled."""
    both = positive + negative
    return both[rng.permutation(len(both))]


@add_order
def prioritised(
    positive: EpisodeBatch, negative: EpisodeBatch, rng: np.random.Generator, q: QTable
) -> Iterator[EpisodeBatch]:
    """The episodes with the largest temporal-difference error go next; ties go by lot."""
    left = mixed(positive, negative, rng)
    at_once = math.ceil(len(left) / RANKINGS)
    while len(left):
        ranked = np.argsort(-td_errors(q, left), kind="stable")
        yield left[ranked[:at_once]]
        left = left[np.sort(ranked[at_once:])]


def _joined(pieces: list[EpisodeBatch]) -> EpisodeBatch:
    """By halves, so that many small pieces do not take quadratic time."""
    half = len(pieces) // 2
    return _joined(pieces[:half]) + _joined(pieces[half:]) if half else pieces[0]


@lru_cache(maxsize=1024)
def _demand(schedule: str, episodes: int, ratio: float) -> Demand:
    positive = int(_is_positive(schedule, episodes, ratio).sum())
    return Demand(positive, episodes - positive)


def _is_positive(schedule: str, episodes: int, ratio: float) -> NDArray[np.bool_]:
    """The class of each place."""
    blocks = re.findall(r"([PN])(\d*)", schedule)
    classes = np.array([letter == "P" for letter, _ in blocks])
    if blocks[0][1]:
        ends = np.minimum(np.cumsum([int(size) for _, size in blocks]), episodes)
        return np.resize(np.repeat(classes, np.diff(ends, prepend=0)), episodes)
    positives = episodes if classes.all() else round(episodes * ratio) if classes.any() else 0
    sizes = np.zeros(len(blocks), int)
    for places, total in ((classes, positives), (~classes, episodes - positives)):
        sizes[places] = np.diff(np.linspace(0, total, places.sum() + 1).round())
    return np.repeat(classes, sizes)
