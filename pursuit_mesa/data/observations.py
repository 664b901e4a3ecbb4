"""Views as the arrays that neural networks take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit.layout import view_offsets
from pursuit_mesa.games.pursuit.views import View

Observation = NDArray[np.int8]
PLANES = PREY_PLANE, PARTNER_PLANE, OWN_PLANE = range(3)


def observation_of(view: View, rules: Any) -> Observation:
    """[x, y, plane] with the hunter in the centre: a 1 for the prey in plane 0, each partner in 1, itself in 2."""
    planes, reach = np.zeros((rules.view, rules.view, len(PLANES)), np.int8), rules.view // 2
    for other, place in enumerate(view):
        if place:
            planes[reach + place[0], reach + place[1], PARTNER_PLANE if other else PREY_PLANE] = 1
    planes[reach, reach, OWN_PLANE] = 1
    return planes


def observations_of(numbers: NDArray[np.integer], rules: Any) -> Observation:
    """[row, x, y, plane] for numbered views. The view -1 is all zeros."""
    planes, reach = np.zeros((len(numbers), rules.view, rules.view, len(PLANES)), np.int8), rules.view // 2
    for other, (dx, dy) in enumerate(view_offsets(rules, numbers)):
        seen = np.flatnonzero(dx | dy)
        planes[seen, reach + dx[seen], reach + dy[seen], PARTNER_PLANE if other else PREY_PLANE] = 1
    planes[:, reach, reach, OWN_PLANE] = numbers >= 0
    return planes
