"""The game under a fixed policy, as a Markov chain over states.

Vectors over states have two more entries at the end, for success and failure.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable, as_policy
from pursuit_mesa.game.lookup import tables
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.starts import Start, starts_of
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.support.errors import require_type

Vector = NDArray[np.float64]

NEGLIGIBLE = 1e-30  # smaller probabilities count as 0, which keeps slow subnormal numbers away


class Chain(NamedTuple):
    """Edges, each with the chance of going from a source state to a target in one move."""

    bounds: NDArray[np.int64]  # each agent's edges lie between two of these
    sources: NDArray[Any]
    targets: NDArray[Any]
    chances: Vector

    def reversed(self) -> "Chain":
        """Pushing along this one gives what each state is worth a move earlier."""
        return self._replace(sources=self.targets, targets=self.sources)


def chain_of(rules: Rules, policy: Policy | QTable | None) -> Chain:
    """Without a policy, that of random hunters."""
    require_type("rules", rules, Rules)
    game, policy = tables(rules), Policy.random(rules) if policy is None else as_policy(policy)
    choices = [*((policy.array, rows) for rows in policy.rows(rules)), (game.prey_chances, game.prey_rows[:-2])]
    room, bounds = len(choices) * game.states * game.after.shape[2], np.zeros(len(choices) + 1, np.int64)
    chain = Chain(bounds, np.empty(room, game.after.dtype), np.empty(room, game.after.dtype), np.empty(room))
    for agent, (chances, rows) in enumerate(choices):
        bounds[agent + 1] = _add_edges(chain, bounds[agent], game.after[agent], chances, rows.view(np.uint32))
    return Chain(bounds, *(each[: bounds[-1]] for each in chain[1:]))


def start_mass(rules: Rules, start: Start) -> tuple[Vector, int]:
    """The distribution over states in which episodes begin, and whose turn it is."""
    starts, mass = starts_of(rules, start), np.zeros(rules.states + 2)
    mass[starts.states] = 1 / len(starts.states)
    return mass, starts.turn


@compiled
def _add_edges(chain: Chain, edge: int, after: NDArray[Any], chances: Vector, rows: NDArray[np.uint32]) -> int:
    for action in range(5):  # by action: neighbouring edges then rarely share a target
        for state in range(len(rows)):
            chance = chances[rows[state], action]
            if chance > NEGLIGIBLE:
                chain.sources[edge], chain.targets[edge], chain.chances[edge] = state, after[state, action], chance
                edge += 1
    return edge


@compiled
def push(chain: Chain, agent: int, mass: Vector) -> Vector:
    """Where probability mass lies after this agent's move. What has ended stays."""
    edges = slice(chain.bounds[agent], chain.bounds[agent + 1])
    sources, targets, chances = chain.sources[edges], chain.targets[edges], chain.chances[edges]
    after = np.zeros_like(mass)
    after[-2], after[-1] = mass[-2], mass[-1]
    for edge in range(len(chances)):
        after[targets[edge]] += mass[sources[edge]] * chances[edge]
    return after


@compiled
def push_rounds(chain: Chain, mass: Vector, first_turn: int, played: int, until: int, totals: Vector) -> Vector:
    """The mass still in play after round `until`.

    What ends on the way is added to `totals`: each outcome's probability, and below it that times its rounds.
    """
    for round_ in range(played + 1, until + 1):
        for agent in range(first_turn if round_ == 1 else 0, len(chain.bounds) - 1):
            mass = push(chain, agent, mass)
        for end in range(2):
            totals[0, end] += mass[end - 2]
            totals[1, end] += mass[end - 2] * round_
            mass[end - 2] = 0
        for state in range(len(mass)):
            mass[state] = mass[state] if abs(mass[state]) > NEGLIGIBLE else 0.0
    return mass
