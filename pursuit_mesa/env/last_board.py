"""What the hunters see on the board that ends an episode. The tables leave that board out, as nobody moves on it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit.board import ACTIONS
from pursuit_mesa.games.pursuit.mechanics import destination
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import states_of
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.tables.game import cached_by_game
from pursuit_mesa.tables.outcomes import TIMEOUT


def last_boards(rules: Rules) -> tuple[Any, ...]:
    """What `show_last_boards` needs of a game."""
    arrivals, tables = _arrivals(Rules(size=rules.size, hunters=rules.hunters, view=1)), rules.tables
    return arrivals, tables.state_of, tables.opening_views, tables.movers, rules.slip > 0, rules.memory


@cached_by_game
def _arrivals(rules: Rules) -> NDArray[np.int32]:
    """[agent, state, action]: the next state, also where that ends the episode."""
    states = states_of(rules)
    cells = [*((x, y) for x, y in states.offsets % rules.size), (0, 0)]
    arrivals = np.empty((len(cells), states.count, len(ACTIONS)), np.int32)
    for agent, action in np.ndindex(len(cells), len(ACTIONS)):
        moved = [*cells[:agent], destination(cells, agent, action, rules.size), *cells[agent + 1 :]]
        arrivals[agent, :, action] = states.number(moved)
    return arrivals


@compiled
def show_last_boards(boards: Any, slots: Any) -> None:
    """Set the views of the slots that have ended in success or failure."""
    (arrivals, state_of, opening_views, movers, has_slip, has_memory), (progress, views, _, branches) = boards, slots
    for slot, at in enumerate(progress):
        if at.outcome < TIMEOUT:
            hunter = at.last_player
            carried_out = branches[movers[hunter] + 1 if has_slip else movers[hunter], slot]
            state = arrivals[hunter, state_of[hunter, at.last_node], carried_out]
            if at.mover == 0:  # the prey moved last
                state = arrivals[-1, state, branches[-1, slot]]
            for each, mover in enumerate(movers):
                views[each, slot] = opening_views[each, state]
                if has_memory:  # a view with each last choice follows that view with none
                    views[each, slot] += branches[mover, slot] + 1
