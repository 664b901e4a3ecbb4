"""The compiled loop that collects with random hunters: what `loop.py` would play, several episodes at a time.

One episode is a chain of table look-ups, each waiting for the last. With several in flight the waits overlap.
"""

import numpy as np

from pursuit_mesa.engine.loop import Game, record
from pursuit_mesa.game.board import HUNTER1, HUNTER2, PREY
from pursuit_mesa.game.chance import draw, episode_stream, pick_uniformly
from pursuit_mesa.game.moves import STRETCH, Moves
from pursuit_mesa.game.tables import PREY_SLOTS
from pursuit_mesa.support.compiled import compiled

LANES = 4
U = np.uint64  # unsigned indices spare a test for negative ones


@compiled
def collect_stretch(game: Game, moves: Moves, used: int) -> tuple[int, int]:
    """Like `play_stretch`, from a start with hunter 1 to move. It needs room for `LANES` longest episodes."""
    episodes, live, longest = moves.episodes, U(game.tables.states), 2 * game.max_rounds
    first, second = game.tables.after_hunter[HUNTER1].ravel(), game.tables.after_hunter[HUNTER2].ravel()
    prey = game.tables.after_prey.ravel()
    states, actions = np.empty(LANES * longest, np.uint16), np.empty(LANES * longest, np.uint8)
    playing, streams = np.zeros(LANES, np.int64), np.zeros(LANES, np.int64)
    rounds, boards = np.zeros(LANES, np.int64), np.zeros(LANES, np.uint64)  # 0 rounds: the lane is free
    stop = min(used + STRETCH, len(moves.states) - LANES * longest)
    started = finished = 0
    while True:
        for lane in range(LANES):
            if not rounds[lane] and started < len(episodes) and used <= stop:
                playing[lane], streams[lane] = started, episode_stream(game.seed, episodes[started].number)
                rounds[lane], boards[lane] = 1, game.start_state
                started += 1
        if finished == started:
            return finished, used

        ended, length = -1, 0
        while ended < 0:
            for lane in range(LANES):
                round_, stream, state = rounds[lane], streams[lane], boards[lane]
                if not round_:
                    continue
                at = U(lane * longest + 2 * round_ - 2)
                action = U(pick_uniformly(draw(stream, round_, HUNTER1), 5))
                states[at], actions[at] = state, action
                state, length = U(first[state * U(5) + action]), 2 * round_ - 1
                if state < live:
                    action = U(pick_uniformly(draw(stream, round_, HUNTER2), 5))
                    states[at + U(1)], actions[at + U(1)] = state, action
                    state, length = U(second[state * U(5) + action]), 2 * round_
                if state < live:
                    slot = U(pick_uniformly(draw(stream, round_, PREY), PREY_SLOTS))
                    state = U(prey[state * U(PREY_SLOTS) + slot])
                boards[lane] = state
                if state >= live or round_ == game.max_rounds:
                    ended = lane
                    break
                rounds[lane] = round_ + 1

        _copy(states[ended * longest :], moves.states[used : used + length])
        _copy(actions[ended * longest :], moves.actions[used : used + length])
        record(episodes[playing[ended]], used, length, rounds[ended], np.int64(boards[ended]), game.tables.states)
        used, finished, rounds[ended] = used + length, finished + 1, 0


@compiled
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Several times faster than numba's assignment to a slice."""
    for each in range(len(target)):
        target[each] = source[each]
