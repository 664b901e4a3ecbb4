"""The transitions frame: one row for each hunter's move, in the order made."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.columns import view_columns
from pursuit_mesa.data.moves import Moves, unroll
from pursuit_mesa.game import turn
from pursuit_mesa.game.board import ACTIONS, OUTCOMES, TIMEOUT, agent_keys
from pursuit_mesa.game.lookup import tables, view_table
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.states import states_of
from pursuit_mesa.game.views import view_column_names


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
        "action": pd.CategoricalDtype(ACTIONS),
        "reward": "float64",
        **dict.fromkeys(view_column_names(hunters, "next_"), "Int8"),
        "outcome": pd.CategoricalDtype(OUTCOMES),
        "partial": "bool",  # the episode was begun in mid-round or cut off, so it may lack a beginning or an end
    }


def to_frame(rules: Rules, moves: Moves) -> pd.DataFrame:
    episodes, places, states, actions = unroll(moves)
    clocks = turn.clock_of(places + episodes["first"], rules.hunters)
    hunters = turn.mover(clocks, rules.hunters)
    is_last = turn.completed_at(places, rules.hunters) >= episodes["length"]
    outcomes = np.where(is_last, episodes["outcome"].astype(np.int8), -1)

    views = view_table(rules)
    next_views = views[hunters, np.where(is_last, episodes["final"], np.roll(states, -rules.hunters))]
    next_views[is_last & (outcomes != TIMEOUT)] = -1

    travelled = np.cumsum(prey_steps(rules, hunters, states, actions), axis=0)
    prey = np.stack([episodes["prey_x"], episodes["prey_y"]], axis=1) + travelled
    prey -= travelled[np.arange(len(places)) - places]
    cells = np.vstack([*(states_of(rules).offsets[:, :, states] + prey.T), prey.T]) % rules.size

    columns = {
        "episode": episodes["number"],
        "round": turn.round_of(clocks, rules.hunters),
        "hunter": hunters + 1,
        **dict(zip(board_columns(rules.hunters), cells, strict=True)),
        **view_columns(views[hunters, states], rules),
        "action": pd.Categorical.from_codes(actions, ACTIONS),
        "reward": np.array(rules.rewards)[outcomes],
        **view_columns(next_views, rules, "next_"),
        "outcome": pd.Categorical.from_codes(outcomes, OUTCOMES),
        "partial": episodes["first"] > 0,
    }
    return pd.DataFrame(columns).astype(dtypes(rules.hunters))


def prey_steps(rules: Rules, hunters: NDArray[Any], states: NDArray[Any], actions: NDArray[Any]) -> NDArray[Any]:
    """How far the prey moved just before each move, read off the change in hunter 1's offset from it.

    The figure for an episode's first move means nothing.
    """
    offsets = states_of(rules).offsets[0].T
    before_prey = tables(rules).after[hunters, states, actions]
    steps = offsets.take(np.roll(before_prey, 1), axis=0, mode="clip") - offsets[states]
    return steps * (hunters == 0)[:, None]
