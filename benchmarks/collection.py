"""Rounds of random play a second, on one core."""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np

from benchmarks.measure import Ratio, best_seconds
from pursuit_mesa import Rules, collect

EPISODES = 40_000
SLOTS = 15  # the prey has 1, 3 or 5 equally likely options, and each count fills 15 slots evenly


@numba.njit
def plain_loop(after: Any, after_prey: Any, start: int, max_rounds: int, rng: Any, states: Any, actions: Any) -> int:
    """The obvious loop over the same tables: one draw per move, and the same three bytes stored."""
    used, rounds, live = 0, 0, len(after_prey) - 2
    for _ in range(EPISODES):
        state = start
        for _ in range(max_rounds):
            rounds += 1
            for hunter in range(2):
                action = int(rng.random() * 5)
                states[used], actions[used] = state, action
                used += 1
                state = after[hunter, state, action]
                if state >= live:
                    break
            if state < live:
                state = after_prey[state, int(rng.random() * SLOTS)]
            if state >= live:
                break
    return rounds


def ratios() -> Iterator[Ratio]:
    rules = Rules()
    batch, game, start = collect(rules, EPISODES, 0), rules.tables.graph, int(rules.tables.starts.nodes[0])
    reached = game.chances[game.rows[-1]].cumsum(axis=1)[:, None] <= (np.arange(SLOTS)[:, None] + 0.5) / SLOTS
    after_prey, room = np.take_along_axis(game.after[-1], reached.sum(axis=2), axis=1), 2 * batch.transitions

    def plain() -> int:
        stores = np.empty(room, np.uint16), np.empty(room, np.uint8)
        return plain_loop(game.after, after_prey, start, rules.max_rounds, np.random.default_rng(0), *stores)

    ours, theirs = np.array([batch.rounds.sum(), plain()]) / best_seconds(
        lambda: collect(rules, EPISODES, 0), plain, repeats=9
    )
    detail = f"{ours / 1e6:.0f} and {theirs / 1e6:.0f} million rounds/s"
    yield Ratio("collection / a plain numba loop", theirs / ours, 0.62, False, detail)
