"""Numbered views as the observations that outside learners take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Observer:
    """A game without pictures of its own observes a view's number."""

    shape: tuple[int, ...] = ()  # of one observation

    def one(self, view: int) -> Any:
        """A new observation of one numbered view."""
        return np.int64(view)

    def many(self, views: NDArray[np.integer]) -> NDArray[Any]:
        """New observations of numbered views, along the first axis. That of `NO_VIEW` is all zeros."""
        return np.maximum(views, 0, dtype=np.int64)
