"""Rounds of random play a second, on one core."""

from collections.abc import Iterator
from typing import Any

import numba
import numpy as np
from pettingzoo.sisl.pursuit import pursuit

from benchmarks.measure import Ratio, best_seconds
from pursuit_mesa import PursuitModel, Rules, collect
from pursuit_mesa.game.lookup import PREY_SLOTS, Tables, state_of, tables

EPISODES, MESA_ROUNDS, ZOO_ROUNDS = 40_000, 5000, 1000


@numba.njit
def plain_loop(game: Tables, start: int, max_rounds: int, rng: np.random.Generator, states: Any, actions: Any) -> int:
    """The obvious loop over the same tables: one draw per move, and the same three bytes stored."""
    used = rounds = 0
    for _ in range(EPISODES):
        state = start
        for _ in range(max_rounds):
            rounds += 1
            for hunter in range(2):
                action = int(rng.random() * 5)
                states[used], actions[used] = state, action
                used += 1
                state = game.after_hunter[hunter, state, action]
                if state >= game.states:
                    break
            if state < game.states:
                state = game.after_prey[state, int(rng.random() * PREY_SLOTS)]
            if state >= game.states:
                break
    return rounds


def ratios() -> Iterator[Ratio]:
    rules = Rules()
    batch, model = collect(rules, EPISODES, 0), PursuitModel(rules, rng=0)
    start, room = state_of(model.board, rules.size), 2 * batch.transitions
    zoo = pursuit.env(x_size=7, y_size=7, n_pursuers=2, n_evaders=1, obs_range=5)
    zoo.reset(seed=0)

    def plain() -> int:
        stores = np.empty(room, np.uint16), np.empty(room, np.uint8)
        return plain_loop(tables(rules), start, rules.max_rounds, np.random.default_rng(0), *stores)

    def mesa() -> None:
        for _ in range(MESA_ROUNDS):
            model.step()

    def pettingzoo() -> None:
        for action in np.random.default_rng(0).integers(5, size=2 * ZOO_ROUNDS):
            if any(zoo.last()[2:4]):
                zoo.reset()
            zoo.step(action)

    times = best_seconds(lambda: collect(rules, EPISODES, 0), mesa, pettingzoo, plain, repeats=7)
    ours, *others = np.array([batch.rounds.sum(), MESA_ROUNDS, ZOO_ROUNDS, plain()]) / times
    targets = {"our Mesa model": 500, "PettingZoo's pursuit": 15_000, "a plain numba loop": 1.5}
    for (name, target), theirs in zip(targets.items(), others, strict=True):
        yield Ratio(f"collection / {name}", ours / theirs, target, True, f"{ours:,.0f} and {theirs:,.0f} rounds/s")
