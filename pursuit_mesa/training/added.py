"""Adding a method. What a user's own method returns is checked, and its faults are traced to their line."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.qtable import as_policy
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError, known_names, require_type
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number
from pursuit_mesa.support.plugins import RegisteredCode, decorator
from pursuit_mesa.training.method import METHODS, Demand, Method, Snapshot, TrainingTask


def add_method(subclass: type[Method] | None = None, *, name: str | None = None) -> Any:
    """Decorator: offer a subclass of `Method` by name, as the built-in methods are.

    Args:
        subclass: The class. It is made once, without arguments, and that one object does all trainings.
        name: The method's name. By default, the attribute `name` of the class, or else the name of the class.

    Returns:
        The class, unchanged.
    """
    return decorator(lambda given: METHODS.add(_made(given, name)), subclass)


def _made(subclass: Any, name: str | None) -> Method:
    if not (isinstance(subclass, type) and issubclass(subclass, Method)):
        raise PursuitError(f'add_method takes a subclass of Method, and a name as name="…", not {subclass!r}', "method")
    code = RegisteredCode("method", subclass, name or getattr(subclass, "name", None))
    with code.reporting_errors():
        method: Any = subclass()
    method.code, method.name = code, code.name
    if not code.is_ours:
        method.demand = partial(_checked, code, method.demand, _valid_demand)
        method.uses = partial(_checked, code, method.uses, _valid_uses)
        method.continues = partial(_checked, code, method.continues, bool)
        method.require_possible = partial(_checked_refusal, code, method.require_possible)
        method.snapshots = partial(_checked_snapshots, code, method.snapshots)
    return method


def _checked(
    code: RegisteredCode, ask: Callable[..., Any], check: Callable[[Any], Any], *given: Any, **named: Any
) -> Any:
    with code.reporting_errors():
        return check(ask(*given, **named))


def _checked_refusal(
    code: RegisteredCode, require_possible: Callable[..., None], rules: Any, learning: Learning
) -> None:
    with code.reporting_errors(PursuitError):  # a refusal is no fault
        require_possible(rules, learning)


def _valid_demand(demand: Any) -> Demand | None:
    if demand is None:
        return None
    require_type("its demand", demand, Demand)
    counts = demand._asdict().items()
    return Demand(*(whole_number(f"its demand's {name}", count, 0, MAX_EPISODES) for name, count in counts))


def _valid_uses(names: Any) -> set[str]:
    """With `random_hunters`, which no method may ignore."""
    return {*known_names("uses", names, Learning.flat_fields()), "random_hunters"}


def _checked_snapshots(
    code: RegisteredCode, snapshots: Callable[..., Any], given: TrainingTask, stops: Sequence[int]
) -> Iterator[Snapshot]:
    """The global generators are seeded only while the method runs, so other threads get a turn at each snapshot."""
    end: Any = object()
    seeded, count = code.seeded(given.seed), 0
    with code.reporting_errors(), seeded:
        coming = iter(snapshots(given, stops))
    while True:
        with code.reporting_errors(), seeded:
            if (snapshot := next(coming, end)) is end:
                if not count:
                    raise PursuitError("it yielded nothing")
                return
            _require_valid(snapshot, given)
        count += 1
        yield snapshot


def _require_valid(snapshot: Any, given: TrainingTask) -> None:
    require_type("what it yields", snapshot, Snapshot)
    require_type("a snapshot's latest", snapshot.latest, EpisodeBatch)
    policy, players, random_hunters = as_policy(snapshot.table), given.rules.players, given.learning.random_hunters
    if not all(map(policy.is_random, range(players - random_hunters, players))):
        raise PursuitError(f"it does not honour random_hunters = {random_hunters}")
