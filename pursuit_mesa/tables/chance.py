"""Where the game's randomness comes from.

The draw for a move depends only on the seed, the episode and the move's place in it. So the Mesa model and
the engine agree, any episode can be played without those before it, and a rewound move repeats itself.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from pursuit_mesa.support.compiled import compiled


@register_jitable
def _splitmix(stream: np.uint64, position: int) -> np.uint64:
    """The output of the SplitMix64 generator (Steele, Lea and Flood, 2014) at any position.

    Numpy's functions wrap round where its operators, with compilation turned off, would warn.
    """
    bits = np.add(stream, np.multiply(np.uint64(position + 1), np.uint64(0x9E3779B97F4A7C15)))
    bits = np.multiply(bits ^ (bits >> np.uint64(30)), np.uint64(0xBF58476D1CE4E5B9))
    bits = np.multiply(bits ^ (bits >> np.uint64(27)), np.uint64(0x94D049BB133111EB))
    return bits ^ (bits >> np.uint64(31))


@compiled
def episode_stream(seed: int, episode: int) -> np.int64:
    return np.int64(_splitmix(_splitmix(np.uint64(seed), 0), episode))


@compiled
def draw(stream: int, clock: int, movers: int) -> np.int64:
    """32 random bits for the move at this clock. The round before the first is left for drawing the start."""
    return np.int64(_splitmix(np.uint64(np.int64(stream)), clock + movers) >> np.uint64(32))


@register_jitable
def pick_uniformly(bits: int, options: int) -> int:
    return (bits * options) >> 32


@register_jitable
def pick(bits: int, probabilities: Any) -> int:
    """An action with these five probabilities. For equal ones it is the action `pick_uniformly` gives."""
    chance, total, action = bits / 2**32, 0.0, 0
    for each in range(4):
        total += probabilities[each]
        action += total <= chance
    return action


def thresholds(probabilities: Any) -> Any:
    """[row, 4]: `pick` gives the number of these that its bits reach."""
    return np.ceil(np.cumsum(probabilities[:, :4], axis=1) * 2**32).astype(np.int64)
