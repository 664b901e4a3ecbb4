"""Transitions, one for each hunter's move in the order made: as numbers, and as the frame that users see."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.moves import Moves
from pursuit_mesa.data.prey_path import prey_path
from pursuit_mesa.data.view_columns import view_columns
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import ACTIONS, OUTCOMES, TIMEOUT, agent_keys
from pursuit_mesa.games.pursuit.lookup import view_table
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import states_of
from pursuit_mesa.games.pursuit.views import view_column_names

ACTION, OUTCOME = pd.CategoricalDtype(ACTIONS), pd.CategoricalDtype(OUTCOMES)


class Transitions(NamedTuple):
    round: NDArray[np.int64]
    hunter: NDArray[np.int8]  # from 0
    state: NDArray[Any]
    view: NDArray[np.int32]
    action: NDArray[np.uint8]
    reward: NDArray[np.float64]
    next_view: NDArray[np.int32]  # -1 after a success or failure
    outcome: NDArray[np.int8]  # -1 but on each hunter's last move


def board_columns(hunters: int) -> list[str]:
    return [f"{agent}_{axis}" for agent in agent_keys(hunters) for axis in "xy"]


def dtypes(hunters: int) -> dict[str, Any]:
    """The frame's columns and their types."""
    return {
        "episode": "int64",
        "round": "int64",
        "hunter": "int8",
        **dict.fromkeys(board_columns(hunters), "int8"),
        **dict.fromkeys(view_column_names(hunters), "Int8"),
        "action": ACTION,
        "reward": "float64",
        **dict.fromkeys(view_column_names(hunters, "next_"), "Int8"),
        "outcome": OUTCOME,
        "partial": "bool",  # the episode was begun in mid-round or cut off, so it may lack a beginning or an end
    }


def transitions_of(rules: Rules, moves: Moves) -> Transitions:
    episodes, lengths = moves.episodes, moves.episodes["length"]
    firsts, rows = np.cumsum(lengths) - lengths, np.arange(lengths.sum())
    stored = rows + np.repeat(episodes["begin"] - firsts, lengths)
    states, actions = moves.states.take(stored), moves.actions.take(stored)
    places = rows + np.repeat(episodes["first"] - firsts, lengths)
    rounds, hunters = (each.take(places) for each in turns(rules))
    views = views_seen(rules, hunters, states)

    ended, lasts = last_moves(rules, firsts, lengths)
    outcomes, rewards = np.full(len(rows), -1, np.int8), np.full(len(rows), rules.step_reward)
    outcomes[lasts] = episodes["outcome"][ended]
    rewards[lasts] = np.take(rules.rewards, outcomes[lasts])
    next_views, final_views = at_next_move(rules, views), views_seen(rules, hunters[lasts], episodes["final"][ended])
    next_views[lasts] = np.where(outcomes[lasts] == TIMEOUT, final_views, -1)
    return Transitions(rounds, hunters, states, views, actions, rewards, next_views, outcomes)


def to_frame(rules: Rules, moves: Moves) -> pd.DataFrame:
    episodes, lengths, found = moves.episodes, moves.episodes["length"], transitions_of(rules, moves)
    starts = np.array([episodes["prey_x"], episodes["prey_y"]], np.int8)
    prey = prey_path(rules, starts, lengths, found.hunter, found.state, found.action)
    hunters = (states_of(rules).offsets % rules.size).take(found.state, axis=2) + prey
    hunters -= (hunters >= rules.size) * np.int8(rules.size)  # much faster than %
    columns = {
        "episode": np.repeat(episodes["number"].astype(np.int64), lengths),
        "round": found.round,
        "hunter": found.hunter + 1,
        **dict(zip(board_columns(rules.hunters), np.vstack([*hunters, prey]), strict=True)),
        **view_columns(rules, found.view),
        "action": pd.Categorical.from_codes(found.action, dtype=ACTION),
        "reward": found.reward,
        **view_columns(rules, found.next_view, "next_"),
        "outcome": pd.Categorical.from_codes(found.outcome, dtype=OUTCOME),
        "partial": np.repeat(episodes["first"] > 0, lengths),
    }
    return pd.DataFrame(columns, copy=False)


def turns(rules: Rules) -> tuple[NDArray[np.int64], NDArray[np.int8]]:
    """The round and the hunter of each place that an episode can have."""
    places = np.arange(turn.place_of(turn.deadline(rules.max_rounds, rules.hunters), rules.hunters))
    clocks = turn.clock_of(places, rules.hunters)
    return turn.round_of(clocks, rules.hunters), turn.mover(clocks, rules.hunters).astype(np.int8)


def views_seen(rules: Rules, hunters: NDArray[np.int8], states: NDArray[Any]) -> NDArray[np.int32]:
    return view_table(rules).take(hunters * np.intp(rules.states) + states)  # faster than two indices


def at_next_move(rules: Rules, values: NDArray[Any]) -> NDArray[Any]:
    """For each row, the value at that hunter's next move. It means nothing on the `last_moves`."""
    return np.roll(values, -turn.completed_at(0, rules.hunters))


def last_moves(rules: Rules, firsts: NDArray[Any], lengths: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The episode and the row of each hunter's last move, given each episode's first row and length."""
    places = lengths[:, None] - 1 - np.arange(turn.completed_at(0, rules.hunters))
    return np.nonzero(places >= 0)[0], (firsts[:, None] + places)[places >= 0]
