"""The rules as lookup tables over states."""

from collections.abc import Callable
from threading import Condition
from typing import Any, NamedTuple

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import ACTIONS, FAILURE, SUCCESS, Cells
from pursuit_mesa.games.pursuit.mechanics import destination, ending
from pursuit_mesa.games.pursuit.prey import PREY, WANDER
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import States, states_of
from pursuit_mesa.games.pursuit.views import others, views_of
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.limits import require_memory

CACHE_BYTES = 600e6
BYTES_PER_STATE = 400  # at the peak of building the tables


class Tables(NamedTuple):
    """A move leads to a state, or to `states + outcome.code` if it ends the episode. Those two lead to themselves."""

    states: int
    after: NDArray[Any]  # [agent, state, action], in the dtype of `States`
    prey_rows: NDArray[np.uint32]  # [state]: its row of `prey_chances`
    prey_chances: NDArray[np.float64]  # [row, action]


def cached_by_rules(*ignored: str) -> Callable[[Callable[..., Any]], Any]:
    """Decorator for a function of rules: keeps its results, but not once an added prey's code has changed."""

    def key(rules: Rules, *arguments: Any) -> tuple[Any, ...]:
        deciding = [value for name, value in rules if name not in ignored and not name.endswith("_reward")]
        return *deciding, PREY[rules.flee].code.digest(), *arguments

    def size(result: Any) -> int:
        return 1000 + sum(getattr(each, "nbytes", 0) for each in (result if isinstance(result, tuple) else [result]))

    return cached(LRUCache(CACHE_BYTES, size), key, condition=Condition())


@cached_by_rules("view", "max_rounds", "placement")
def tables(rules: Rules) -> Tables:
    require_memory(rules.states * BYTES_PER_STATE, f"a game of {rules.states:,} states")
    states, cells = states_of(rules), _cells(rules)
    is_over, succeeds = ending(list(states.offsets), rules.success)
    unjudged = np.arange(states.count)
    judged = np.where(is_over, states.count + np.where(succeeds, SUCCESS, FAILURE), unjudged)
    after = np.empty((rules.hunters + 1, states.count + 2, len(ACTIONS)), states.dtype)
    after[:, states.count :] = states.count + np.array([[SUCCESS], [FAILURE]])
    for agent, action in np.ndindex(len(cells), len(ACTIONS)):
        checkpoint()
        moved = [*cells[:agent], destination(cells, agent, action, rules.size), *cells[agent + 1 :]]
        arrivals = judged if turn.is_judged(rules.judge, agent, rules.hunters) else unjudged
        after[agent, : states.count, action] = arrivals[states.number(moved)]
    return Tables(states.count, after, *_prey_table(rules, states))


@cached_by_rules("success", "flee", "judge", "max_rounds", "placement")
def view_table(rules: Rules) -> NDArray[np.int32]:
    """[hunter, state]: the number of the view."""
    views, cells = views_of(rules), _cells(rules)
    spots = (tuple(map(views.spot, others(cells, hunter, rules.size))) for hunter in range(rules.hunters))
    return np.array([views.numbers[each] for each in spots])


def _cells(rules: Rules) -> list[Cells]:
    """Every state's board, with the prey at (0, 0)."""
    return [*((x, y) for x, y in states_of(rules).offsets % rules.size), (0, 0)]


def _prey_table(rules: Rules, states: States) -> tuple[NDArray[np.uint32], NDArray[np.float64]]:
    """The prey's function is called once for each distinct set of hunters that it notices.

    Row 0 is uniform, and serves where the prey cannot be to move, as the hunters would have ended the episode.
    """
    prey, offsets = PREY[rules.flee], states.offsets[:, :, states.unfinished]
    noticed = offsets * np.array([prey.notices(each) for each in offsets])[:, None]  # (0, 0) for the others
    keys = np.ravel_multi_index(
        tuple(noticed.reshape(2 * rules.hunters, -1)), (rules.size,) * 2 * rules.hunters, "wrap"
    )
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    chances = [WANDER]
    for piece in np.array_split(firsts, len(firsts) // 20_000 + 1):
        checkpoint()
        boards = noticed[:, :, piece].transpose(2, 0, 1).tolist()
        chances += [prey.chances(tuple([(dx, dy) for dx, dy in each if dx or dy])) for each in boards]
    distinct = {each: row for row, each in enumerate(dict.fromkeys(chances))}
    rows = np.zeros(states.count + 2, np.uint32)
    rows[states.unfinished] = np.array([distinct[each] for each in chances[1:]])[kinds]
    return rows, np.array(list(distinct))
