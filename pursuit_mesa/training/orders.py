"""Orders: which episodes are replayed, and in what sequence.

An order is `mixed`, a function given to `add_order`, or a schedule of positive and negative blocks:
- letters alone (`P`, `PN`, `NPN`) split each class's share of the episodes evenly among its blocks;
- letters with sizes (`P100N100`) repeat those blocks until there are enough episodes.
"""

import re
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.support.errors import PursuitError, require_type, unknown
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number

Order = Callable[[EpisodeBatch, EpisodeBatch, np.random.Generator], EpisodeBatch]

STANDARD_ORDERS = ("P", "N", "PN", "NP", "mixed")
SCHEDULES = ", or a schedule of blocks such as NPN or P100N100"
SCHEDULE = re.compile(r"[PN]+|([PN][1-9]\d{0,8})+")


def mixed(positive: EpisodeBatch, negative: EpisodeBatch, rng: np.random.Generator) -> EpisodeBatch:
    """The episodes of PN, shuffled."""
    both = positive + negative
    return both[rng.permutation(len(both))]


added_orders: dict[str, Order] = {}


def add_order(order: Order) -> Order:
    """Decorator: offer `order(positive, negative, rng)` under the function's name.

    It gets the episodes that PN would replay, and returns a batch in the sequence to replay.
    """
    name = order.__name__
    if name in ("mixed", "QL", "growing", "planner", "random") or SCHEDULE.fullmatch(name) or not name.isidentifier():
        raise PursuitError(f"an order cannot be called {name!r}: it needs a function name that no method has")
    added_orders[name] = order
    return order


def is_order(name: str) -> bool:
    return name == "mixed" or name in added_orders or bool(SCHEDULE.fullmatch(str(name)))


def demand(order: str, episodes: int, ratio: float) -> tuple[int, int]:
    """How many positive and negative episodes an order takes."""
    positives = int(_is_positive(order, episodes, ratio).sum())
    return positives, episodes - positives


def arrange(batch: EpisodeBatch, order: str, episodes: int, ratio: float, seed: int) -> EpisodeBatch:
    """Each class's first episodes, in the sequence that the order gives them."""
    require_type("batch", batch, EpisodeBatch)
    wanted = demand(order, episodes, ratio)
    positive, negative = batch.positive, batch.negative
    if wanted[0] > len(positive) or wanted[1] > len(negative):
        raise PursuitError(
            f"order {order} with {episodes:,} episodes needs {wanted[0]:,} positive and {wanted[1]:,} negative; "
            f"the batch has {len(positive):,} positive and {len(negative):,} negative",
            "episodes",
        )
    positive, negative = positive[: wanted[0]], negative[: wanted[1]]
    if SCHEDULE.fullmatch(order):
        places = np.argsort(~_is_positive(order, episodes, ratio), kind="stable")
        return (positive + negative)[np.argsort(places)]
    sequence = added_orders.get(order, mixed)(positive, negative, np.random.default_rng(seed))
    require_type(f"what order {order!r} returns", sequence, EpisodeBatch)
    return sequence


def _is_positive(order: str, episodes: int, ratio: float) -> NDArray[np.bool_]:
    """The class of each place in a schedule. Other orders start from PN's."""
    if not is_order(order):
        raise unknown("order", order, [*STANDARD_ORDERS, *added_orders], SCHEDULES)
    whole_number("episodes", episodes, 1, MAX_EPISODES)
    blocks = re.findall(r"([PN])(\d*)", order if SCHEDULE.fullmatch(order) else "PN")
    classes = np.array([letter == "P" for letter, _ in blocks])
    if blocks[0][1]:
        ends = np.minimum(np.cumsum([int(size) for _, size in blocks]), episodes)
        return np.resize(np.repeat(classes, np.diff(ends, prepend=0)), episodes)
    positives = episodes if classes.all() else round(episodes * ratio) if classes.any() else 0
    sizes = np.zeros(len(blocks), int)
    for places, total in ((classes, positives), (~classes, episodes - positives)):
        sizes[places] = np.diff(np.linspace(0, total, places.sum() + 1).round())
    return np.repeat(classes, sizes)
