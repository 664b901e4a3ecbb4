"""The rules as lookup tables.

On a torus only the hunters' offsets from the prey matter. Each pair of offsets is a numbered *state*.
"""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import ACTIONS, HUNTERS, PREY, Board, Cell, shifted
from pursuit_mesa.game.rules import Rules, judge, move, prey_options
from pursuit_mesa.game.views import see, view_numbers
from pursuit_mesa.support.cancel import checkpoint

PREY_SLOTS = 15  # the prey has 1, 3 or 5 options, and each count fills 15 equally likely slots evenly


class Tables(NamedTuple):
    """Where each move leads: to a state, or to `states + outcome.code` if it ends the episode."""

    states: int
    after_hunter: NDArray[np.uint16]  # [hunter, state, action]
    after_prey: NDArray[np.uint16]  # [state, slot]


@cache
def _numbered_offsets(size: int) -> dict[tuple[Cell, ...], int]:
    cells = [(x, y) for x, y in product(range(size), repeat=2) if (x, y) != (0, 0)]
    return {pair: number for number, pair in enumerate(permutations(cells, 2))}


@cache
def state_offsets(size: int) -> NDArray[np.int8]:
    """[state, hunter, axis]: where each hunter stands when the prey is at (0, 0)."""
    return np.array(list(_numbered_offsets(size)), np.int8)


@cache
def state_numbers(size: int) -> NDArray[np.int32]:
    """[x1, y1, x2, y2]: the inverse of `state_offsets`, with -1 where two agents share a cell."""
    numbers = np.full((size,) * 4, -1, np.int32)
    offsets = state_offsets(size).reshape(-1, 4)
    numbers[tuple(offsets.T)] = np.arange(len(offsets))
    return numbers


def state_of(board: Board, size: int) -> int:
    back = (-board.prey[0], -board.prey[1])
    return _numbered_offsets(size)[shifted(board.hunter1, back, size), shifted(board.hunter2, back, size)]


def tables(rules: Rules) -> Tables:
    return _tables(rules.dynamics.replace(max_rounds=1))


def view_table(rules: Rules) -> NDArray[np.int32]:
    """[hunter, state]: the number of the view."""
    return _view_table(Rules(size=rules.size, view=rules.view))


def _boards(size: int, turn: int) -> Iterator[Board]:
    for hunter1, hunter2 in _numbered_offsets(size):
        checkpoint()
        yield Board(hunter1, hunter2, (0, 0), turn)


@lru_cache(maxsize=32)
def _tables(rules: Rules) -> Tables:
    states = len(state_offsets(rules.size))

    def arrive(board: Board) -> int:
        outcome = judge(rules, board)
        return state_of(board, rules.size) if outcome is None else states + outcome.code

    def prey_slots(board: Board) -> list[int]:
        targets = [arrive(move(rules, board, action)) for action in prey_options(rules, board)]
        return [targets[slot * len(targets) // PREY_SLOTS] for slot in range(PREY_SLOTS)]

    after_hunter = [
        [[arrive(move(rules, board, each)) for each in range(len(ACTIONS))] for board in _boards(rules.size, who)]
        for who in HUNTERS
    ]
    after_prey = [prey_slots(board) for board in _boards(rules.size, PREY)]
    return Tables(states, np.array(after_hunter, np.uint16), np.array(after_prey, np.uint16))


@lru_cache(maxsize=32)
def _view_table(rules: Rules) -> NDArray[np.int32]:
    numbers = view_numbers(rules.view)
    views = [[numbers[see(rules, board, who)] for board in _boards(rules.size, who)] for who in HUNTERS]
    return np.array(views, np.int32)
