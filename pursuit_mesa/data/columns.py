"""Reading the columns of a user's table, whatever types a spreadsheet or pandas left them in.

Errors name the row by the frame's index, which for a file holds the row's number there.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.views import view_column_names, views_of
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import THOUSANDS

RULES_PREFIX = "rules_"


class Columns:
    def __init__(self, frame: pd.DataFrame, required: Iterable[str] = ()) -> None:
        frame = frame.rename(columns=lambda name: str(name).strip().lower())
        if missing := [name for name in required if name not in frame]:
            raise PursuitError(f"the table lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}")
        self.frame = frame.dropna(how="all")

    def __contains__(self, name: str) -> bool:
        return name in self.frame

    def __getitem__(self, name: str) -> pd.Series:
        if isinstance(column := self.frame[name], pd.DataFrame):
            raise PursuitError(f"the table has more than one column {name}")
        return column

    def refuse(self, wrong: NDArray[np.bool_], why: str | Callable[[int], str]) -> None:
        refuse_rows(self.frame.index, wrong, why)

    def numbers(self, name: str, optional: bool = False) -> NDArray[np.float64]:
        """Finite numbers, with NaN for an empty cell if those are allowed."""
        if pd.api.types.is_numeric_dtype(column := self[name]):
            values = column.to_numpy(np.float64, na_value=np.nan)
        else:
            values = self._convert(name, _number, np.nan)
        self._refuse_cells(name, np.isinf(values) if optional else ~np.isfinite(values), "a number")
        return values

    def whole_numbers(self, name: str, lowest: int, highest: int, optional: bool = False) -> NDArray[Any]:
        """Whole numbers in a range. An empty cell, if allowed, reads as `highest + 1`."""
        values = self.numbers(name, optional)
        wrong = (values < lowest) | (values > highest) | (values > np.floor(values))
        self._refuse_cells(name, wrong, f"a whole number from {lowest:,} to {highest:,}")
        values = np.where(np.isnan(values), highest + 1, values)
        return values.astype(np.min_scalar_type(-highest - 2))

    def words(self, name: str, known: Sequence[str], optional: bool = False) -> NDArray[np.int8]:
        """Positions in `known`, in any letter case. An empty cell, if allowed, reads as -1."""
        codes = self._convert(name, lambda text: known.index(text) if text in known else -2, -1)
        self._refuse_cells(name, codes < (-1 if optional else 0), f"one of {', '.join(known)}")
        return codes.astype(np.int8)

    def views(self, rules: Rules, prefix: str = "") -> NDArray[np.int32]:
        views, reach, names = views_of(rules), rules.view // 2, view_column_names(rules.hunters, prefix)
        parts = [self.whole_numbers(name, -reach, reach, optional=True) for name in names]
        pairs = list(zip(parts[::2], parts[1::2], strict=True))
        numbers = views.numbers[tuple(map(views.spot, pairs))]
        wrong = [((dx > reach) != (dy > reach)) | ((dx == 0) & (dy == 0)) for dx, dy in pairs]
        self.refuse(np.any([numbers < 0, *wrong], axis=0), f"{names[0]} to {names[-1]} are not a possible view")
        return numbers

    def constant(self, name: str) -> str | float | None:
        """The one value that a column repeats on every row; None if the column is absent or empty."""
        if name not in self or self[name].isna().all():
            return None
        codes, uniques = pd.factorize(self[name])
        values = [_number(text) if np.isfinite(_number(text)) else text for text in map(_text, uniques)]
        self.refuse(codes < 0, f"{name} is empty; is the file truncated?")
        differs = np.array([value != values[0] for value in values])[codes]
        self._refuse_cells(name, differs, f"{uniques[0]}, as on the first row")
        return values[0]

    def stated_rules(self) -> Rules | None:
        """The rules that a saved table carries in its `rules_…` columns."""
        stated = {name: self.constant(RULES_PREFIX + name) for name in list(Rules.model_fields)[:8]}
        missing = [RULES_PREFIX + name for name, value in stated.items() if value is None]
        if len(missing) == len(stated):
            return None
        if missing:
            raise PursuitError(f"the table states its rules only in part: it lacks {', '.join(missing)}")
        if THOUSANDS.fullmatch(written := str(self[RULES_PREFIX + "max_rounds"].iloc[0])):
            raise PursuitError(f"{RULES_PREFIX}max_rounds is {written}, which is ambiguous; write it in plain digits")
        return Rules(**stated)

    def require_rules(self, rules: Rules) -> None:
        if (stated := self.stated_rules()) not in (None, rules):
            raise PursuitError(f"the table was made under other rules: {stated.differences(rules)}")

    def _convert(self, name: str, convert: Callable[[str], float], empty: float) -> NDArray[Any]:
        codes, uniques = pd.factorize(self[name])
        return np.array([*(convert(text) if text else empty for text in map(_text, uniques)), empty])[codes]

    def _refuse_cells(self, name: str, wrong: NDArray[np.bool_], expected: str) -> None:
        def why(row: int) -> str:
            cell = self[name].iloc[row]
            return f"{name} is {'empty' if pd.isna(cell) else repr(str(cell))}; it should be {expected}"

        self.refuse(wrong, why)


def refuse_rows(labels: Any, wrong: NDArray[np.bool_], why: str | Callable[[int], str]) -> None:
    """Raise for the first wrong row. `why` may be a function of that row's position."""
    if wrong.any():
        row = int(wrong.argmax())
        raise PursuitError(f"row {labels[row]}: {why if isinstance(why, str) else why(row)}")


def view_columns(views: NDArray[np.integer], rules: Rules, prefix: str = "") -> dict[str, Any]:
    """Numbered views as nullable integer columns; -1 gives an empty row."""
    found = views_of(rules)
    offsets = np.array([each or (0, 0) for each in found.spot_offsets], np.int8).T
    spots = found.spots[:, views] * (views >= 0)
    arrays = (pd.arrays.IntegerArray(axis[each], each == 0) for each in spots for axis in offsets)
    return dict(zip(view_column_names(rules.hunters, prefix), arrays, strict=True))


def _text(cell: object) -> str:
    return str(cell).strip().lower()


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.inf
