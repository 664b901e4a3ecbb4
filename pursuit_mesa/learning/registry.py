"""What a learner is, and how one is added."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic.fields import FieldInfo

from pursuit_mesa.support.errors import PursuitError, known_names
from pursuit_mesa.support.names import TAKEN_NAMES
from pursuit_mesa.support.plugins import RegisteredCode, decorator, functions_in
from pursuit_mesa.support.registry import Registry

_FIELDS = [
    ("row", np.uint32),  # the row of q for what the hunter saw
    ("action", np.uint16),
    ("hunter", np.int16),  # from 0
    ("reward", np.float64),
    ("next_row", np.int32),  # TERMINAL on each hunter's last move of a success or failure
    ("turns_left", np.int32),  # how many more moves this hunter makes
]
STEP = np.dtype((np.record, np.dtype(_FIELDS, align=True)))
Steps = NDArray[Any]


class RuleSettings(NamedTuple):
    alpha: float
    gamma: float
    decay: float
    hysteresis: float


class Learner(NamedTuple):
    code: RegisteredCode
    uses: tuple[str, ...]  # of `RuleSettings`
    arguments: tuple[str, ...]  # after the first three
    parameters: dict[str, FieldInfo]  # those of them that are settings

    @property
    def is_by_episode(self) -> bool:
        return not inspect.isclass(self.code.function)


LEARNERS: Registry[Learner] = Registry(
    "learner", ("forward", "backward", "monte-carlo", "profit-sharing", "hysteretic", "fitted")
)


def add_learner(
    rule: Callable[..., Any] | None = None, *, name: str | None = None, uses: Iterable[str] = RuleSettings._fields
) -> Any:
    """Decorator: offer `rule(q, steps, settings, …)` as a learner.

    Numba compiles the rule, and it is called once for each episode. `q[row, action]` is the table to change, `steps`
    are the learning players' moves in the order made, and `settings` has `alpha`, `gamma`, `decay` and `hysteresis`.
    A further argument with a default is a parameter, one called `rng` is a seeded numpy generator, and any other is
    memory: an array like `q` that starts at 0 and lasts through one training.

    A learner that needs whole batches is a class instead. It is made with the `QTable`, and has `feed(batch)`.

    Args:
        rule: The function or class.
        name: The learner's name, if not that of the rule.
        uses: Which of the four `settings` the rule reads. The others stay at their defaults and are blank in results.

    Returns:
        The rule, unchanged.
    """
    used = known_names("uses", uses, RuleSettings._fields)
    return decorator(lambda given: LEARNERS.add(_learner(RegisteredCode("learner", given, name, used), used)), rule)


def _learner(code: RegisteredCode, uses: tuple[str, ...]) -> Learner:
    given = list(inspect.signature(code.function).parameters.values())
    extras = given[1 if inspect.isclass(code.function) else 3 :]
    parameters = {
        each.name: _field(code, each) for each in extras if each.default is not each.empty and each.name != "rng"
    }
    return Learner(code, uses, tuple(each.name for each in extras), parameters)


def _field(code: RegisteredCode, parameter: inspect.Parameter) -> FieldInfo:
    """Its type is its annotation, or else that of its default."""
    name, default = parameter.name, parameter.default
    if name in TAKEN_NAMES or name != name.lower():
        raise PursuitError(
            f"learner {code.name!r} cannot have a parameter {name!r}: it needs an unused lower-case name"
        )
    if not isinstance(default, int | float):
        raise PursuitError(f"the parameter {name!r} of learner {code.name!r} should be a number, True or False")
    annotation = type(default) if parameter.annotation is parameter.empty else parameter.annotation
    if isinstance(annotation, str):  # under `from __future__ import annotations`
        with code.reporting_errors():
            annotation = eval(annotation, next(functions_in(code.function)).__globals__)
    field = FieldInfo.from_annotated_attribute(annotation, default)
    field.description = field.description or f"A parameter of the learner {code.name}."
    return field
