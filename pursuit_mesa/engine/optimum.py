"""The floor under every learning curve: hunters that see the whole board and never fail."""

from functools import lru_cache

import numpy as np

from pursuit_mesa.game.board import HUNTER1, HUNTER2, PREY
from pursuit_mesa.game.rules import Rules, Start, start_board
from pursuit_mesa.game.tables import state_of, tables
from pursuit_mesa.support.cancel import checkpoint

MAX_SWEEPS = 2000


@lru_cache(maxsize=64)
def optimum(rules: Rules, start: Start = None) -> float:
    """The fewest rounds that such hunters need on average, by value iteration with no cap on rounds.

    Infinite where they cannot be sure to succeed.
    """
    game, board = tables(rules), start_board(rules, start)
    state, ends = state_of(board, rules.size), [0.0, np.inf]
    rounds = np.zeros(game.states)  # to go from the beginning of a round
    for _ in range(MAX_SWEEPS):
        checkpoint()
        later = {PREY: np.append(rounds, ends)[game.after_prey].mean(axis=1)}  # rounds after this one, by turn
        for hunter in (HUNTER2, HUNTER1):
            later[hunter] = np.append(later[hunter + 1], ends)[game.after_hunter[hunter]].min(axis=1)
        before, rounds = rounds, 1 + later[HUNTER1]
        with np.errstate(invalid="ignore"):
            growing = rounds - before > 1e-11
        if not growing.any():
            break
    return np.inf if growing[state] else 1 + float(later[board.turn][state])
