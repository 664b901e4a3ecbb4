"""Orders: functions that put collected episodes in a sequence, and the one method that replays such a sequence."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.learning.registry import LEARNERS
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError, known_names, require_type
from pursuit_mesa.support.plugins import RegisteredCode, decorator
from pursuit_mesa.training.method import METHODS, Demand, Method, Snapshot, TrainingTask
from pursuit_mesa.training.replay import replay_in_stages, replayer, require_made_under, td_errors
from pursuit_mesa.training.schedules import block_classes, block_demand, first_episodes, success_share
from pursuit_mesa.training.trainer import BatchTrainer

RANKINGS = 100  # how often `prioritised` looks at the table


@dataclass(eq=False)
class ReplayMethod(Method):
    """Takes the first episodes of each class, has an order put them in sequence, and replays that sequence."""

    code: RegisteredCode  # the order
    own_settings: tuple[str, ...] = ("ratio",)  # that the order uses, beside those of replay
    blocks: str = "PN"  # the schedule whose episodes the order gets
    class_schedule: Callable[[int, Learning], NDArray[np.float64]] | None = None  # see `method.class_schedule`
    label: str = ""
    note: str = ""

    def __post_init__(self) -> None:
        self.name = self.code.name

    def demand(self, episodes: int, learning: Learning) -> Demand:
        return block_demand(self.blocks, episodes, learning)

    def uses(self, learning: Learning) -> set[str]:
        return super().uses(learning) | {*self.own_settings}

    def continues(self, learning: Learning) -> bool:
        """Without a ratio to keep, a smaller budget's sequence is the beginning of a larger one's."""
        return "ratio" not in self.own_settings and learning.passes == 1 and LEARNERS[learning.learner].is_by_episode

    def snapshots(self, given: TrainingTask, stops: Sequence[int]) -> Iterator[Snapshot]:
        sequence = self.arrange(given)
        q = QTable.to_train(given.rules, given.learning, given.initial, sequence.seed)
        return (Snapshot(done, q, latest) for done, latest in replay_in_stages(q, sequence, stops, given.seed))

    def arrange(self, given: TrainingTask) -> EpisodeBatch:
        """The sequence of one pass."""
        positive, negative = first_episodes(self, given)
        extras, pieces = self._further_arguments(given), []
        feed = replayer(extras["q"], given.seed) if "q" in extras else None
        with self.code.reporting_errors(), self.code.seeded(given.seed):
            found = self.code.function(positive, negative, np.random.default_rng(given.seed), **extras)
            for piece in found if inspect.isgenerator(found) else [found]:
                require_type("what it gives", piece, EpisodeBatch)
                require_made_under(given.rules, piece)
                pieces.append(piece)
                if feed:
                    feed(piece)
            if not sum(map(len, pieces)):
                raise PursuitError("it gave no episodes")
        return _joined(pieces)

    def _further_arguments(self, given: TrainingTask) -> dict[str, Any]:
        """Those that the order asks for by name, after its first three."""
        offered: dict[str, Callable[[], Any]] = {
            "q": partial(QTable.to_train, given.rules, given.learning, given.initial, None),
            "trainer": partial(BatchTrainer, given.rules, given.learning),
            "given": lambda: given,
        }
        further = list(inspect.signature(self.code.function).parameters.values())[3:]
        asked = [each.name for each in further if each.name in offered and each.default is each.empty]
        return {name: offered[name]() for name in asked}


def add_order(
    order: Callable[..., Any] | None = None,
    *,
    name: str | None = None,
    uses: Iterable[str] = (),
    label: str = "",
    note: str = "",
) -> Any:
    """Decorator: offer `order(positive, negative, rng)` as a method.

    The order gets the successes and failures that PN would replay and a seeded numpy generator, and returns a batch in
    the sequence to replay. With an argument `q` it sees the table: it then yields batches, and each is learned from
    before the order goes on. An argument `trainer` is a `BatchTrainer` with the training's settings, and `given` is
    what `Method.snapshots` gets.

    Args:
        order: The function.
        name: The method's name, if not that of the function.
        uses: The names of further learning settings that the order reads from `trainer` or `given`.
        label: What tables and legends call it, if the name does not do.
        note: What a reader of its results has to know.

    Returns:
        The function, unchanged.
    """
    used = known_names("uses", uses, Learning.model_fields)

    def register(function: Callable[..., Any]) -> None:
        code = RegisteredCode("order", function, name, used)
        METHODS.add(ReplayMethod(code, ("ratio", *used), label=label, note=note))

    return decorator(register, order)


def in_blocks(blocks: str) -> ReplayMethod:
    """The method for a schedule such as PN or P100N100."""

    def order(positive: EpisodeBatch, negative: EpisodeBatch, rng: Any, given: TrainingTask) -> EpisodeBatch:
        successes_first = np.argsort(-block_classes(blocks, given.episodes, given.learning), kind="stable")
        return (positive + negative)[np.argsort(successes_first)]

    own_settings = ("ratio",) if set(blocks) == {"P", "N"} else ()
    return ReplayMethod(RegisteredCode("order", order, blocks), own_settings, blocks, partial(block_classes, blocks))


def mixed(positive: EpisodeBatch, negative: EpisodeBatch, rng: np.random.Generator) -> EpisodeBatch:
    """The episodes of PN, shuffled."""
    both = positive + negative
    return both[rng.permutation(len(both))]


METHODS.of_schedule = in_blocks
for _blocks in ("P", "N", "PN", "NP"):
    METHODS.add(in_blocks(_blocks))
METHODS.add(ReplayMethod(RegisteredCode("order", mixed), class_schedule=success_share))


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
