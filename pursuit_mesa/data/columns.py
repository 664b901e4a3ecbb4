"""Reading the columns of a user's table, whatever types a spreadsheet or pandas left them in.

Errors name the row by the frame's index, which for a file holds the row's number there.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import require_memory
from pursuit_mesa.support.settings import THOUSANDS

DECIMALS = range(2, 7)  # that people round a table's numbers to
BYTES_PER_ROW = 120  # at the peak of reading a batch, if its rows have to be sorted


class Columns:
    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = _without_empty_rows(frame.copy(deep=False))
        self.frame.columns = [str(name).strip().lower() for name in frame]

    def require(self, names: Iterable[str]) -> None:
        if missing := [name for name in names if name not in self]:
            raise PursuitError(f"the table lacks the column{'s' * (len(missing) > 1)} {', '.join(missing)}")

    def __contains__(self, name: str) -> bool:
        return name in self.frame

    def __getitem__(self, name: str) -> pd.Series:
        if isinstance(column := self.frame[name], pd.DataFrame):
            raise PursuitError(f"the table has more than one column {name}")
        return column

    def refuse(self, wrong: NDArray[np.bool_], why: str | Callable[[int], str]) -> None:
        refuse_rows(self.frame.index, wrong, why)

    def distinct(self, name: str) -> tuple[NDArray[np.integer], list[str]]:
        """Each row's position in a list of the column's texts. The last of those, at -1, is the empty one."""
        if isinstance((column := self[name]).dtype, pd.CategoricalDtype):
            codes, values = column.array.codes, column.array.categories
        elif column.dtype == float and len(column) and (column.to_numpy() == column.iloc[0]).all():  # a stamp
            codes, values = np.zeros(len(column), np.int8), column.iloc[:1]
        else:
            codes, values = column.array.factorize()
        return codes, [*(str(each).strip() for each in values.to_numpy()), ""]  # numpy prints a float32 0.1 as 0.1

    def numbers(self, name: str) -> NDArray[np.float64]:
        if pd.api.types.is_numeric_dtype(column := self[name]):
            values = column.to_numpy(np.float64, na_value=np.nan)
        else:
            values = self._converted(name, number, np.float64)
        self.refuse_cells(name, ~np.isfinite(values), "a number")
        return values

    def whole_numbers(self, name: str, lowest: int, highest: int, optional: bool = False) -> NDArray[Any]:
        """Whole numbers in a range that includes 0 if `optional`. An empty cell then reads as `highest + 1`."""
        column, dtype = self[name], np.min_scalar_type(-highest - 2)

        def convert(text: str) -> float:
            is_right = is_whole(text, max(highest, -lowest)) and lowest <= number(text) <= highest
            return number(text) if is_right else highest + 1 if optional and not text else lowest - 1

        if pd.api.types.is_integer_dtype(column):  # as we save them: no need to look at texts
            values, empty = _integers(column)
            wrong = (values < lowest) | (values > highest)
            wrong = wrong if optional else wrong | empty
            values = values.astype(dtype) + empty * dtype.type(highest + 1)
        else:
            wrong = (values := self._converted(name, convert, dtype)) < lowest
        self.refuse_cells(name, wrong, f"a whole number from {lowest:,} to {highest:,}, in plain digits")
        return values

    def words(self, name: str, known: Sequence[str], optional: bool = False, expected: str = "") -> NDArray[Any]:
        """Positions in `known`, whatever the letter case and spacing. An empty cell, if allowed, reads as -1."""
        codes, texts = self.distinct(name)
        exact = {word: position for position, word in enumerate(known)}
        exact[""] = exact.get("None", -1)  # which pandas reads as an empty cell
        loose: dict[str | float, int] = {}
        for position, word in enumerate(known if set(texts) - exact.keys() else ()):
            loose[_meaning(word)] = -2 if _meaning(word) in loose else position
        positions = [exact[text] if text in exact else loose.get(_meaning(text), -2) for text in texts]
        found = np.array(positions, np.min_scalar_type(-len(known) - 2)).take(codes)
        self.refuse_cells(name, found < (-1 if optional else 0), expected or f"one of {', '.join(known)}")
        return found

    def constant(self, name: str) -> str | None:
        """The one value that a column repeats on every row, as written; None if the column is absent or empty."""
        if name not in self or self.frame.empty:
            return None
        codes, texts = self.distinct(name)
        first = texts[codes[0]]
        if (codes != codes[0]).any():
            meanings = np.array([_meaning(text) for text in texts], object)[codes]
            if (empty := meanings == "").any() and not empty.all():
                self.refuse(empty, f"{name} is empty; is the file truncated?")
            usual = texts[pd.Series(codes).mode()[0]]
            self.refuse_cells(name, meanings != _meaning(usual), f"{usual}, as on other rows")
        return first or None

    def refuse_cells(self, name: str, wrong: NDArray[np.bool_], expected: str) -> None:
        def why(row: int) -> str:
            text = "" if pd.isna(cell := self[name].iloc[row]) else str(cell)
            doubt = ", which is ambiguous" if isinstance(cell, str) and THOUSANDS.fullmatch(cell) else ""
            return f"{name} is {repr(text) if text else 'empty'}{doubt}; it should be {expected}"

        self.refuse(wrong, why)

    def _converted(self, name: str, convert: Callable[[str], float], dtype: Any) -> NDArray[Any]:
        codes, texts = self.distinct(name)
        return np.array([convert(text) for text in texts], dtype).take(codes)


def require_memory_to_read(rows: int) -> None:
    require_memory(rows * BYTES_PER_ROW, f"reading about {rows:,} rows")


def refuse_rows(labels: Any, wrong: NDArray[np.bool_], why: str | Callable[[int], str]) -> None:
    """Raise for the first wrong row. `why` may be a function of that row's position."""
    if wrong.any():
        row = int(wrong.argmax())
        raise PursuitError(f"row {labels[row]}: {why if isinstance(why, str) else why(row)}")


def number(text: str) -> float:
    """NaN if it is none."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def is_whole(text: str, largest: float = math.inf) -> bool:
    """2.0 is. So is 2.000, but only where it cannot mean two thousand, which would be past the `largest` allowed."""
    return number(text).is_integer() and not (THOUSANDS.fullmatch(text) and 1000 * abs(number(text)) <= largest)


def is_rounded(written: Any, exact: Any) -> Any:
    """Whether numbers are the exact ones, but for rounding to a float32 or to some decimals."""
    return np.any([np.isclose(written, each, 1e-6, 0) for each in (exact, *(np.round(exact, n) for n in DECIMALS))], 0)


def rounding_of(values: NDArray[np.float64]) -> float:
    """How far these numbers may be from the ones that they were rounded from, going by their decimals."""
    return next((0.5 / 10**n for n in DECIMALS if np.allclose(values, values.round(n), rtol=2e-7, atol=0)), 0.0)


def _integers(column: pd.Series) -> tuple[NDArray[np.integer], NDArray[np.bool_]]:
    """The values, with 0 for an empty cell, and which cells those are."""
    if isinstance(column.dtype, np.dtype):
        return column.to_numpy(), np.zeros(len(column), bool)
    cells = pa.table({"cells": column.array})[0].combine_chunks()
    unmasked = pa.Array.from_buffers(cells.type, len(cells), [None, cells.buffers()[1]], offset=cells.offset)
    empty = pd.isna(column.array)
    return unmasked.to_numpy() * ~empty, empty  # several times faster than filling the empty cells


def _meaning(text: str) -> str | float:
    return number(text) if math.isfinite(number(text)) else "".join(text.lower().split())


def _without_empty_rows(frame: pd.DataFrame) -> pd.DataFrame:
    """Like `dropna(how="all")`, but it seldom has to look beyond the first column."""
    empty = np.ones(len(frame), bool)
    for _, column in frame.items():
        empty &= pd.isna(column.array)
        if not empty.any():
            return frame
    return frame[~empty]
