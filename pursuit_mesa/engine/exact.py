"""Exact scores: push the distribution over states forward, round by round."""

from functools import lru_cache

import numpy as np

from pursuit_mesa.engine.chain import chain_of, push_rounds
from pursuit_mesa.engine.score import Score
from pursuit_mesa.engine.tail import leaps
from pursuit_mesa.game.board import SUCCESS, TIMEOUT, Outcome
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.qtable import QTable, as_policy
from pursuit_mesa.game.rules import Rules, Start, start_board
from pursuit_mesa.game.tables import state_of, tables
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.errors import require_type

LAPS_AT_ONCE = 8
TOLERANCE = 1e-10  # of a leap's error bound, relative to the chance of success


def evaluate(rules: Rules, policy: Policy | QTable | None = None, start: Start = None) -> Score:
    """A policy's score, free of sampling noise. Without one, that of random hunters."""
    require_type("rules", rules, Rules)
    board = start_board(rules, start)
    chain = chain_of(rules, as_policy(Policy.random(rules) if policy is None else policy))
    mass = np.zeros(tables(rules).states + 2)
    mass[state_of(board, rules.size)] = 1
    totals, played = np.zeros((2, len(Outcome))), 0
    next_leap = LAPS_AT_ONCE * rules.size
    for until in range(rules.max_rounds, 0, -LAPS_AT_ONCE * rules.size)[::-1]:
        checkpoint()
        mass, played = push_rounds(chain, mass, board.turn, played, until, totals), until
        if not mass.any():
            break
        if next_leap <= played < rules.max_rounds:
            for rest, error in leaps(chain, mass, played, rules.size, (rules.max_rounds - played) // rules.size):
                if error <= TOLERANCE * (totals + rest)[0, SUCCESS]:
                    return Score.from_totals(*(totals + rest.clip(min=0)))
            next_leap = 4 * played
    totals[:, TIMEOUT] = mass.sum(), mass.sum() * rules.max_rounds
    return Score.from_totals(*totals)


def random_score(rules: Rules) -> Score:
    return _random_score(rules.dynamics)


_random_score = lru_cache(maxsize=256)(evaluate)
