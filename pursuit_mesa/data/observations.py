"""Views as the arrays that neural networks take."""

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.view_columns import view_offsets
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.views import View, views_of

Observation = NDArray[np.int8]
PLANES = PREY_PLANE, PARTNER_PLANE, OWN_PLANE = range(3)


def observation_of(view: View, rules: Rules) -> Observation:
    """[x, y, plane] with the hunter in the centre: a 1 for the prey in plane 0, each partner in 1, itself in 2."""
    planes, reach = np.zeros((rules.view, rules.view, len(PLANES)), np.int8), rules.view // 2
    for plane, places in zip(PLANES, ([view.prey], view.partners, [(0, 0)]), strict=True):
        for dx, dy in filter(None, places):
            planes[reach + dx, reach + dy, plane] = 1
    return planes


def observations_of(numbers: NDArray[np.integer], rules: Rules) -> Observation:
    """[row, x, y, plane] for numbered views. The view -1 is all zeros."""
    planes, reach = np.zeros((len(numbers), rules.view, rules.view, len(PLANES)), np.int8), rules.view // 2
    for other, (dx, dy) in enumerate(view_offsets(rules, numbers)):
        seen = np.flatnonzero(dx | dy)
        planes[seen, reach + dx[seen], reach + dy[seen], PARTNER_PLANE if other else PREY_PLANE] = 1
    planes[:, reach, reach, OWN_PLANE] = numbers >= 0
    return planes


def all_observations(rules: Rules) -> Observation:
    """[view, x, y, plane]"""
    return observations_of(np.arange(len(views_of(rules))), rules)
