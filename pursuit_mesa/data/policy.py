"""A policy: the probability of each action in each view."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.action_table import ActionTable, table_shape
from pursuit_mesa.games.pursuit.board import ACTIONS
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.views import View, views_of
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import not_allowed

TOLERANCE = 1e-5  # of a sum of probabilities: room for float32 and for a spreadsheet's rounding

Chooser = Callable[[View], Sequence[float]]


class Policy(ActionTable):
    column = "probability"

    def __init__(self, rules: Rules, array: NDArray[np.float64], seed: int | None = None) -> None:
        super().__init__(rules, array, seed)
        totals = self.array.sum(axis=1, keepdims=True)
        if (wrong := _improper(self.array)).any():
            row = int(wrong.argmax())
            view = views_of(rules)[row % self.views]
            raise PursuitError(f"{view}: {_explain(self.array[row])}")
        self.array = np.where(np.abs(totals - 1) > 1e-15, self.array / totals, self.array)

    @classmethod
    def random(cls, rules: Rules) -> Self:
        return cls(rules, np.full(table_shape(rules, shared=True), 1 / len(ACTIONS)))

    @classmethod
    def from_function(cls, rules: Rules, *choosers: Chooser) -> Self:
        """Tabulate a function from a `View` to five probabilities: one for all hunters, or one each."""
        if len(choosers) not in (1, rules.hunters):
            raise PursuitError(f"give one function, or one for each of the {rules.hunters} hunters")
        rows = [np.asarray(choose(view), float) for choose in choosers for view in views_of(rules)]
        if any(row.shape != (len(ACTIONS),) for row in rows):
            raise PursuitError(f"the function should return five probabilities: {', '.join(ACTIONS)}")
        return cls(rules, np.array(rows))

    @classmethod
    def from_frame(cls, table: pd.DataFrame, rules: Rules) -> Self:
        array, rows, columns = cls._read(table, rules)
        columns.refuse(_improper(array)[rows], lambda row: _explain(array[rows[row]]))
        return cls(rules, array)

    def of_hunter(self, hunter: int) -> NDArray[np.float64]:
        """[view, action]"""
        return self.array if self.shared else self.array[hunter * self.views : (hunter + 1) * self.views]

    def is_random(self, hunter: int) -> bool:
        """Whether this hunter picks uniformly whatever it sees."""
        return bool(np.allclose(self.of_hunter(hunter), 1 / len(ACTIONS), rtol=0, atol=TOLERANCE))

    def with_random_hunters(self, count: int) -> Self:
        """This policy with the last so many hunters acting at random."""
        require_a_learner(self.rules, count)
        if not count:
            return self
        array = np.concatenate([self.of_hunter(hunter) for hunter in range(self.rules.hunters)])
        array[-count * self.views :] = 1 / len(ACTIONS)
        return type(self)(self.rules, array, self.seed)

    def __repr__(self) -> str:
        return f"Policy({self._describe()}, {np.mean(self.array.max(axis=1) > 0.99):.0%} of them decided)"


def require_a_learner(rules: Rules, random_hunters: int) -> None:
    if random_hunters >= rules.hunters:
        raise not_allowed("random_hunters", random_hunters, f"one of the {rules.hunters} hunters has to learn")


def _improper(array: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (array < 0).any(axis=1) | ~(np.abs(array.sum(axis=1) - 1) <= TOLERANCE)


def _explain(probabilities: NDArray[np.float64]) -> str:
    listed = ", ".join(f"{each:g}" for each in probabilities)
    return f"this view's probabilities ({listed}) should be at least 0 and sum to 1, not {probabilities.sum():g}"
