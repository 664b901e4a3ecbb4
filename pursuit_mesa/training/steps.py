"""Unpacking stored moves into the steps that learners read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import TIMEOUT
from pursuit_mesa.data.moves import Moves
from pursuit_mesa.data.qtable import TERMINAL
from pursuit_mesa.learning.learners import STEP, Steps
from pursuit_mesa.support.compiled import compiled

Rewards = tuple[float, float, float]


@compiled
def unpack(moves: Moves, episode: Any, rows: NDArray[np.int32], rewards: Rewards, steps: Steps) -> None:
    """Fill `steps`, which has the episode's length."""
    states, actions = moves.states[episode.begin :], moves.actions[episode.begin :]
    for back in range(min(2, len(steps))):  # one hunter at a time, from its last move to its first
        last = len(steps) - 1 - back
        seen = rows[(last + episode.first) % 2]
        reward, turns_left = rewards[episode.outcome], 0
        next_view = seen[episode.final] if episode.outcome == TIMEOUT else np.int32(TERMINAL)
        for place in range(last, -1, -2):
            at = np.uint32(place)
            step, view = steps[at], seen[states[at]]
            step.row, step.action, step.reward = view, actions[at], reward
            step.next_row, step.turns_left = next_view, turns_left
            reward, next_view, turns_left = 0.0, view, turns_left + 1


@compiled
def unpack_all(moves: Moves, rows: NDArray[np.int32], rewards: Rewards) -> Steps:
    steps, done = np.empty(moves.episodes["length"].sum(), STEP), 0
    for episode in moves.episodes:
        unpack(moves, episode, rows, rewards, steps[done : done + episode.length])
        done += episode.length
    return steps
