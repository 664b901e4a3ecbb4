"""Where episodes begin."""

from collections.abc import Sized
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit.board import Board, agent_names
from pursuit_mesa.games.pursuit.mechanics import judge
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import state_of, states_of
from pursuit_mesa.support.errors import PursuitError, require_type, unknown
from pursuit_mesa.support.settings import not_allowed
from pursuit_mesa.tables.chance import draw, episode_stream, pick_uniformly

Start = Board | str | None  # None or "default" is what `Rules.placement` says

FIG6_MIN_SIZE = 5


class Starts(NamedTuple):
    """An episode begins in any of these states, with the prey on any of these cells."""

    states: NDArray[Any]
    prey: NDArray[np.uint8]  # [cell, axis]
    turn: int


def starts_of(rules: Rules, start: Start = None) -> Starts:
    states = states_of(rules)
    if is_drawn(rules, start):
        return Starts(states.unfinished, np.indices((rules.size,) * 2, np.uint8).reshape(2, -1).T.copy(), 0)
    board = start_board(rules, start)
    return Starts(np.array([state_of(rules, board)], states.dtype), np.array([board.prey], np.uint8), board.turn)


@register_jitable
def draw_start(starts: Starts, stream: int, hunters: int) -> tuple[Any, Any, Any]:
    """A state, and the prey's x and y."""
    cell = pick_uniformly(draw(stream, -2, hunters + 1), len(starts.prey))
    state = starts.states[pick_uniformly(draw(stream, -1, hunters + 1), len(starts.states))]
    return state, starts.prey[cell, 0], starts.prey[cell, 1]


def episode_start(rules: Rules, start: Start, seed: int, episode: int) -> Board:
    """The board on which this episode of a seed begins."""
    if not is_drawn(rules, start):
        return start_board(rules, start)
    state, x, y = draw_start(starts_of(rules), episode_stream(seed, episode), rules.hunters)
    return states_of(rules).board(state, (int(x), int(y)))


def is_drawn(rules: Rules, start: Start) -> bool:
    return rules.placement == "random" and isinstance(start, str | None) and start in (None, "default")


def has_fig6(rules: Rules) -> bool:
    return rules.hunters == 2 and rules.size >= FIG6_MIN_SIZE


def start_board(rules: Rules, start: Start = None) -> Board:
    """The hunters in the corners, the paper's Fig. 6 state ("fig6"), or any board if it is legal."""
    last, centre = rules.size - 1, rules.size // 2
    if not isinstance(start, str | None):
        require_type("start", start, Board, tuple, list, np.ndarray)
        return _legal(rules, Board(*start))
    if start in (None, "default", "corners"):
        return Board(*((0, last), (last, 0), (0, 0), (last, last))[: rules.hunters], (centre, centre))
    if start == "fig6":
        if not has_fig6(rules):
            raise not_allowed("start", start, f"it belongs to two hunters, on a size of at least {FIG6_MIN_SIZE}")
        return Board((centre, centre - 2), (centre - 1, centre + 1), (centre, centre))
    raise unknown("start", start, ("default", "corners", "fig6"), ", or a Board")


def _legal(rules: Rules, board: Board) -> Board:
    if len(board.hunters) != rules.hunters:
        raise not_allowed("start", board, f"it should have {rules.hunters} hunters")
    for name, cell in zip(agent_names(rules.hunters), board.cells, strict=True):
        if (
            not isinstance(cell, Sized)
            or len(cell) != 2
            or not all(isinstance(each, Integral) and 0 <= each < rules.size for each in cell)
        ):
            raise not_allowed("start", board, f"{name} should have whole x and y from 0 to {rules.size - 1}")
    if board.turn not in range(rules.hunters + 1):
        raise not_allowed("start", board, f"turn should be a hunter's, from 0, or {rules.hunters} for the prey")
    board = Board.of([(int(x), int(y)) for x, y in board.cells], int(board.turn))
    if len(set(board.cells)) < len(board.cells):
        raise PursuitError("that start is not allowed: each agent should have a cell of its own", "start")
    if judge(rules, board) is not None:
        raise PursuitError("that start is not allowed: with two hunters next to the prey it is already over", "start")
    return board
