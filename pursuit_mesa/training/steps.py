"""Unpacking stored moves into the steps that learners read."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.moves import Moves, split
from pursuit_mesa.games.pursuit.board import TIMEOUT
from pursuit_mesa.learning.q_learning import TERMINAL
from pursuit_mesa.learning.registry import STEP, Steps
from pursuit_mesa.support.compiled import compiled

Rewards = tuple[float, float, float]
Rows = NDArray[np.int32]  # [learning hunter, state]: the row of the table


@register_jitable
def _learners_moves(place: int, hunters: int, learners: int) -> int:
    """How many of the moves before this place are the learning hunters'."""
    return place // hunters * learners + min(place % hunters, learners)


@compiled
def unpack(moves: Moves, episode: Any, hunters: int, rows: Rows, rewards: Rewards, room: Steps) -> Steps:
    """The learning hunters' steps, at the beginning of `room`."""
    states, actions, learners = moves.states[episode.begin :], moves.actions[episode.begin :], len(rows)
    first, length = int(episode.first), int(episode.length)
    skipped = _learners_moves(first, hunters, learners)
    for last in range(max(0, length - hunters), length):  # one hunter at a time, from its last move to its first
        hunter = (first + last) % hunters
        if hunter >= learners:
            continue
        seen, place = rows[hunter], _learners_moves(first + last, hunters, learners) - skipped
        reward, turns_left = rewards[episode.outcome], 0
        next_row = seen[episode.final] if episode.outcome == TIMEOUT else np.int32(TERMINAL)
        for stored in range(last, -1, -hunters):
            step, row = room[np.uint32(place)], seen[states[np.uint32(stored)]]
            step.row, step.action, step.hunter, step.reward = row, actions[np.uint32(stored)], hunter, reward
            step.next_row, step.turns_left = next_row, turns_left
            reward, next_row, turns_left, place = rewards[TIMEOUT], row, turns_left + 1, place - learners
    return room[: _learners_moves(first + length, hunters, learners) - skipped]


def steps_of(batch: EpisodeBatch, rows: Rows, rewards: Rewards | None = None) -> Iterator[Steps]:
    """All of a batch's steps, in pieces of whole episodes."""
    for piece in split(batch.moves):
        room = np.empty(piece.episodes["length"].sum(), STEP)
        yield room[: _unpack_all(piece, batch.rules.hunters, rows, rewards or batch.rules.rewards, room)]


@compiled
def _unpack_all(moves: Moves, hunters: int, rows: Rows, rewards: Rewards, room: Steps) -> int:
    done = 0
    for episode in moves.episodes:
        done += len(unpack(moves, episode, hunters, rows, rewards, room[done:]))
    return done
