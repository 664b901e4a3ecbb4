"""The floor under every learning curve: hunters that see the whole board and never fail."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.engine.chain import Vector, chain_of, pull
from pursuit_mesa.games.pursuit.lookup import cached_by_rules, tables
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start, starts_of
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.compiled import compiled

MAX_SWEEPS = 2000


def optimum(rules: Rules, start: Start = None) -> float:
    """The fewest rounds that such hunters need on average, by value iteration with no cap on rounds.

    Infinite where they cannot be sure to succeed.
    """
    starts = starts_of(rules, start)
    return 1 + float(_later_rounds(rules)[starts.turn, starts.states].mean())


@cached_by_rules("view", "max_rounds", "placement")
def _later_rounds(rules: Rules) -> Vector:
    """[turn, state]: the rounds to go after this one."""
    game, chain = tables(rules), chain_of(rules, None)
    rounds = np.append(np.zeros(game.states), [0, np.inf])  # to go from the beginning of a round
    later = np.empty(game.after.shape[:2])
    for _ in range(MAX_SWEEPS):
        checkpoint()
        later[-1] = pull(chain, rules.hunters, rounds)
        for hunter in reversed(range(rules.hunters)):
            _least(later[hunter + 1], game.after[hunter], later[hunter])
        with np.errstate(invalid="ignore"):
            growing = 1 + later[0, :-2] - rounds[:-2] > 1e-11
        rounds[:-2] = 1 + later[0, :-2]
        if not growing.any():
            break
    later[:, :-2][:, growing] = np.inf
    return later


@compiled
def _least(worth: Vector, after: NDArray[Any], least: Vector) -> None:
    for state in range(len(after)):
        least[state] = np.inf
        for target in after[state]:
            least[state] = min(least[state], worth[target])
