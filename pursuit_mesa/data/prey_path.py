"""The prey's moves, which batches and frames leave out: each lies between two hunters' moves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.games.pursuit.lookup import tables
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import states_of
from pursuit_mesa.support.compiled import compiled

Array = NDArray[Any]


def prey_path(rules: Rules, starts: Array, lengths: Array, hunters: Array, states: Array, actions: Array) -> Array:
    """[axis, row]: the prey's cell before each move of consecutive episodes, given [axis, episode] at first."""
    path, wrapped = np.empty((2, len(states)), np.int8), np.arange(2 * rules.size, dtype=np.int8) % rules.size
    after, offsets = tables(rules).after, states_of(rules).offsets[0].copy()
    _follow(after, offsets, wrapped, starts, lengths.astype(np.intp), hunters, states, actions, path)
    return path


@compiled
def _follow(
    after: Array,
    offsets: Array,
    wrapped: Array,
    starts: Array,
    lengths: Array,
    hunters: Array,
    states: Array,
    actions: Array,
    path: Array,
) -> None:
    """Hunter 1 stands still while the prey moves, so the change in its offset is the prey's step."""
    first = 0
    for episode, length in enumerate(lengths):
        x, y = path[0, first], path[1, first] = starts[0, episode], starts[1, episode]
        for row in range(first + 1, first + length):
            reached, state = after[hunters[row - 1], states[row - 1], actions[row - 1]], states[row]
            x = path[0, row] = wrapped[x + offsets[0, reached] - offsets[0, state]]
            y = path[1, row] = wrapped[y + offsets[1, reached] - offsets[1, state]]
        first += length
