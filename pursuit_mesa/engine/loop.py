"""The compiled loop that plays episodes by a policy, or learning as it goes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import PREY, TIMEOUT
from pursuit_mesa.game.chance import draw, episode_stream, pick, pick_uniformly
from pursuit_mesa.game.moves import STRETCH, Moves
from pursuit_mesa.game.qtable import TERMINAL, Values, boltzmann, q_update
from pursuit_mesa.game.tables import PREY_SLOTS, Tables
from pursuit_mesa.support.compiled import compiled


class Game(NamedTuple):
    tables: Tables
    rows: NDArray[np.int32]  # [hunter, state]: the row of the policy or Q-table
    start_state: int
    start_turn: int
    max_rounds: int
    seed: int


class Online(NamedTuple):
    q: Values
    alpha: float
    gamma: float
    tau: float
    rewards: tuple[float, float, float]


@compiled
def record(episode: Any, begin: int, length: int, rounds: int, state: int, live: int) -> None:
    """Fill in an episode's record from the entry of the tables that it ended on."""
    episode.begin, episode.length, episode.rounds = begin, length, rounds
    episode.outcome = TIMEOUT if state < live else state - live
    episode.final = state if state < live else 0


@compiled
def play_stretch(
    game: Game, moves: Moves, used: int, probabilities: Values | None, online: Online | None
) -> tuple[int, int]:
    """Play the episodes numbered in `moves.episodes`, writing their moves from position `used` on.

    Stops early after a stretch of moves, or when the longest possible episode would not fit.
    Returns the episodes played and the new `used`. One of `probabilities` and `online` is None, and numba
    compiles its branches away.
    """
    live, after_hunter, after_prey = game.tables
    episodes, states, actions = moves
    rows, chances = game.rows, np.empty(5)
    stop = min(used + STRETCH, len(states) - 2 * game.max_rounds)
    for played in range(len(episodes)):
        if used > stop:
            return played, used
        episode = episodes[played]
        stream, begin = episode_stream(game.seed, episode.number), used
        state, turn, round_ = np.uint16(game.start_state), game.start_turn, 0
        while state < live and round_ < game.max_rounds:
            round_ += 1
            for hunter in range(PREY):
                if hunter < turn or state >= live:
                    continue
                bits, action = draw(stream, round_, hunter), 0
                if online is not None:
                    row = rows[hunter, state]
                    if used - begin >= 2:
                        earlier = rows[hunter, states[used - 2]]
                        q_update(online.q, earlier, actions[used - 2], 0.0, row, online.alpha, online.gamma)
                    boltzmann(online.q, row, online.tau, chances)
                    action = pick(bits, chances)
                if probabilities is not None:
                    action = pick(bits, probabilities[np.uint32(rows[hunter, state])])
                states[np.uint64(used)], actions[np.uint64(used)] = state, action
                used += 1
                state = after_hunter[hunter, state, np.uint8(action)]
            if state < live:
                state = after_prey[state, np.uint8(pick_uniformly(draw(stream, round_, PREY), PREY_SLOTS))]
            turn = 0

        record(episode, begin, used - begin, round_, state, live)
        if online is not None:
            for last in range(max(begin, used - 2), used):
                hunter = (last - begin + game.start_turn) % 2
                view, reward = rows[hunter, states[last]], online.rewards[episode.outcome]
                next_view = rows[hunter, state] if state < live else TERMINAL
                q_update(online.q, view, actions[last], reward, next_view, online.alpha, online.gamma)
    return len(episodes), used
