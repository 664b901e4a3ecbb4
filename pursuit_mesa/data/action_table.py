"""What Q-tables and policies have in common: a number for each view and action."""

from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.columns import Columns
from pursuit_mesa.data.stamps import require_rules
from pursuit_mesa.data.view_columns import read_views, view_columns
from pursuit_mesa.games.pursuit.board import ACTIONS
from pursuit_mesa.games.pursuit.lookup import view_table
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.views import View, view_column_names, views_of
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import not_allowed


class ActionTable:
    """`array` has a row for each view and a column for each action.

    With separate tables each hunter's rows follow the one's before. `seed` is the one it descends from, if known.
    """

    column: ClassVar[str]

    def __init__(self, rules: Rules, array: NDArray[np.float64], seed: int | None = None) -> None:
        self.rules, self.seed = rules, seed
        self.array = np.ascontiguousarray(array, np.float64)
        self.views = len(views_of(rules))
        if self.array.shape not in (table_shape(rules, True), table_shape(rules, False)):
            raise PursuitError(f"the array should have shape {table_shape(rules, True)}, not {self.array.shape}")

    @property
    def shared(self) -> bool:
        return len(self.array) == self.views

    def row(self, view: View, hunter: int = 0) -> int:
        """The row of `array` for this view of a hunter (from 0)."""
        if not 0 <= hunter < self.rules.hunters:
            raise not_allowed("hunter", hunter, f"it should be from 0 to {self.rules.hunters - 1}")
        return views_of(self.rules).number(view) + (0 if self.shared else hunter * self.views)

    def at(self, view: View, hunter: int = 0) -> NDArray[np.float64]:
        """The five numbers for this view of a hunter (from 0), in the order of `ACTIONS`."""
        return self.array[self.row(view, hunter)]

    def rows(self, rules: Rules) -> NDArray[np.int32]:
        """[hunter, state]: the row of `array` that each state of a game selects."""
        self.require_view(rules)
        views = view_table(rules)
        return views if self.shared else views + np.arange(rules.hunters, dtype=np.int32)[:, None] * self.views

    def require_view(self, rules: Rules) -> None:
        for name in ("view", "hunters"):
            if (ours := getattr(self.rules, name)) != (theirs := getattr(rules, name)):
                raise PursuitError(f"this table is for {name} = {ours}, not {theirs}", name)

    def to_frame(self) -> pd.DataFrame:
        rows, actions = np.divmod(np.arange(self.array.size), len(ACTIONS))
        hunters, views = np.divmod(rows, self.views)
        columns = {} if self.shared else {"hunter": hunters + 1}
        columns |= view_columns(self.rules, views)
        columns |= {"action": pd.Categorical.from_codes(actions, ACTIONS), self.column: self.array.ravel()}
        return pd.DataFrame(columns)

    @classmethod
    def _read(cls, frame: pd.DataFrame, rules: Rules) -> tuple[NDArray[np.float64], NDArray[np.intp], Columns]:
        """The array that a frame holds, and the array's row for each of the frame's."""
        require_rules(columns := Columns(frame), rules)
        columns.require((*view_column_names(rules.hunters), "action", cls.column))
        views = views_of(rules)
        rows = read_views(rules, columns).astype(np.intp)
        if "hunter" in columns:
            rows += (columns.whole_numbers("hunter", 1, rules.hunters).astype(np.intp) - 1) * len(views)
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
    return len(views_of(rules)) * (1 if shared else rules.hunters), len(ACTIONS)
