"""The steps of Q-learning, and how values become choices. Learners are built from these."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from pursuit_mesa.support.compiled import compiled

Values = NDArray[np.float64]

TERMINAL = -1  # the next row of a transition that has none


@register_jitable
def _larger(first: float, second: float) -> float:
    """One instruction, where `max` takes three to care for NaN."""
    return first if first > second else second


@compiled
def best_value(q: Values, row: int) -> float:
    """max Q(s,·), or 0 for `TERMINAL`."""
    if row == TERMINAL:
        return 0.0
    at = np.uint32(row)  # unsigned, which spares a test for negative indices
    return _larger(_larger(_larger(q[at, 0], q[at, 1]), _larger(q[at, 2], q[at, 3])), q[at, 4])


@compiled
def q_error(q: Values, row: int, action: int, reward: float, next_row: int, gamma: float) -> float:
    """r + γ·max Q(s′,·) − Q(s,a) (Watkins, 1989)."""
    return reward + gamma * best_value(q, next_row) - q[row, action]


@compiled
def q_update(q: Values, row: int, action: int, reward: float, next_row: int, alpha: float, gamma: float) -> None:
    q[row, action] += alpha * q_error(q, row, action, reward, next_row, gamma)


class Exploration(NamedTuple):
    """How hunters choose: by Boltzmann selection at `tau` or, where `epsilon` is not negative, ε-greedily."""

    tau: float
    epsilon: float = -1.0
    extra_tau: float = 0.0  # added to `tau` in episode 0
    anneal: float = 1.0  # what each episode multiplies `extra_tau` and `epsilon` by


@compiled
def annealed(exploration: Exploration, episode: int) -> Exploration:
    """As it stands in this episode."""
    tau, epsilon, extra_tau, anneal = exploration
    left = math.pow(anneal, episode)
    return Exploration(tau + extra_tau * left, epsilon * left if epsilon >= 0 else epsilon, 0.0, 1.0)


@compiled
def choices(q: Values, row: int, exploration: Exploration, probabilities: Values) -> None:
    """Fill in the five probabilities. Boltzmann selection subtracts the best value, so nothing overflows."""
    best, total, is_greedy = best_value(q, row), 0.0, exploration.epsilon >= 0
    for action in range(5):
        lead = q[row, action] - best
        probabilities[action] = 1.0 if lead == 0 else 0.0 if is_greedy else math.exp(lead / exploration.tau)
        total += probabilities[action]
    for action in range(5):
        probabilities[action] /= total
        if is_greedy:
            probabilities[action] += exploration.epsilon * (0.2 - probabilities[action])


@compiled
def sure_choice(q: Values, row: int, exploration: Exploration, chance: float) -> int:
    """The best action, if a draw of `chance` (0 to 1) must pick it whatever the exact probabilities are; or else -1.

    That spares the exponentials for most moves, since exp(−x) is at most (1 + x/8)⁻⁸.
    """
    at, action, best, second = np.uint32(row), 0, -np.inf, -np.inf
    for each in range(5):
        action = each if q[at, each] > best else action
        best, second = _larger(best, q[at, each]), _larger(second, -_larger(-best, -q[at, each]))
    odds = (1 + (best - second) * (0.125 / exploration.tau)) ** 8
    return action if exploration.epsilon < 0 and min(chance, 1 - chance) * odds > 4.001 else -1


@compiled
def all_choices(q: Values, exploration: Exploration) -> Values:
    probabilities = np.empty_like(q)
    for row in range(len(q)):
        choices(q, row, exploration, probabilities[row])
    return probabilities
