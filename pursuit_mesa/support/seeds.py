"""Seeds: every random draw descends from one whole number."""

import numpy as np

from pursuit_mesa.support.limits import MAX_SEED, whole_number

Seed = int | np.random.Generator | None


def resolve_seed(rng: Seed) -> int:
    """The user's seed, or a fresh one (short enough to survive a spreadsheet) that can be recorded."""
    if rng is None or isinstance(rng, np.random.Generator):
        return int(np.random.default_rng(rng).integers(2**32))
    return whole_number("seed", rng, 0, MAX_SEED)


def derive_seed(seed: int, *path: int) -> int:
    """An independent seed for each `path`, such as (trial, purpose)."""
    return int(np.random.SeedSequence(seed, spawn_key=path).generate_state(1, np.uint64)[0]) >> 16
