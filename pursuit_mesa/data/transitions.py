"""The transitions frame: one row for each hunter's move, in the order made."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.game.board import ACTIONS, HUNTER2, OUTCOMES, TIMEOUT
from pursuit_mesa.data.columns import view_columns
from pursuit_mesa.data.moves import Moves, unroll
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.lookup import state_offsets, tables, view_table
from pursuit_mesa.game.views import VIEW_COLUMNS

BOARD_COLUMNS = ("hunter1_x", "hunter1_y", "hunter2_x", "hunter2_y", "prey_x", "prey_y")
NEXT_VIEW_COLUMNS = tuple(f"next_{name}" for name in VIEW_COLUMNS)
DTYPES: dict[str, Any] = {
    "episode": "int64",
    "round": "int64",
    "hunter": "int8",
    **dict.fromkeys(BOARD_COLUMNS, "int8"),
    **dict.fromkeys(VIEW_COLUMNS, "Int8"),
    "action": pd.CategoricalDtype(ACTIONS),
    "reward": "float64",
    **dict.fromkeys(NEXT_VIEW_COLUMNS, "Int8"),
    "outcome": pd.CategoricalDtype(OUTCOMES),
    "partial": "bool",  # the episode was begun in mid-round or cut off, so it may lack a beginning or an end
}


def to_frame(rules: Rules, moves: Moves) -> pd.DataFrame:
    episodes, places, states, actions = unroll(moves)
    rounds, hunters = np.divmod(places + episodes["first"], 2)
    is_last = places >= episodes["length"] - 2
    outcomes = np.where(is_last, episodes["outcome"].astype(np.int8), -1)

    views = view_table(rules)
    next_views = views[hunters, np.where(is_last, episodes["final"], np.roll(states, -2))]
    next_views[is_last & (outcomes != TIMEOUT)] = -1

    travelled = np.cumsum(prey_steps(rules, hunters, states, actions), axis=0)
    prey = np.stack([episodes["prey_x"], episodes["prey_y"]], axis=1) + travelled
    prey -= travelled[np.arange(len(places)) - places]
    cells = np.hstack([state_offsets(rules.size)[states].reshape(-1, 4) + np.tile(prey, 2), prey]) % rules.size

    columns = {
        "episode": episodes["number"],
        "round": rounds + 1,
        "hunter": hunters + 1,
        **dict(zip(BOARD_COLUMNS, cells.T, strict=True)),
        **view_columns(views[hunters, states], rules.view),
        "action": pd.Categorical.from_codes(actions, ACTIONS),
        "reward": np.array([*rules.rewards, 0.0])[outcomes],
        **view_columns(next_views, rules.view, "next_"),
        "outcome": pd.Categorical.from_codes(outcomes, OUTCOMES),
        "partial": episodes["first"] > 0,
    }
    return pd.DataFrame(columns).astype(DTYPES)


def prey_steps(rules: Rules, hunters: NDArray[Any], states: NDArray[Any], actions: NDArray[Any]) -> NDArray[Any]:
    """How far the prey moved just before each move, read off the change in hunter 1's offset from it.

    The figure for an episode's first move means nothing.
    """
    offsets = state_offsets(rules.size)[:, 0]
    before_prey = tables(rules).after_hunter[hunters, states, actions]
    steps = offsets.take(np.roll(before_prey, 1), axis=0, mode="clip") - offsets[states]
    return steps * (hunters != HUNTER2)[:, None]
