"""Adding a method. A user's own is checked as it runs, and its faults are traced to their line."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import as_policy
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError, known_names, require_type
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number
from pursuit_mesa.support.plugins import Code
from pursuit_mesa.training.method import METHODS, Assignment, Demand, Method, Snapshot

if TYPE_CHECKING:
    from pursuit_mesa.training.trainer import BatchTrainer

Subclass = TypeVar("Subclass", bound=type[Method])


def add_method(subclass: Subclass) -> Subclass:
    """Decorator: offer a subclass of `Method` under its `name`, or else under that of the class."""
    method = subclass()
    method.code = Code("method", subclass, getattr(subclass, "name", None))
    method.name = method.code.name
    METHODS.add(method if method.code.is_ours else Checked(method))
    return subclass


class Checked(Method):
    def __init__(self, method: Method) -> None:
        self._method, self.code, self.name = method, method.code, method.name
        self.label, self.note = method.label, method.note

    def demand(self, episodes: int, learning: Learning) -> Demand | None:
        with self.code.blamed():
            if (demand := self._method.demand(episodes, learning)) is None:
                return None
            require_type("its demand", demand, Demand)
            return Demand(*(whole_number(f"its demand's {n}", v, 0, MAX_EPISODES) for n, v in demand._asdict().items()))

    def uses(self, learning: Learning) -> set[str]:
        """Always with `random_hunters`, which no method may ignore."""
        with self.code.blamed():
            return {*known_names("uses", self._method.uses(learning), Learning.flat_fields()), "random_hunters"}

    def continues(self, learning: Learning) -> bool:
        with self.code.blamed():
            return self._method.continues(learning)

    def switches(self, episodes: int, learning: Learning) -> dict[int, str]:
        with self.code.blamed():
            return dict(self._method.switches(episodes, learning))

    def require_possible(self, rules: Rules, learning: Learning) -> None:
        with self.code.blamed(PursuitError):
            self._method.require_possible(rules, learning)

    def arrange(self, trainer: "BatchTrainer", given: Assignment) -> EpisodeBatch:
        with self.code.blamed(PursuitError), self.code.draws(given.seed):
            return self._method.arrange(trainer, given)

    def snapshots(self, given: Assignment, stops: Sequence[int]) -> Iterator[Snapshot]:
        random_hunters = range(given.rules.hunters)[::-1][: given.learning.random_hunters]
        with self.code.blamed():
            snapshot = None
            for snapshot in self._seeded(given, stops):
                require_type("what it yields", snapshot, Snapshot)
                require_type("a snapshot's latest", snapshot.latest, EpisodeBatch)
                if not all(as_policy(snapshot.table).is_random(each) for each in random_hunters):
                    raise PursuitError(f"it does not honour random_hunters = {given.learning.random_hunters}")
                yield snapshot
            if snapshot is None:
                raise PursuitError("it yielded nothing")

    def _seeded(self, given: Assignment, stops: Sequence[int]) -> Iterator[Snapshot]:
        """Other threads get their turn at the global generators between two snapshots."""
        with (draws := self.code.draws(given.seed)):
            coming = iter(self._method.snapshots(given, stops))
        while True:
            try:
                with draws:
                    snapshot = next(coming)
            except StopIteration:
                return
            yield snapshot
