"""The `seed` column, which may differ between rows: episodes from several seeds may have been put together."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.columns import Columns, is_whole


class Seeds:
    """The seeds met in the pieces of a table."""

    def __init__(self) -> None:
        self._met: dict[Decimal | None, int] = {}
        self._are_exact = True

    @property
    def shared(self) -> int | None:
        """The seed, if all rows have the same one and it has lost no digits."""
        seed = next(iter(self._met)) if len(self._met) == 1 and self._are_exact else None
        return None if seed is None else int(seed)

    def read(self, columns: Columns) -> NDArray[np.int64]:
        """For each row, or once if they agree, how many other seeds were met before its own."""
        if "seed" not in columns or columns.frame.empty:
            return np.zeros(1, np.int64)
        codes, texts = columns.distinct("seed")
        codes = codes if (codes != codes[0]).any() else codes[:1]
        is_wrong = np.array([bool(text) and not is_whole(text) for text in texts])
        columns.refuse_cells("seed", is_wrong[codes], "a whole number, in plain digits")
        is_float32 = str(columns["seed"].dtype).lower().startswith(("float32", "float["))
        positions = np.zeros(len(texts), np.int64)
        for code in pd.unique(codes):
            seed = Decimal(texts[code]) if texts[code] else None
            self._are_exact &= seed is None or seed < _exact_below(texts[code], is_float32)
            positions[code] = self._met.setdefault(seed, len(self._met))
        return positions[codes]


def _exact_below(text: str, is_float32: bool) -> float:
    """A spreadsheet's 1.23457E+11 has fewer digits even than a float32."""
    return 2**24 if is_float32 or "e" in text.lower() else 2**53 if "." in text else math.inf
