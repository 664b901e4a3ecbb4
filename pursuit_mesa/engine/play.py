"""Collecting and sampling episodes on the compiled loops."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.moves import EPISODE, Moves, allocate, bytes_per_move
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.chain import chain_of
from pursuit_mesa.engine.loop import SLOTS, Game, play_stretch
from pursuit_mesa.engine.online_loop import Online, learn_stretch
from pursuit_mesa.engine.score import Score
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start, starts_of
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.limits import MAX_EPISODES, require_memory, whole_number
from pursuit_mesa.support.seeds import Seed, resolve_seed
from pursuit_mesa.tables.chance import thresholds

PILOT = 1000  # episodes, at most, whose length tells how much room a large batch needs
SMALL = 4_000_000  # moves, for which room is simply made


def collect(rules: Rules, episodes: int, rng: Seed = None, policy: Policy | QTable | None = None) -> EpisodeBatch:
    """The episodes that `PursuitModel` plays with this seed. The hunters are random unless given a policy."""
    episodes, game = whole_number("episodes", episodes, 1, MAX_EPISODES), game_of(rules, policy, resolve_seed(rng))
    rounds: float = rules.max_rounds
    if episodes * rules.hunters * rounds > SMALL:
        rounds = Score.of_episodes(_outcomes(game, rules, min(episodes // 8 + 1, PILOT))).rounds
        require_memory_to_collect(rules, episodes, rounds)
    moves, done, used = _numbered(rules, range(episodes), _room(rules, episodes, rounds)), 0, 0
    while done < episodes:
        checkpoint()
        if used + _spare(rules) > len(moves.states):  # the episodes ran longer than expected
            room = len(moves.states) * 5 // 4 + _spare(rules)
            moves = Moves(moves.episodes, np.resize(moves.states, room), np.resize(moves.actions, room))
        played, used = play_stretch(game, moves._replace(episodes=moves.episodes[done:]), used, True)
        done += played
    return EpisodeBatch(rules, Moves(moves.episodes, moves.states[:used], moves.actions[:used]), game.seed)


def sample(
    rules: Rules, policy: Policy | QTable | None, episodes: int = 1000, rng: Seed = None, start: Start = None
) -> Score:
    """Score a policy as the paper does: by playing episodes with learning off."""
    episodes = whole_number("episodes", episodes, 1, MAX_EPISODES)
    return Score.of_episodes(_outcomes(game_of(rules, policy, resolve_seed(rng), start), rules, episodes))


def play_online(q: QTable, episodes: range, seed: int) -> Iterator[EpisodeBatch]:
    """Play these episodes of a seed, updating `q` as each transition completes.

    Yields what was played, a stretch at a time. Each stretch overwrites the moves of the one before.
    """
    rules, game = q.rules, game_of(q.rules, None, seed)
    online = Online(q.array, q.learners_rows(rules), q.learning.alpha, q.learning.gamma, q.schedule, rules.rewards)
    moves = _numbered(rules, episodes, 500_000 + _spare(rules))
    while len(moves.episodes):
        checkpoint()
        played = learn_stretch(game, moves, online)
        yield EpisodeBatch(rules, moves._replace(episodes=moves.episodes[:played]), seed)
        moves = moves._replace(episodes=moves.episodes[played:])


def game_of(rules: Rules, policy: Policy | QTable | None, seed: int, start: Start = None) -> Game:
    after, rows, chances = chain_of(rules, policy, negligible=0)
    random_from, starts = 0 if policy is None else rules.hunters, starts_of(rules, start)
    return Game(rules.states, after, rows, thresholds(chances), random_from, starts, rules.max_rounds, seed)


def require_memory_to_collect(rules: Rules, episodes: int, mean_rounds: float) -> int:
    """The bytes needed, with room for the copies of records that classifying makes. Refuses if they are not free."""
    needed = _room(rules, episodes, mean_rounds) * bytes_per_move(rules) + 3 * episodes * EPISODE.itemsize
    require_memory(needed, f"collecting {episodes:,} episodes")
    return needed


def _outcomes(game: Game, rules: Rules, episodes: int) -> NDArray[np.record]:
    """The records of episodes whose moves are not kept."""
    moves, done = _numbered(rules, range(episodes), 0), 0
    while done < episodes:
        checkpoint()
        done += play_stretch(game, moves._replace(episodes=moves.episodes[done:]), 0, False)[0]
    return moves.episodes


def _numbered(rules: Rules, numbers: range, room: int) -> Moves:
    moves = allocate(rules, len(numbers), room)
    moves.episodes["number"] = np.arange(numbers.start, numbers.stop)
    return moves


def _room(rules: Rules, episodes: int, mean_rounds: float) -> int:
    return int(1.12 * rules.hunters * mean_rounds * episodes) + 2 * _spare(rules)


def _spare(rules: Rules) -> int:
    """The room that the loops need in order to begin."""
    return SLOTS * rules.hunters * rules.max_rounds
