"""A rule that the best orders suggest, and that needs no score."""

import numpy as np

from pursuit_mesa import EpisodeBatch, add_order


@add_order
def longest_last(positive: EpisodeBatch, negative: EpisodeBatch, rng: np.random.Generator) -> EpisodeBatch:
    """PN, with the successes from the shortest to the longest."""
    return positive[np.argsort(positive.rounds, kind="stable")] + negative
