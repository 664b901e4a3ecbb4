"""The compiled loop of online Q-learning, which has to play one episode at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.moves import STRETCH, Moves
from pursuit_mesa.engine.loop import Game, U, begin, choose, finish
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import TIMEOUT
from pursuit_mesa.learning.q_learning import TERMINAL, Exploration, Values, annealed, choices, q_update, sure_choice
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.tables.chance import draw, pick, pick_uniformly


class Online(NamedTuple):
    q: Values
    rows: NDArray[np.int32]  # [learning hunter, state]: the row of `q`
    alpha: float
    gamma: float
    schedule: Exploration
    rewards: tuple[float, float, float]


@compiled
def learn_stretch(game: Game, moves: Moves, online: Online) -> int:
    """Play the episodes numbered in `moves.episodes` until their moves fill it, and return how many those were."""
    (episodes, states, actions), (q, rows, alpha, gamma, schedule, rewards) = moves, online
    live, hunters, chances, used = game.live, len(game.after) - 1, np.empty(5), 0
    deadline = turn.deadline(game.max_rounds, hunters)
    for played in range(len(episodes)):
        if used > min(STRETCH, len(states) - hunters * game.max_rounds):
            return played
        episode, first, exploration = episodes[played], used, annealed(schedule, episodes[played].number)
        (stream, state), clock = begin(game, episode), game.starts.turn
        while state < live and clock < deadline:
            for agent in range(turn.mover(clock, hunters), hunters + 1):
                bits = draw(stream, clock, hunters + 1)
                if agent == hunters:
                    action = choose(game.thresholds, game.rows[agent, state], bits)
                elif agent >= len(rows):
                    action = U(pick_uniformly(bits, 5))
                else:
                    row = rows[agent, state]
                    if used >= turn.completed_at(first, hunters):
                        earlier = U(used - hunters)
                        q_update(q, rows[agent, states[earlier]], actions[earlier], rewards[TIMEOUT], row, alpha, gamma)
                    sure = sure_choice(q, row, exploration, bits / 2**32)
                    if sure < 0:
                        choices(q, row, exploration, chances)
                    action = U(pick(bits, chances) if sure < 0 else sure)
                if agent < hunters:
                    states[U(used)], actions[U(used)] = state, action
                    used += 1
                state, clock = game.after[agent, state, action], clock + 1
                if state >= live:
                    break

        finish(game, episode, first, clock, np.int64(state))
        for last in range(max(first, used - hunters), used):
            hunter = turn.mover(turn.clock_of(last - first + game.starts.turn, hunters), hunters)
            if hunter < len(rows):
                next_row = rows[hunter, state] if state < live else TERMINAL
                q_update(q, rows[hunter, states[last]], actions[last], rewards[episode.outcome], next_row, alpha, gamma)
    return len(episodes)
