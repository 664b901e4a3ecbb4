"""From a transitions frame back to episodes, refusing whatever the rules could not have produced."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.columns import Columns, refuse_rows
from pursuit_mesa.data.moves import EPISODE, Moves
from pursuit_mesa.data.transitions import board_columns, dtypes, prey_steps
from pursuit_mesa.game import turn
from pursuit_mesa.game.board import ACTIONS, OUTCOMES, TIMEOUT
from pursuit_mesa.game.lookup import tables, view_table
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.states import states_of
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.limits import MAX_ROUNDS

Rows = NDArray[Any]
ROW = np.dtype(
    [
        ("label", np.int64),  # what an error calls the row
        ("episode", np.int32),
        ("turn", np.int32),  # 0 for hunter 1 in round 1, 1 for hunter 2, 2 for hunter 1 in round 2, ...
        ("next_view", np.int32),
        ("state", np.uint32),
        ("prey", np.int8, 2),
        ("action", np.uint8),
        ("outcome", np.int8),  # -1 if empty
        ("partial", np.bool_),
    ],
    align=True,
)
ROWS_AT_ONCE = 250_000


def read(rules: Rules, frames: Iterable[pd.DataFrame], may_end_midway: bool = True) -> Moves:
    """The finished episodes in consecutive pieces of a frame. A model's log may end in mid-episode."""
    gathered = bytearray()  # grows in place, where concatenating would hold every row twice
    for frame in frames:
        gathered += _read_rows(rules, frame).tobytes()
    rows = _in_order(np.frombuffer(gathered, ROW))
    begins = np.flatnonzero(np.diff(rows["episode"], prepend=-1))
    cuts = [*begins[np.diff(begins // ROWS_AT_ONCE, prepend=-1) > 0], len(rows)]
    episodes = [np.zeros(0, EPISODE)]
    for begin, end in pairwise(cuts):
        checkpoint()
        episodes.append(_Episodes(rules, rows[begin:end], may_end_midway and end == len(rows)).records())
        episodes[-1]["begin"] += begin
    return Moves(np.concatenate(episodes), rows["state"].astype(states_of(rules).dtype), rows["action"].copy())


def _read_rows(rules: Rules, frame: pd.DataFrame) -> Rows:
    """The checks that need one row at a time."""
    checkpoint()
    if (set(frame.index.names) & set(dtypes(rules.hunters))) - set(frame.columns):
        frame = frame.reset_index()
    elif not pd.api.types.is_integer_dtype(frame.index):
        frame = frame.reset_index(drop=True)
    columns = Columns(frame, [name for name in dtypes(rules.hunters) if name != "partial"])
    columns.require_rules(rules)
    rows = np.zeros(len(columns.frame), ROW)
    rows["label"] = columns.frame.index
    rows["episode"] = columns.whole_numbers("episode", 0, 2**31 - 2)
    hunters = columns.whole_numbers("hunter", 1, rules.hunters) - 1
    rounds = columns.whole_numbers("round", 1, MAX_ROUNDS)
    columns.refuse(rounds > rules.max_rounds, f"the round is past max_rounds = {rules.max_rounds}")
    rows["turn"] = turn.place_of(turn.clock_at(rounds, hunters, rules.hunters), rules.hunters)
    rows["action"] = columns.words("action", ACTIONS)
    rows["outcome"] = columns.words("outcome", OUTCOMES, optional=True)
    rows["next_view"] = columns.views(rules, "next_")
    if "partial" in columns:
        rows["partial"] = columns.words("partial", ("false", "true", "0", "1")) % 2

    board = [columns.whole_numbers(name, 0, rules.size - 1) for name in board_columns(rules.hunters)]
    states = states_of(rules).number(list(zip(board[::2], board[1::2], strict=True)))
    columns.refuse(states < 0, "two agents share a cell")
    rows["state"], rows["prey"] = states, np.stack(board[-2:], axis=1)
    seen = view_table(rules)[hunters, states]
    columns.refuse(columns.views(rules) != seen, f"the view is not what view = {rules.view} shows here")

    paid, due = columns.numbers("reward"), np.array(rules.rewards)[rows["outcome"]]
    columns.refuse(
        ~np.isclose(paid, due, rtol=1e-6, atol=0),
        lambda row: f"the reward is {paid[row]:g}, but the rules pay {due[row]:g}",
    )
    return rows


def _in_order(rows: Rows) -> Rows:
    """Whole episodes keep the order they come in; rows that were sorted some other way are sorted back."""
    begins = np.diff(rows["episode"], prepend=-1) != 0
    if pd.Index(rows["episode"][begins]).is_unique and (begins | (np.diff(rows["turn"], prepend=0) > 0)).all():
        return rows
    return rows[np.lexsort((rows["turn"], rows["episode"]))]


class _Episodes:
    """The checks that need whole episodes."""

    def __init__(self, rules: Rules, rows: Rows, may_end_midway: bool) -> None:
        self.rules, self.rows, self.game = rules, rows, tables(rules)
        self.hunters = turn.mover(turn.clock_of(rows["turn"], rules.hunters), rules.hunters)
        self.results = self.game.after[self.hunters, rows["state"], rows["action"]]
        self.is_first = np.diff(rows["episode"], prepend=-1) != 0
        self.firsts = np.flatnonzero(self.is_first)
        self.lasts = np.append(self.firsts[1:], len(rows)) - 1
        self.lengths = self.lasts + 1 - self.firsts
        self.outcomes = rows["outcome"][self.lasts]
        self._check_turns()
        self._check_boards()
        self._check_outcomes(may_end_midway)

    def records(self) -> NDArray[Any]:
        first, last = self.rows[self.firsts], self.rows[self.lasts]
        records = np.zeros(len(first), EPISODE)
        records["number"], records["begin"], records["length"] = first["episode"], self.firsts, self.lengths
        records["rounds"], records["outcome"] = (
            turn.round_of(turn.clock_of(last["turn"], self.rules.hunters), self.rules.hunters),
            self.outcomes,
        )
        records["first"], (records["prey_x"], records["prey_y"]) = first["turn"], first["prey"].T
        records["final"][self.outcomes == TIMEOUT] = self._final_states()
        return records[self.outcomes >= 0]

    def _refuse(self, wrong: NDArray[np.bool_], why: str, among: Any = slice(None)) -> None:
        rows = self.rows[among]
        refuse_rows(rows["label"], wrong, lambda row: f"in episode {rows['episode'][row]}, {why}")

    def _reachable(self, among: Any) -> NDArray[np.uint16]:
        """[row, slot]: what can follow these moves, the prey's reply included."""
        results = self.results[among]
        chances = self.game.prey_chances[self.game.prey_rows[results]]
        replies = self.game.after[-1][results[:, None], np.where(chances > 0, np.arange(5), chances.argmax(1)[:, None])]
        return np.where(self.hunters[among, None] == self.rules.hunters - 1, replies, results[:, None])

    def _check_turns(self) -> None:
        turns, later = self.rows["turn"], ~self.is_first
        gaps = np.diff(turns, prepend=0)
        self._refuse(later & (gaps == 0), "this move appears twice")
        too_late = turns > np.where(self.rows["partial"], self.rules.hunters, 0)
        self._refuse(np.where(later, gaps > 1, too_late), "a move is missing before this one")

    def _check_boards(self) -> None:
        rows = self.rows
        follows = (np.roll(self._reachable(slice(None)), 1, axis=0) == rows["state"][:, None]).any(axis=1)
        prey = np.roll(rows["prey"], 1, axis=0) + prey_steps(self.rules, self.hunters, rows["state"], rows["action"])
        follows &= (prey % self.rules.size == rows["prey"]).all(axis=1)
        self._refuse(~self.is_first & ~follows, "this board cannot follow from the move before under these rules")

    def _check_outcomes(self, may_end_midway: bool) -> None:
        rows, lasts, outcomes = self.rows, self.lasts, self.outcomes
        may_be_open = rows["partial"][lasts]
        may_be_open[-1] |= may_end_midway and self.results[-1] < self.game.states
        cut_short = (outcomes < 0) & ~may_be_open
        self._refuse(cut_short, "the moves after this one are missing; is the table truncated?", lasts)

        is_last = np.repeat(lasts, self.lengths) - np.arange(len(rows)) < self.rules.hunters
        due = np.where(is_last, np.repeat(outcomes, self.lengths), -1)
        ends = (self._reachable(lasts) == self.game.states + outcomes.astype(int)[:, None]).any(axis=1)
        times_out = rows["turn"][lasts] == self.rules.hunters * self.rules.max_rounds - 1
        possible = np.where(outcomes == TIMEOUT, times_out, ends | (outcomes < 0))
        self._refuse(~possible, "this move cannot give that outcome under these rules; is a move missing?", lasts)
        self._refuse(rows["outcome"] != due, "each hunter's last row, and no other, should hold the outcome")

        seen_next = view_table(self.rules)[self.hunters, np.roll(rows["state"], -self.rules.hunters)]
        self._refuse(~is_last & (rows["next_view"] != seen_next), "the next view is not the hunter's next view")

    def _final_states(self) -> NDArray[np.uint16]:
        """For each timeout, a last move of the prey that explains both hunters' next views."""
        timed_out = self.outcomes == TIMEOUT
        lasts, views, seen = self.lasts[timed_out], view_table(self.rules), self.rows["next_view"][:, None]
        options = self._reachable(lasts)
        fits = options < self.game.states
        for back, shown in enumerate(views[::-1]):
            fits &= (shown.take(options, mode="clip") == seen.take(lasts - back, 0, mode="clip")) | (
                self.lengths[timed_out, None] <= back
            )
        self._refuse(~fits.any(axis=1), "no last move of the prey gives these next views", lasts)
        return options[np.arange(len(lasts)), fits.argmax(axis=1)]
