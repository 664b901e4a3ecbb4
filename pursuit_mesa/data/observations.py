"""Views as the arrays that neural networks take."""

import numpy as np
from numpy.typing import NDArray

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


def all_observations(rules: Rules) -> Observation:
    """[view, x, y, plane]: the observation of each numbered view."""
    views, reach = views_of(rules), rules.view // 2
    x, y = np.array([each or (0, 0) for each in views.spot_offsets]).T + reach
    planes = np.zeros((len(views), rules.view, rules.view, len(PLANES)), np.int8)
    for other, spots in enumerate(views.spots):
        planes[np.arange(len(views)), x[spots], y[spots], PARTNER_PLANE if other else PREY_PLANE] = spots > 0
    planes[:, reach, reach, OWN_PLANE] = 1
    return planes
