"""The checks that need whole episodes: whatever the rules could not have produced is refused."""

from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.columns import refuse_rows
from pursuit_mesa.data.moves import EPISODE, Moves
from pursuit_mesa.data.prey_path import prey_path
from pursuit_mesa.data.transitions import at_next_move, last_moves, turns, views_seen
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import ACTIONS, TIMEOUT
from pursuit_mesa.games.pursuit.lookup import Tables, tables, view_table
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.compiled import compiled

ROWS_AT_ONCE = 250_000
EPISODES_PER_SEED = 2**31
REPEATED_NUMBERS = (
    "the first move appears twice, so episode numbers repeat; if batches were put together, give each its own "
    "episode numbers or its own seed, or load them one by one and add them with +"
)


class Rows(NamedTuple):
    """What is kept of a frame's rows."""

    label: pd.Index  # what an error calls the row
    episode: NDArray[np.int64]  # its number, plus `EPISODES_PER_SEED` for each seed met before its own
    place: NDArray[np.int32]  # see `turn.py`
    hunter: NDArray[np.int8]
    state: NDArray[Any]
    prey_x: NDArray[np.int8]
    prey_y: NDArray[np.int8]
    action: NDArray[np.uint8]
    next_view: NDArray[np.int32]
    outcome: NDArray[np.int8]  # -1 if empty
    partial: NDArray[np.bool_]

    @classmethod
    def joined(cls, pieces: list[Self]) -> Self:
        labels, *arrays = zip(*pieces, strict=True)
        return cls._make([labels[0].append(list(labels[1:])), *map(np.concatenate, arrays)])

    def at(self, which: Any) -> "Rows":
        return Rows._make(each[which] for each in self)

    @property
    def begins(self) -> NDArray[np.bool_]:
        """Whether a row is of another episode than the one before."""
        begins = np.ones(len(self.episode), bool)
        begins[1:] = self.episode[1:] != self.episode[:-1]
        return begins


def checked_moves(rules: Rules, rows: Rows, may_end_midway: bool) -> Moves:
    """The finished episodes in rows that are in order."""
    firsts, count = np.flatnonzero(rows.begins), len(rows.label)
    cuts = [*firsts[np.diff(firsts // ROWS_AT_ONCE, prepend=-1) > 0], count]
    episodes = [np.zeros(0, EPISODE)]
    for begin, end in pairwise(cuts):
        checkpoint()
        episodes.append(_Episodes(rules, rows.at(slice(begin, end)), may_end_midway and end == count).records())
        episodes[-1]["begin"] += begin
    return Moves(np.concatenate(episodes), rows.state, rows.action)


class _Episodes:
    def __init__(self, rules: Rules, rows: Rows, may_end_midway: bool) -> None:
        self.rules, self.rows, self.game, self.begins = rules, rows, tables(rules), rows.begins
        self.firsts = np.flatnonzero(self.begins)
        self.lengths = np.diff(self.firsts, append=len(self.begins))
        self.lasts = self.firsts + self.lengths - 1
        self.first, self.last = rows.at(self.firsts), rows.at(self.lasts)
        self.starts = np.array([self.first.prey_x, self.first.prey_y])
        self.endings = _successors(self.game, self.last.hunter, self.last.state, self.last.action)
        self._check_turns()
        self._check_boards()
        self._check_endings(may_end_midway)
        self._check_last_moves()

    def records(self) -> NDArray[Any]:
        records, outcomes = np.zeros(len(self.firsts), EPISODE), self.last.outcome
        records["number"], records["outcome"] = self.first.episode % EPISODES_PER_SEED, outcomes
        records["begin"], records["length"] = self.firsts, self.lengths
        records["first"], records["rounds"] = self.first.place, turns(self.rules)[0][self.last.place]
        records["prey_x"], records["prey_y"] = self.starts
        records["final"] = self._final_states()
        return records[outcomes >= 0]

    def _refuse(self, rows: Rows, wrong: NDArray[np.bool_], why: str) -> None:
        refuse_rows(rows.label, wrong, lambda row: f"in episode {rows.episode[row] % EPISODES_PER_SEED}, {why}")

    def _check_turns(self) -> None:
        gaps = self.rows.place - np.roll(self.rows.place, 1)
        gaps[self.firsts] = 1
        self._refuse(self.rows, (gaps == 0) & np.roll(self.begins, 1), REPEATED_NUMBERS)
        self._refuse(self.rows, gaps == 0, "this move appears twice")
        second_round = turn.place_of(turn.clock_at(2, 0, self.rules.hunters), self.rules.hunters)
        gaps[self.firsts] += self.first.place > np.where(self.first.partial, second_round, 0)
        self._refuse(self.rows, gaps > 1, "a move is missing before this one")

    def _check_boards(self) -> None:
        rows, why = self.rows, "this board cannot follow from the move before under these rules"
        self._refuse(rows, ~(self.begins | _follows(self.game, rows.hunter, rows.state, rows.action)), why)
        x, y = prey_path(self.rules, self.starts, self.lengths, rows.hunter, rows.state, rows.action)
        self._refuse(rows, (x != rows.prey_x) | (y != rows.prey_y), why)

    def _check_endings(self, may_end_midway: bool) -> None:
        last, live = self.last, self.game.states
        may_be_open = last.partial.copy()
        may_be_open[-1] |= may_end_midway and self.game.after[last.hunter[-1], last.state[-1], last.action[-1]] < live
        cut_short = (last.outcome < 0) & ~may_be_open
        self._refuse(last, cut_short, "the moves after this one are missing; is the table truncated?")

        ends = (self.endings == live + last.outcome.astype(int)[:, None]).any(axis=1)
        times_out = last.place == len(turns(self.rules)[0]) - 1
        possible = np.where(last.outcome == TIMEOUT, times_out, ends | (last.outcome < 0))
        self._refuse(last, ~possible, "this move cannot give that outcome under these rules; is a move missing?")

    def _check_last_moves(self) -> None:
        rows, (ended, lasts) = self.rows, last_moves(self.rules, self.firsts, self.lengths)
        due = np.full_like(rows.outcome, -1)
        due[lasts] = self.last.outcome[ended]
        self._refuse(rows, rows.outcome != due, "each hunter's last row, and no other, should hold the outcome")
        differs = rows.next_view != at_next_move(self.rules, views_seen(self.rules, rows.hunter, rows.state))
        differs[lasts] = False
        self._refuse(rows, differs, "the next view is not the hunter's next view")

    def _final_states(self) -> NDArray[Any]:
        """For each timeout, a last move of the prey that explains all hunters' next views."""
        ended, lasts = last_moves(self.rules, self.firsts, self.lengths)
        fits, timed_out = self.endings < self.game.states, self.last.outcome == TIMEOUT
        options = self.endings * fits
        shown = view_table(self.rules)[self.rows.hunter[lasts, None], options[ended]]
        np.logical_and.at(fits, ended, shown == self.rows.next_view[lasts, None])
        self._refuse(self.last, timed_out & ~fits.any(axis=1), "no last move of the prey gives these next views")
        return options[np.arange(len(options)), fits.argmax(axis=1)] * timed_out


def _successors(game: Tables, hunters: NDArray[Any], states: NDArray[Any], actions: NDArray[Any]) -> NDArray[Any]:
    """[row, option]: what can follow these moves, with the prey's reply if it is next. Options may repeat."""
    reached = game.after[hunters, states, actions][:, None]
    chances = game.prey_chances[game.prey_rows[reached[:, 0]]]
    replies = np.where(chances > 0, np.arange(len(ACTIONS)), chances.argmax(axis=1)[:, None])
    prey = len(game.after) - 1
    return np.where(turn.mover(hunters[:, None] + 1, prey) == prey, game.after[prey, reached, replies], reached)


@compiled
def _follows(game: Tables, hunters: NDArray[Any], states: NDArray[Any], actions: NDArray[Any]) -> NDArray[np.bool_]:
    """Whether each state is among the `_successors` of the row before, without listing them."""
    follows, prey = np.zeros(len(states), np.bool_), len(game.after) - 1
    for row in range(1, len(states)):
        reached = game.after[hunters[row - 1], states[row - 1], actions[row - 1]]
        if hunters[row]:
            follows[row] = reached == states[row]
        else:
            for reply in range(len(ACTIONS)):
                is_possible = game.prey_chances[game.prey_rows[reached], reply] > 0
                follows[row] |= is_possible & (game.after[prey, reached, reply] == states[row])
    return follows
