"""Exact scores: push the distribution over states forward, round by round."""

import numpy as np

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.chain import chain_of, push_rounds, start_mass
from pursuit_mesa.engine.score import Score
from pursuit_mesa.engine.tail import leaps
from pursuit_mesa.games.pursuit.board import SUCCESS, TIMEOUT, Outcome
from pursuit_mesa.games.pursuit.lookup import cached_by_rules
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start
from pursuit_mesa.support.cancel import checkpoint

LAPS_BEFORE_LEAPING = 8
TOLERANCE = 1e-10  # of a leap's error bound, relative to the chance of success


def evaluate(rules: Rules, policy: Policy | QTable | None = None, start: Start = None) -> Score:
    """A policy's score, free of sampling noise. Without one, that of random hunters."""
    chain, (mass, first_turn) = chain_of(rules, policy), start_mass(rules, start)
    totals, played, lap = np.zeros((2, len(Outcome))), 0, rules.size
    next_leap = LAPS_BEFORE_LEAPING * lap
    for until in range(rules.max_rounds, 0, -lap)[::-1]:
        checkpoint()
        mass, played = push_rounds(chain, mass, first_turn, played, until, totals), until
        if played < rules.max_rounds and mass.sum() * rules.max_rounds < TOLERANCE * totals[0, SUCCESS]:
            return Score.from_totals(*totals)
        if not mass.any():
            break
        if next_leap <= played < rules.max_rounds:
            allowed = TOLERANCE * (totals[0, SUCCESS] + mass.sum())
            for rest, error in leaps(chain, mass, played, lap, (rules.max_rounds - played) // lap, allowed):
                if error <= min(allowed, TOLERANCE * (totals + rest)[0, SUCCESS]):
                    return Score.from_totals(*(totals + rest.clip(min=0)))
            next_leap = 4 * played
    totals[:, TIMEOUT] = mass.sum(), mass.sum() * rules.max_rounds
    return Score.from_totals(*totals)


@cached_by_rules("view")
def random_score(rules: Rules) -> Score:
    return evaluate(rules)
