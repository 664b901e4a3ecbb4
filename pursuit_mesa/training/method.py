"""A method is one way to get a policy. It knows which episodes and settings it needs, and how it trains."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy, require_a_learner
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.plugins import Code
from pursuit_mesa.support.registry import Registry
from pursuit_mesa.training.replay import replay_uses

if TYPE_CHECKING:
    from pursuit_mesa.training.trainer import BatchTrainer

SCHEDULE = re.compile(r"[PN]+|([PN][1-9]\d{0,8})+")


class Demand(NamedTuple):
    """How many collected episodes are needed."""

    positive: int = 0
    negative: int = 0
    of_any_class: int = 0


class Assignment(NamedTuple):
    """What a method is given."""

    rules: Rules
    learning: Learning
    episodes: int  # the budget
    seed: int
    batch: EpisodeBatch | None = None  # meets its demand, if it has one
    initial: QTable | None = None


class Snapshot(NamedTuple):
    """Training so far. Both the table and the episodes may be overwritten by the next one: copy what you keep."""

    episodes: int
    table: QTable | Policy
    latest: EpisodeBatch  # learned from since the snapshot before


class Method:
    """Subclass this, give it `snapshots` and whichever of the rest applies, and decorate it with `add_method`."""

    name: str
    code: Code
    label = ""  # for tables and legends, if the name does not do
    note = ""  # what a reader of its results has to know

    def demand(self, episodes: int, learning: Learning) -> Demand | None:
        """None if it plays its own episodes."""
        return None

    def uses(self, learning: Learning) -> set[str]:
        """The learning settings that affect it. Results leave the others blank. By default, those of replay."""
        return replay_uses(learning)

    def continues(self, learning: Learning) -> bool:
        """Whether training on a budget passes through the tables of all smaller ones."""
        return False

    def switches(self, episodes: int, learning: Learning) -> dict[int, str]:
        """After how many episodes it changes class, and to which, if that is known and happens only a few times."""
        return {}

    def going_on_from(self, initial: QTable, changes: dict[str, Any]) -> Learning:
        """The settings of that table which it uses, with these changes."""
        used = self.uses(initial.learning.replace(**changes))
        return Learning(**{name: value for name, value in initial.learning.changed().items() if name in used} | changes)

    def require_possible(self, rules: Rules, learning: Learning) -> None:
        require_a_learner(rules, learning.random_hunters)

    def snapshots(self, given: Assignment, stops: Sequence[int]) -> Iterator[Snapshot]:
        """Train. Yields at the end, after each number of episodes in `stops` if it can, and whenever else it likes."""
        raise NotImplementedError

    def arrange(self, trainer: "BatchTrainer", given: Assignment) -> EpisodeBatch:
        raise PursuitError(f"{self.name} is a method but not an order: it replays no sequence of episodes", "order")

    def train(self, given: Assignment) -> QTable | Policy:
        if given.batch is not None and not self.demand(given.episodes, given.learning):
            raise PursuitError(f"{self.name} plays its own episodes, and cannot learn from a batch", "order")
        self.require_possible(given.rules, given.learning)
        learning = given.learning.used_by(self.name, self.uses(given.learning))
        return last(self.snapshots(given._replace(learning=learning), ())).table


class Methods(Registry[Method]):
    schedule: Callable[[str], Method]

    def is_reserved(self, name: str) -> bool:
        return super().is_reserved(name) or bool(SCHEDULE.fullmatch(name))

    def __missing__(self, name: str) -> Method:
        return self.schedule(name) if SCHEDULE.fullmatch(str(name)) else super().__missing__(name)


METHODS = Methods(
    "method", ("QL", "mixed", "growing", "planner", "random"), ", or a schedule of blocks such as NPN or P100N100"
)


def method_label(name: str) -> str:
    return (METHODS[name].label if name in METHODS else "") or name


def last(items: Iterator[Any]) -> Any:
    for item in items:  # noqa: B007
        pass
    return item
