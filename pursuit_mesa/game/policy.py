"""A policy: the probability of each action in each view."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.game.action_table import ActionTable, table_shape
from pursuit_mesa.game.board import ACTIONS
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.views import View, view_numbers
from pursuit_mesa.support.errors import PursuitError

TOLERANCE = 1e-5  # of a sum of probabilities: room for float32 and for a spreadsheet's rounding

Chooser = Callable[[View], Sequence[float]]


class Policy(ActionTable):
    column = "probability"

    def __init__(self, rules: Rules, array: NDArray[np.float64], seed: int | None = None) -> None:
        super().__init__(rules, array, seed)
        totals = self.array.sum(axis=1, keepdims=True)
        if (wrong := _improper(self.array)).any():
            row = int(wrong.argmax())
            view = list(view_numbers(rules.view))[row % self.views]
            raise PursuitError(f"{view}: {_explain(self.array[row])}")
        self.array = np.where(np.abs(totals - 1) > 1e-15, self.array / totals, self.array)

    @classmethod
    def random(cls, rules: Rules) -> Self:
        return cls(rules, np.full(table_shape(rules, shared=True), 1 / len(ACTIONS)))

    @classmethod
    def from_function(cls, rules: Rules, *choosers: Chooser) -> Self:
        """Tabulate a function from a `View` to five probabilities: one for both hunters, or one each."""
        rows = [np.asarray(choose(view), float) for choose in choosers for view in view_numbers(rules.view)]
        if any(row.shape != (len(ACTIONS),) for row in rows):
            raise PursuitError(f"the function should return five probabilities: {', '.join(ACTIONS)}")
        return cls(rules, np.array(rows))

    @classmethod
    def from_frame(cls, table: pd.DataFrame, rules: Rules) -> Self:
        array, rows, columns = cls._read(table, rules)
        columns.refuse(_improper(array)[rows], lambda row: _explain(array[rows[row]]))
        return cls(rules, array)

    def __repr__(self) -> str:
        return f"Policy({self._describe()}, {np.mean(self.array.max(axis=1) > 0.99):.0%} of them decided)"


def _improper(array: NDArray[np.float64]) -> NDArray[np.bool_]:
    return (array < 0).any(axis=1) | ~(np.abs(array.sum(axis=1) - 1) <= TOLERANCE)


def _explain(probabilities: NDArray[np.float64]) -> str:
    listed = ", ".join(f"{each:g}" for each in probabilities)
    return f"this view's probabilities ({listed}) should be at least 0 and sum to 1, not {probabilities.sum():g}"
