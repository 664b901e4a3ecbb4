"""The game under a fixed policy, as a Markov chain over states.

Vectors over states have two more entries at the end, for success and failure.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable, as_policy
from pursuit_mesa.games.pursuit.lookup import tables
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start, starts_of
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.support.errors import require_type

Vector = NDArray[np.float64]

NEGLIGIBLE = 1e-30  # smaller probabilities count as 0, which keeps slow subnormal numbers away


class Chain(NamedTuple):
    after: NDArray[Any]  # [agent, state, action]; see `Tables`
    rows: NDArray[np.uint32]  # [agent, state]: the row of `chances`
    chances: Vector  # [row, action]: the prey's, and then the policy's


def chain_of(rules: Rules, policy: Policy | QTable | None, negligible: float = NEGLIGIBLE) -> Chain:
    """Without a policy, that of random hunters."""
    require_type("rules", rules, Rules)
    game = tables(rules)
    rows, chances = np.zeros(game.after.shape[:2], np.uint32), game.prey_chances  # whose row 0 is uniform
    rows[-1] = game.prey_rows
    if policy is not None:
        policy = as_policy(policy)
        rows[:-1, : game.states], chances = policy.rows(rules) + len(chances), np.vstack([chances, policy.array])
    return Chain(game.after, rows, np.where(chances > negligible, chances, 0))


def start_mass(rules: Rules, start: Start) -> tuple[Vector, int]:
    """The distribution over states in which episodes begin, and whose turn it is."""
    starts, mass = starts_of(rules, start), np.zeros(rules.states + 2)
    mass[starts.states] = 1 / len(starts.states)
    return mass, starts.turn


@compiled
def push(chain: Chain, agent: int, mass: Vector, moved: Vector) -> Vector:
    """Where probability mass lies after this agent's move, written over `moved`. What has ended stays."""
    after, rows, chances = chain.after[agent], chain.rows[agent], chain.chances
    moved[:] = 0
    moved[-2], moved[-1] = mass[-2], mass[-1]
    for state in range(len(mass) - 2):
        here, row = mass[state], rows[state]
        for action in range(5):
            moved[after[state, action]] += here * chances[row, action]
    return moved


@compiled
def pull(chain: Chain, agent: int, worth: Vector) -> Vector:
    """What each state is worth before this agent's move: `push` in reverse. A worth may be infinite."""
    after, rows, chances, earlier = chain.after[agent], chain.rows[agent], chain.chances, worth.copy()
    for state in range(len(worth) - 2):
        total, row = 0.0, rows[state]
        for action in range(5):
            term = worth[after[state, action]] * chances[row, action]
            total += term if chances[row, action] > 0 else 0.0
        earlier[state] = total if total > NEGLIGIBLE else 0.0
    return earlier


@compiled
def push_rounds(chain: Chain, mass: Vector, first_turn: int, played: int, until: int, totals: Vector) -> Vector:
    """The mass still in play after round `until`.

    What ends on the way is added to `totals`: each outcome's probability, and below it that times its rounds.
    """
    mass, spare = mass.copy(), np.empty_like(mass)
    for round_ in range(played + 1, until + 1):
        for agent in range(first_turn if round_ == 1 else 0, len(chain.after)):
            mass, spare = push(chain, agent, mass, spare), mass
        for end in range(2):
            totals[0, end] += mass[end - 2]
            totals[1, end] += mass[end - 2] * round_
            mass[end - 2] = 0
        for state in range(len(mass)):
            mass[state] = mass[state] if abs(mass[state]) > NEGLIGIBLE else 0.0
    return mass
