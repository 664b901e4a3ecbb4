"""Where the game's randomness comes from.

The draw for a move depends only on the seed, the episode and the move's place in it. So the Mesa model and
the engine agree, any episode can be played without those before it, and a rewound move repeats itself.
"""

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.support.compiled import compiled


@compiled
def _splitmix(stream: np.uint64, position: int) -> np.uint64:
    """The output of the SplitMix64 generator (Steele, Lea and Flood, 2014) at any position."""
    bits = stream + np.uint64(position + 1) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@compiled
def episode_stream(seed: int, episode: int) -> np.int64:
    return np.int64(_splitmix(_splitmix(np.uint64(seed), 0), episode))


@compiled
def draw(stream: int, round_: int, agent: int) -> np.int64:
    """32 random bits."""
    return np.int64(_splitmix(np.uint64(stream), 3 * round_ + agent) >> np.uint64(32))


@compiled
def pick_uniformly(bits: int, options: int) -> int:
    return (bits * options) >> 32


@compiled
def pick(bits: int, probabilities: NDArray[np.float64]) -> int:
    """An action with these probabilities. For equal ones it is the action `pick_uniformly` gives."""
    chance, total, action = bits / 2**32, 0.0, 0
    for each in range(4):
        total += probabilities[each]
        action += total <= chance
    return action
