"""Update rules of replay. Each learns from one episode; `add_learner` takes a user's own.

A rule is called as `rule(q, steps, settings)`:
- `q[row, action]` is the table to change;
- `steps` are both hunters' moves in the order made, with the fields of `STEP`;
- `settings` has `alpha`, `gamma`, `decay` and `hysteresis`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numba
import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.qtable import TERMINAL, Values, q_error, q_update
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.support.errors import PursuitError, unknown

STEP = np.dtype(
    [
        ("row", np.uint32),  # the row of q for what the hunter saw
        ("action", np.uint32),
        ("reward", np.float64),  # 0 but on each hunter's last move
        ("next_row", np.int32),  # TERMINAL on each hunter's last move of a success or failure
        ("turns_left", np.int32),  # how many more moves this hunter makes
    ],
    align=True,
)
Steps = NDArray[Any]
Rule = TypeVar("Rule", bound=Callable[..., None])


class RuleSettings(NamedTuple):
    alpha: float
    gamma: float
    decay: float
    hysteresis: float


@compiled
def forward(q: Values, steps: Steps, settings: RuleSettings) -> None:
    """Q-learning in the order the actions were taken: the paper's rule."""
    for step in steps:
        q_update(q, step.row, step.action, step.reward, step.next_row, settings.alpha, settings.gamma)


@compiled
def backward(q: Values, steps: Steps, settings: RuleSettings) -> None:
    """Q-learning from the last move to the first (Lin, 1992)."""
    forward(q, steps[::-1], settings)


@compiled
def monte_carlo(q: Values, steps: Steps, settings: RuleSettings) -> None:
    """Every visit moves toward its discounted return. A timeout's return is unknown, so it teaches nothing."""
    if steps[-1].next_row == TERMINAL:
        for step in steps:
            discounted = steps[-1].reward * settings.gamma**step.turns_left
            q[step.row, step.action] += settings.alpha * (discounted - q[step.row, step.action])


@compiled
def profit_sharing(q: Values, steps: Steps, settings: RuleSettings) -> None:
    """Each move gains the final reward times λ^(turns to the end) (Grefenstette, 1988)."""
    for step in steps:
        q[step.row, step.action] += steps[-1].reward * settings.decay**step.turns_left


@compiled
def hysteretic(q: Values, steps: Steps, settings: RuleSettings) -> None:
    """Q-learning that takes a smaller step on bad news (Matignon, Laurent and Le Fort-Piat, 2007)."""
    for step in steps:
        error = q_error(q, step.row, step.action, step.reward, step.next_row, settings.gamma)
        q[step.row, step.action] += settings.alpha * (settings.hysteresis if error < 0 else 1.0) * error


FITTED = "fitted"  # learns from the whole batch at once: see fitted.py
BUILT_IN_LEARNERS = {
    "forward": forward,
    "backward": backward,
    "monte-carlo": monte_carlo,
    "profit-sharing": profit_sharing,
    "hysteretic": hysteretic,
}
added_learners: dict[str, Any] = {}


def add_learner(rule: Rule) -> Rule:
    """Decorator: compile `rule(q, steps, settings)` and offer it as a learner under the function's name."""
    name = rule.__name__
    if name in (*BUILT_IN_LEARNERS, FITTED) or not name.isidentifier():
        raise PursuitError(f"a learner cannot be called {name!r}: it needs a function name that no built-in one has")
    added_learners[name] = numba.njit(nogil=True, boundscheck=True)(rule)
    return rule


def learner_names() -> list[str]:
    return [*BUILT_IN_LEARNERS, FITTED, *added_learners]


def require_learner(name: str) -> None:
    if name not in learner_names():
        raise unknown("learner", name, learner_names())
