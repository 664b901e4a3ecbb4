"""The compact form of episodes that compiled loops write and read."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import states_of
from pursuit_mesa.support.cancel import checkpoint

_FIELDS = [
    ("number", np.int32),
    ("begin", np.int64),  # where its moves lie in `states` and `actions`
    ("length", np.int32),
    ("rounds", np.int32),
    ("final", np.uint32),  # the state a timeout ends in
    ("outcome", np.uint8),
    ("first", np.uint8),  # whose turn it began with, which is also the place of its first move (see `turn.py`)
    ("prey_x", np.uint8),  # the prey's cell at the first move, which fixes all later cells
    ("prey_y", np.uint8),
]
EPISODE = np.dtype((np.record, _FIELDS))
STRETCH = 2_000_000  # moves that a compiled loop handles between two checkpoints


class Moves(NamedTuple):
    episodes: NDArray[Any]
    states: NDArray[Any]  # the state before each hunter's move, in the dtype of `States`
    actions: NDArray[np.uint8]


def bytes_per_move(rules: Rules) -> int:
    return states_of(rules).dtype.itemsize + 1


def allocate(rules: Rules, episodes: int, moves: int) -> Moves:
    return Moves(np.zeros(episodes, EPISODE), np.empty(moves, states_of(rules).dtype), np.empty(moves, np.uint8))


def split(moves: Moves, size: int = STRETCH) -> Iterator[Moves]:
    """Pieces of whole episodes with about `size` moves each, and a checkpoint before each."""
    ends = np.cumsum(moves.episodes["length"])
    for episodes in np.split(moves.episodes, np.flatnonzero(np.diff(ends // size)) + 1):
        checkpoint()
        yield moves._replace(episodes=episodes)


def unroll(moves: Moves) -> tuple[NDArray[Any], NDArray[np.intp], NDArray[Any], NDArray[np.uint8]]:
    """For each move in turn: its episode's record, how many of its moves came before, its state and its action."""
    lengths = moves.episodes["length"]
    episodes = np.repeat(moves.episodes, lengths)
    places = np.arange(len(episodes)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
    stored = episodes["begin"] + places
    return episodes, places, moves.states[stored], moves.actions[stored]
