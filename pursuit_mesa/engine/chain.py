"""The game under a fixed policy, as a Markov chain over states.

Vectors over states have two more entries at the end, for success and failure.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import HUNTERS
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.tables import PREY_SLOTS, tables
from pursuit_mesa.support.compiled import compiled

Vector = NDArray[np.float64]

NEGLIGIBLE = 1e-30  # smaller probabilities count as 0, which keeps slow subnormal numbers away


class Edges(NamedTuple):
    """One agent's move: the chance of going from each source state to each target."""

    sources: NDArray[np.uint16]
    targets: NDArray[np.uint16]
    chances: Vector


Chain = tuple[Edges, Edges, Edges]


def chain_of(rules: Rules, policy: Policy) -> Chain:
    game, rows = tables(rules), policy.rows(rules)
    first, second = (_edges(game.after_hunter[hunter], policy.array[rows[hunter]]) for hunter in HUNTERS)
    slots = game.after_prey.ravel()
    begins = np.flatnonzero((np.diff(game.after_prey, prepend=-1) != 0).ravel())  # runs of one target
    shares = np.diff(begins, append=len(slots)) / PREY_SLOTS
    return first, second, Edges((begins // PREY_SLOTS).astype(np.uint16), slots[begins], shares)


def _edges(targets: NDArray[np.uint16], chances: Vector) -> Edges:
    actions, sources = np.nonzero(chances.T > NEGLIGIBLE)  # by action: neighbouring edges then rarely share a target
    return Edges(sources.astype(np.uint16), targets[sources, actions], chances[sources, actions])


@compiled
def push(edges: Edges, mass: Vector) -> Vector:
    """Where probability mass lies one move later. What has ended stays."""
    sources, targets, chances = edges
    after = np.zeros_like(mass)
    after[-2], after[-1] = mass[-2], mass[-1]
    for edge in range(len(chances)):
        after[targets[edge]] += mass[sources[edge]] * chances[edge]
    return after


@compiled
def pull(edges: Edges, worth: Vector) -> Vector:
    """What each state is worth one move earlier: `push` in reverse."""
    return push(Edges(edges.targets, edges.sources, edges.chances), worth)


@compiled
def push_rounds(chain: Chain, mass: Vector, first_turn: int, played: int, until: int, totals: Vector) -> Vector:
    """The mass still in play after round `until`.

    What ends on the way is added to `totals`: each outcome's probability, and below it that times its rounds.
    """
    for round_ in range(played + 1, until + 1):
        for agent in range(first_turn if round_ == 1 else 0, 3):
            mass = push(chain[agent], mass)
        for end in range(2):
            totals[0, end] += mass[end - 2]
            totals[1, end] += mass[end - 2] * round_
            mass[end - 2] = 0
        for state in range(len(mass)):
            mass[state] = mass[state] if abs(mass[state]) > NEGLIGIBLE else 0.0
    return mass
