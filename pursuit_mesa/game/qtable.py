"""The Q-table, its update, and how it becomes a policy."""

import math
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.game.action_table import ActionTable, table_shape
from pursuit_mesa.game.learning import Learning
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.support.errors import require_type

Values = NDArray[np.float64]

TERMINAL = -1  # the next view of a transition that has none


@compiled
def best_value(q: Values, view: int) -> float:
    if view == TERMINAL:
        return 0.0
    row = np.uint32(view)  # unsigned, which spares a test for negative indices
    return max(max(q[row, 0], q[row, 1]), max(q[row, 2], q[row, 3]), q[row, 4])


@compiled
def q_error(q: Values, view: int, action: int, reward: float, next_view: int, gamma: float) -> float:
    """r + γ·max Q(s′,·) − Q(s,a) (Watkins, 1989)."""
    return reward + gamma * best_value(q, next_view) - q[view, action]


@compiled
def q_update(q: Values, view: int, action: int, reward: float, next_view: int, alpha: float, gamma: float) -> None:
    q[view, action] += alpha * q_error(q, view, action, reward, next_view, gamma)


@compiled
def boltzmann(q: Values, view: int, tau: float, probabilities: Values) -> None:
    """Fill in probabilities proportional to exp(Q/τ). The best value is subtracted, so nothing overflows."""
    best, total = best_value(q, view), 0.0
    for action in range(5):
        probabilities[action] = math.exp((q[view, action] - best) / tau)
        total += probabilities[action]
    for action in range(5):
        probabilities[action] /= total


@compiled
def _boltzmann_table(q: Values, tau: float) -> Values:
    probabilities = np.empty_like(q)
    for view in range(len(q)):
        boltzmann(q, view, tau, probabilities[view])
    return probabilities


class QTable(ActionTable):
    """Action values, all 0 at first, and the `learning` settings by which they change and are acted on."""

    column = "value"

    def __init__(
        self,
        rules: Rules,
        learning: Learning | None = None,
        array: Values | None = None,
        seed: int | None = None,
    ) -> None:
        learning = learning or Learning()
        super().__init__(rules, np.zeros(table_shape(rules, learning.shared)) if array is None else array, seed)
        self.learning = learning.replace(shared=self.shared)

    @classmethod
    def from_frame(cls, table: pd.DataFrame, rules: Rules, learning: Learning | None = None) -> Self:
        """Without `learning`, the settings are those in the table's columns (`tau`, ...), or else the defaults."""
        array, _, columns = cls._read(table, rules)
        stated = {name: value for name in Learning.model_fields if (value := columns.constant(name)) is not None}
        return cls(rules, learning or Learning(**stated), array)

    def to_frame(self) -> pd.DataFrame:
        """With `tau`, without which the values would not give the same policy."""
        return super().to_frame().assign(tau=self.learning.tau)

    def copy(self) -> Self:
        return type(self)(self.rules, self.learning, self.array.copy(), self.seed)

    def update(self, view: int, action: int, reward: float, next_view: int) -> None:
        """One step of Q-learning; the views are rows of `array`."""
        q_update(self.array, view, action, reward, next_view, self.learning.alpha, self.learning.gamma)

    def probabilities(self, row: int) -> Values:
        probabilities = np.empty(self.array.shape[1])
        boltzmann(self.array, row, self.learning.tau, probabilities)
        return probabilities

    def policy(self, tau: float | None = None) -> Policy:
        """Boltzmann selection on these values, at the table's own τ unless another is given."""
        learning = self.learning if tau is None else self.learning.replace(tau=tau)
        return Policy(self.rules, _boltzmann_table(self.array, learning.tau), self.seed)

    def __repr__(self) -> str:
        values = f"values {self.array.min():.4g} to {self.array.max():.4g}"
        return f"QTable({self._describe()}, {values}, tau={self.learning.tau:g})"


def as_policy(behaviour: QTable | Policy) -> Policy:
    require_type("policy", behaviour, QTable, Policy)
    return behaviour.policy() if isinstance(behaviour, QTable) else behaviour
