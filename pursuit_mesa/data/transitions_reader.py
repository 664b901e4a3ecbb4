"""From a transitions frame back to episodes, with the checks that need one row at a time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pursuit_mesa.data.columns import Columns
from pursuit_mesa.data.episode_checks import EPISODES_PER_SEED, Rows, checked_moves
from pursuit_mesa.data.moves import Moves
from pursuit_mesa.data.seed_column import Seeds
from pursuit_mesa.data.stamps import require_rules
from pursuit_mesa.data.transitions import board_columns, dtypes, views_seen
from pursuit_mesa.data.view_columns import read_views
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import ACTIONS, OUTCOMES
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.states import states_of
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.limits import MAX_ROUNDS

REWARD_TOLERANCE = 1e-6  # relative: room for float32


def read(rules: Rules, frames: Iterable[pd.DataFrame], may_end_midway: bool = True) -> tuple[Moves, int | None]:
    """The finished episodes in consecutive pieces of a frame, and their seed. A model's log may end in mid-episode."""
    seeds = Seeds()
    rows = Rows.joined([_read_rows(rules, _columns(rules, frame), seeds) for frame in frames])
    return checked_moves(rules, _in_order(rows), may_end_midway), seeds.shared


def _columns(rules: Rules, frame: pd.DataFrame) -> Columns:
    checkpoint()
    names = dtypes(rules.hunters)
    if (set(frame.index.names) & set(names)) - set(frame.columns):
        frame = frame.reset_index()
    elif not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(drop=True)
    require_rules(columns := Columns(frame), rules)
    columns.require(name for name in names if name != "partial")
    return columns


def _read_rows(rules: Rules, columns: Columns, seeds: Seeds) -> Rows:
    episodes = columns.whole_numbers("episode", 0, EPISODES_PER_SEED - 2) + seeds.read(columns) * EPISODES_PER_SEED
    views, next_views = read_views(rules, columns), read_views(rules, columns, "next_")
    hunters = columns.whole_numbers("hunter", 1, rules.hunters) - 1
    rounds = columns.whole_numbers("round", 1, MAX_ROUNDS)
    columns.refuse(rounds > rules.max_rounds, f"the round is past max_rounds = {rules.max_rounds}")
    places = turn.place_of(turn.clock_at(rounds, hunters, rules.hunters), rules.hunters)
    actions, outcomes = columns.words("action", ACTIONS), columns.words("outcome", OUTCOMES, optional=True)
    partial = np.zeros(len(places), bool)
    if "partial" in columns:
        partial = columns.words("partial", ("false", "0", "0.0", "true", "1", "1.0")) > 2

    board = [columns.whole_numbers(name, 0, rules.size - 1) for name in board_columns(rules.hunters)]
    states = states_of(rules).number(list(zip(board[::2], board[1::2], strict=True)))
    columns.refuse(states < 0, "two agents share a cell")
    seen = views_seen(rules, hunters, states)
    columns.refuse(views != seen, f"the view is not what view = {rules.view} shows here")

    paid, due = columns.numbers("reward"), np.take(rules.rewards, outcomes)
    if (wrong := paid != due).any():
        wrong &= ~np.isclose(paid, due, rtol=REWARD_TOLERANCE, atol=0)
    columns.refuse(wrong, lambda row: f"the reward is {paid[row]:g}, but the rules pay {due[row]:g}")
    return Rows(
        label=columns.frame.index,
        episode=episodes,
        place=places,
        hunter=hunters,
        state=states.astype(states_of(rules).dtype),
        prey_x=board[-2],
        prey_y=board[-1],
        action=actions.astype(np.uint8),
        next_view=next_views,
        outcome=outcomes,
        partial=partial,
    )


def _in_order(rows: Rows) -> Rows:
    """Whole episodes keep the order they come in; rows that were sorted some other way are sorted back."""
    begins = rows.begins
    if pd.Index(rows.episode[begins]).is_unique and (begins[1:] | (rows.place[1:] > rows.place[:-1])).all():
        return rows
    return rows.at(np.lexsort((rows.place, rows.episode)))
