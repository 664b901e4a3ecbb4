"""Numbered views as the columns `prey_dx`, `prey_dy`, `partner_dx`, …, and back."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.columns import Columns
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.views import view_column_names, views_of
from pursuit_mesa.support.errors import PursuitError


def view_offsets(rules: Rules, numbers: NDArray[np.integer]) -> NDArray[np.int8]:
    """[other, axis, row]: where the prey and each partner are. (0, 0) is unseen, as all are in the view -1."""
    views = views_of(rules)
    offsets = np.array([each or (0, 0) for each in views.spot_offsets], np.int8)
    spots = np.pad(views.spots, ((0, 0), (0, 1)))
    return offsets.take(spots, axis=0).swapaxes(1, 2).take(numbers, axis=2)


def view_columns(rules: Rules, numbers: NDArray[np.integer], prefix: str = "") -> dict[str, Any]:
    """Nullable integers, empty for what is unseen."""
    offsets = view_offsets(rules, numbers)
    arrays = (pd.arrays.IntegerArray(axis, ~other.any(axis=0)) for other in offsets for axis in other)
    return dict(zip(view_column_names(rules.hunters, prefix), arrays, strict=True))


def read_views(rules: Rules, columns: Columns, prefix: str = "") -> NDArray[np.int32]:
    views, reach, names = views_of(rules), rules.view // 2, view_column_names(rules.hunters, prefix)
    if (beyond := view_column_names(rules.hunters + 1, prefix)[-2]) in columns:
        raise PursuitError(f"the table has a column {beyond}, so it is for more than hunters = {rules.hunters}")
    index, wrong = np.zeros(len(columns.frame), np.int32), np.zeros(len(columns.frame), bool)
    for pair in zip(names[::2], names[1::2], strict=True):
        dx, dy = (columns.whole_numbers(name, -reach, reach, optional=True) for name in pair)
        wrong |= ((dx > reach) != (dy > reach)) | ((dx == 0) & (dy == 0))  # half seen, or on the hunter's own cell
        index = index * len(views.spot_offsets) + views.spot((dx, dy))
    numbers = views.numbers.take(index)
    columns.refuse(wrong | (numbers < 0), f"{names[0]} to {names[-1]} are not a possible view")
    return numbers
