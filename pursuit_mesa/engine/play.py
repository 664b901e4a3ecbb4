"""Collecting and sampling episodes on the compiled loop."""

from collections.abc import Iterator

import numpy as np

from pursuit_mesa.engine.exact import evaluate, random_score
from pursuit_mesa.engine.loop import Game, Online, play_stretch
from pursuit_mesa.engine.random_loop import LANES, collect_stretch
from pursuit_mesa.engine.score import Score
from pursuit_mesa.game.board import Outcome
from pursuit_mesa.game.episodes import EpisodeBatch
from pursuit_mesa.game.moves import BYTES_PER_MOVE, EPISODE, Moves, allocate
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.qtable import QTable, as_policy
from pursuit_mesa.game.rules import Rules, Start, start_board
from pursuit_mesa.game.tables import state_of, tables
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.limits import MAX_EPISODES, require_memory, whole_number
from pursuit_mesa.support.seeds import Seed, resolve_seed


def collect(rules: Rules, episodes: int, rng: Seed = None, policy: Policy | QTable | None = None) -> EpisodeBatch:
    """The episodes that `PursuitModel` plays with this seed. The hunters are random unless given a policy."""
    episodes, seed = whole_number("episodes", episodes, 1, MAX_EPISODES), resolve_seed(rng)
    policy = policy and as_policy(policy)
    rounds = (evaluate(rules, policy) if policy else random_score(rules)).rounds
    require_memory_to_collect(rules, episodes, rounds)
    room = _room(rules, episodes, rounds)

    game, moves = _game(rules, policy, seed), allocate(episodes, room)
    moves.episodes["number"] = np.arange(episodes)
    moves.episodes["prey_x"], moves.episodes["prey_y"] = start_board(rules).prey
    done = used = 0
    while done < episodes:
        checkpoint()
        if used + _spare(rules) > len(moves.states):  # the episodes ran longer than expected
            room += room // 4 + _spare(rules)
            moves = Moves(moves.episodes, np.resize(moves.states, room), np.resize(moves.actions, room))
        rest = moves._replace(episodes=moves.episodes[done:])
        played, used = (
            play_stretch(game, rest, used, policy.array, None) if policy else collect_stretch(game, rest, used)
        )
        done += played
    return EpisodeBatch(rules, Moves(moves.episodes, moves.states[:used], moves.actions[:used]), seed)


def sample(rules: Rules, policy: Policy | QTable, episodes: int = 1000, rng: Seed = None, start: Start = None) -> Score:
    """Score a policy as the paper does: by playing episodes with learning off."""
    episodes, policy = whole_number("episodes", episodes, 1, MAX_EPISODES), as_policy(policy)
    counts, rounds = np.zeros(len(Outcome)), np.zeros(len(Outcome))
    for played in _forgetful(_game(rules, policy, resolve_seed(rng), start), range(episodes), policy, None):
        counts += np.bincount(played.episodes["outcome"], minlength=len(Outcome))
        rounds += np.bincount(played.episodes["outcome"], played.episodes["rounds"], len(Outcome))
    return Score.from_totals(counts, rounds)


def play_online(q: QTable, episodes: range, seed: int) -> Iterator[EpisodeBatch]:
    """Play these episodes of a seed, updating `q` as each transition completes.

    Yields what was played, a stretch at a time. Each stretch overwrites the moves of the one before.
    """
    online = Online(q.array, q.learning.alpha, q.learning.gamma, q.learning.tau, q.rules.rewards)
    for played in _forgetful(_game(q.rules, q, seed), episodes, None, online):
        yield EpisodeBatch(q.rules, played, seed)


def require_memory_to_collect(rules: Rules, episodes: int, mean_rounds: float) -> int:
    """The bytes needed, with room for the copies of records that classifying makes. Refuses if they are not free."""
    needed = _room(rules, episodes, mean_rounds) * BYTES_PER_MOVE + 3 * episodes * EPISODE.itemsize
    require_memory(needed, f"collecting {episodes:,} episodes")
    return needed


def _room(rules: Rules, episodes: int, mean_rounds: float) -> int:
    return int(2.05 * mean_rounds * episodes) + 2 * _spare(rules)


def _spare(rules: Rules) -> int:
    """The room that the loops need in order to begin."""
    return LANES * 2 * rules.max_rounds


def _game(rules: Rules, table: Policy | QTable | None, seed: int, start: Start = None) -> Game:
    board = start_board(rules, start)
    rows = table.rows(rules) if table else np.zeros((2, 0), np.int32)
    return Game(tables(rules), rows, state_of(board, rules.size), board.turn, rules.max_rounds, seed)


def _forgetful(game: Game, numbers: range, policy: Policy | None, online: Online | None) -> Iterator[Moves]:
    """Play in a small buffer that is used again and again."""
    moves = allocate(len(numbers), 500_000 + 2 * game.max_rounds)
    moves.episodes["number"] = np.arange(numbers.start, numbers.stop)
    while len(moves.episodes):
        checkpoint()
        played, _ = play_stretch(game, moves, 0, policy.array if policy else None, online)
        yield moves._replace(episodes=moves.episodes[:played])
        moves = moves._replace(episodes=moves.episodes[played:])
