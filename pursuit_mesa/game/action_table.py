"""What Q-tables and policies have in common: a number for each view and action."""

from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.game.board import ACTIONS
from pursuit_mesa.game.columns import Columns, view_columns
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.tables import view_table
from pursuit_mesa.game.views import VIEW_COLUMNS, View, view_numbers
from pursuit_mesa.support.errors import PursuitError


class ActionTable:
    """`array` has a row for each view and a column for each action.

    With separate tables hunter 2's rows follow hunter 1's. `seed` is the one the table descends from, if known.
    """

    column: ClassVar[str]

    def __init__(self, rules: Rules, array: NDArray[np.float64], seed: int | None = None) -> None:
        self.rules, self.seed = rules, seed
        self.array = np.ascontiguousarray(array, np.float64)
        self.views = len(view_numbers(rules.view))
        if self.array.shape not in (table_shape(rules, True), table_shape(rules, False)):
            raise PursuitError(f"the array should have shape {table_shape(rules, True)}, not {self.array.shape}")

    @property
    def shared(self) -> bool:
        return len(self.array) == self.views

    def row(self, view: View, hunter: int = 0) -> int:
        """The row of `array` for this view of a hunter (0 or 1)."""
        return view_numbers(self.rules.view)[view] + (0 if self.shared else hunter * self.views)

    def at(self, view: View, hunter: int = 0) -> NDArray[np.float64]:
        """The five numbers for this view of a hunter (0 or 1), in the order of `ACTIONS`."""
        return self.array[self.row(view, hunter)]

    def rows(self, rules: Rules) -> NDArray[np.int32]:
        """[hunter, state]: the row of `array` that each state of a game selects."""
        self.require_view(rules)
        return view_table(rules) + np.array([[0], [0 if self.shared else self.views]], np.int32)

    def require_view(self, rules: Rules) -> None:
        if rules.view != self.rules.view:
            raise PursuitError(f"this table is for view = {self.rules.view}, not {rules.view}", "view")

    def to_frame(self) -> pd.DataFrame:
        rows, actions = np.divmod(np.arange(self.array.size), len(ACTIONS))
        hunters, views = np.divmod(rows, self.views)
        columns = {} if self.shared else {"hunter": hunters + 1}
        columns |= view_columns(views, self.rules.view)
        columns |= {"action": pd.Categorical.from_codes(actions, ACTIONS), self.column: self.array.ravel()}
        return pd.DataFrame(columns)

    @classmethod
    def _read(cls, frame: pd.DataFrame, rules: Rules) -> tuple[NDArray[np.float64], NDArray[np.intp], Columns]:
        """The array that a frame holds, and the array's row for each of the frame's."""
        columns = Columns(frame, (*VIEW_COLUMNS, "action", cls.column))
        columns.require_rules(rules)
        views = list(view_numbers(rules.view))
        rows = columns.views(rules.view).astype(np.intp)
        if "hunter" in columns:
            rows += (columns.whole_numbers("hunter", 1, 2).astype(np.intp) - 1) * len(views)
        cells = rows * len(ACTIONS) + columns.words("action", ACTIONS)
        columns.refuse(pd.Index(cells).duplicated(), "this view and action already have a row")
        array = np.full(table_shape(rules, "hunter" not in columns), np.nan)
        array.flat[cells] = columns.numbers(cls.column)
        if missing := np.argwhere(np.isnan(array)).tolist():
            row, action = missing[0]
            raise PursuitError(
                f"the table lacks {len(missing):,} of the {array.size:,} rows for view = {rules.view}, first "
                f"{ACTIONS[action]!r} in {views[row % len(views)]}; was it filtered or truncated?"
            )
        return array, rows, columns

    def _describe(self) -> str:
        return f"{'shared' if self.shared else 'separate'}, {self.views} views of {self.rules.view}×{self.rules.view}"


def table_shape(rules: Rules, shared: bool) -> tuple[int, int]:
    return len(view_numbers(rules.view)) * (1 if shared else 2), len(ACTIONS)
