"""The compiled loop that plays by fixed probabilities, several episodes at a time.

One episode is a chain of table look-ups, each waiting for the last. With several in flight, each in a *slot*, the waits
overlap, and each short loop over the slots can use vector instructions. All slots are always at the same agent's turn,
and an episode that has ended stays as it is until the round is up.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from pursuit_mesa.data.moves import STRETCH, Moves
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import TIMEOUT
from pursuit_mesa.games.pursuit.starts import Starts, draw_start
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.tables.chance import draw, episode_stream, pick_uniformly

SLOTS = 16
BLOCK = 64  # rounds between two looks for a loop, and that are skipped at a time
LONGEST_LOOP = 8  # rounds
NEARLY_SURE = 2**32 * 49 // 50  # a loop with a less likely move would hardly last a block
U = np.uint64  # unsigned indices spare a test for negative ones


class Game(NamedTuple):
    live: int  # the number of states; see `Tables`
    after: NDArray[Any]  # [agent, state, action]
    rows: NDArray[np.uint32]  # [agent, state]: the row of `thresholds`
    thresholds: NDArray[np.int64]  # see `chance.thresholds`
    random_from: int  # hunters from this one on act at random, and need no rows
    starts: Starts
    max_rounds: int
    seed: int


@register_jitable
def choose(thresholds: NDArray[np.int64], row: int, bits: int) -> np.uint64:
    reached = U(thresholds[row, 0] <= bits) + U(thresholds[row, 1] <= bits)
    return reached + U(thresholds[row, 2] <= bits) + U(thresholds[row, 3] <= bits)


@register_jitable
def begin(game: Game, episode: Any) -> tuple[int, int]:
    """An episode's stream of draws and its first state."""
    stream = episode_stream(game.seed, episode.number)
    state, episode.prey_x, episode.prey_y = draw_start(game.starts, stream, len(game.after) - 1)
    episode.first = game.starts.turn
    return stream, state


@register_jitable
def finish(game: Game, episode: Any, used: int, clock: int, state: Any) -> None:
    """Fill in the record of an episode that stopped at this clock and state."""
    hunters = len(game.after) - 1
    episode.begin, episode.length = used, turn.place_of(clock, hunters) - game.starts.turn
    episode.rounds = turn.round_of(clock - 1, hunters)
    episode.outcome = TIMEOUT if state < game.live else state - game.live
    episode.final = state if state < game.live else 0


@compiled
def play_stretch(game: Game, moves: Moves, used: int, keep: bool) -> tuple[int, int]:
    """Play the episodes numbered in `moves.episodes` and, to `keep` their moves, write them from position `used` on.

    Stops early after a stretch of moves, or when `SLOTS` longest episodes would not fit.
    Returns the episodes played and the new `used`.
    """
    episodes, live, hunters, thresholds = moves.episodes, U(game.live), len(game.after) - 1, game.thresholds
    longest, deadline = hunters * game.max_rounds, turn.deadline(game.max_rounds, hunters)
    room = SLOTS * longest if keep else 0
    states, actions = np.empty(room, moves.states.dtype), np.empty(room, np.uint8)
    stop = min(used + STRETCH, len(moves.states) - room) if keep else used + 10 * STRETCH
    playing, boards = np.full(SLOTS, -1), np.full(SLOTS, live)
    streams, clocks = np.zeros(SLOTS, np.int64), np.zeros(SLOTS, np.int64)
    places = (np.arange(SLOTS) * longest).astype(np.uint64)
    bits, chosen = np.zeros(SLOTS, np.int64), np.zeros(SLOTS, np.uint64)
    after, rows, started, finished, has_room = game.after.ravel(), game.rows, 0, 0, True
    rounds = 0
    while True:
        for agent in range(hunters + 1):
            if has_room and agent == game.starts.turn:
                for slot in range(SLOTS):
                    if playing[slot] < 0 and started < len(episodes) and used <= stop:
                        streams[slot], boards[slot] = begin(game, episodes[started])
                        playing[slot], clocks[slot], started = started, agent, started + 1
                if finished == started:
                    return finished, used
                has_room = False
            for slot in range(SLOTS):
                bits[slot] = draw(streams[slot], clocks[slot], hunters + 1)
                clocks[slot] += boards[slot] < live
            if game.random_from <= agent < hunters:
                for slot in range(SLOTS):
                    chosen[slot] = pick_uniformly(bits[slot], 5)
            else:
                for slot in range(SLOTS):
                    chosen[slot] = choose(thresholds, rows[U(agent), boards[slot]], bits[slot])
            if keep and agent < hunters:
                for slot in range(SLOTS):
                    states[places[slot]], actions[places[slot]] = boards[slot], chosen[slot]
                    places[slot] += U(boards[slot] < live)
            first_entry = U(agent * (game.live + 2) * 5)
            for slot in range(SLOTS):
                boards[slot] = after[first_entry + boards[slot] * U(5) + chosen[slot]]

        rounds += 1
        if not keep and rounds % BLOCK == 0:
            for slot in range(SLOTS):
                if boards[slot] < live:
                    clocks[slot] = _skip_loop(game, streams[slot], clocks[slot], boards[slot])
        for slot in range(SLOTS):
            if (boards[slot] >= live or clocks[slot] == deadline) and playing[slot] >= 0:
                episode = episodes[playing[slot]]
                finish(game, episode, used, clocks[slot], np.int64(boards[slot]))
                if keep:
                    _copy(states[slot * longest :], moves.states[used : used + episode.length])
                    _copy(actions[slot * longest :], moves.actions[used : used + episode.length])
                used, finished, has_room = used + int(episode.length), finished + 1, True
                playing[slot], boards[slot], places[slot] = -1, live, slot * longest


@register_jitable
def _skip_loop(game: Game, stream: int, clock: int, state: Any) -> int:
    """If the next rounds lead back to this state, as in an endless chase, the clock after the laps that repeat them.

    They do while each draw stays between the same two thresholds, which needs no look-up.
    """
    hunters, at, lap = len(game.after) - 1, U(state), 0
    bounds = np.empty((LONGEST_LOOP * (hunters + 1), 2), np.int64)
    while lap == 0 or at != state:
        for agent in range(hunters + 1):
            row = game.rows[agent, at]
            action = np.int64(choose(game.thresholds, row, draw(stream, clock + lap, hunters + 1)))
            low = game.thresholds[row, action - 1] if action else 0
            high = game.thresholds[row, action] if action < 4 else 2**32
            at = U(game.after[agent, at, action])
            if high - low < NEARLY_SURE or at >= game.live or lap == len(bounds):
                return clock
            bounds[lap, 0], bounds[lap, 1], lap = low, high, lap + 1
    laps = BLOCK * (hunters + 1) // lap
    while clock + laps * lap < turn.deadline(game.max_rounds, hunters):
        misses = 0
        for move in range(lap):
            low, high = bounds[move, 0], bounds[move, 1]
            for later in range(laps if high - low < 2**32 else 0):
                bits = draw(stream, clock + later * lap + move, hunters + 1)
                misses += (bits < low) | (bits >= high)
        if misses:
            break
        clock += laps * lap
    return clock


@register_jitable
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    """Several times faster than numba's assignment to a slice."""
    for each in range(len(target)):
        target[each] = source[each]
