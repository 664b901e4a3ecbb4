"""The model's DataCollector."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import mesa
import pandas as pd

from pursuit_mesa.data.transitions import dtypes
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.views import View
from pursuit_mesa.simulation import reporters
from pursuit_mesa.simulation.history import Move
from pursuit_mesa.simulation.reporters import AGENT_COLUMNS, MODEL_COLUMNS, Reporters
from pursuit_mesa.support.limits import whole_number
from pursuit_mesa.support.mesa_models import clocks_at, is_at

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel


class Log(mesa.DataCollector):
    """Model and agent variables at the start and after each round, and a table of `transitions`.

    Of earlier episodes it keeps the latest, whole, that have at most `limit` transitions.
    """

    def __init__(
        self, rules: Rules, of_model: Reporters | None, of_agents: Reporters | None, limit: int | None
    ) -> None:
        self.dtypes, self.hunters = dtypes(rules.hunters), rules.hunters
        tables = {"transitions": list(self.dtypes)}
        of_model = reporters.require_new("model_reporters", of_model, MODEL_COLUMNS)
        super().__init__(of_model, reporters.of_agents(of_agents), tables=tables)
        self.model_vars: dict[str, list[Any]] = {name: [] for name in (*MODEL_COLUMNS, *of_model)}
        self.limit = None if limit is None else whole_number("log_limit", limit, 0, 10**12)
        self.opened_at = 0  # the rounds played before this episode

    def collect(self, model: "PursuitModel") -> None:
        """Files under the rounds played. Mesa counts calls of `step`, which single moves and rewinding bypass.

        A round has one row. Collecting again replaces it, unless play has moved on from that moment.
        """
        if (steps := self.model_vars["Step"]) and steps[-1] == model.rounds_played:
            has_moved = model.history and model.outcome is None and model.scheduler.turn > 0
            if has_moved or self.model_vars["episode"][-1] != model.episode:
                return
            self._forget(slice(0), slice(-1, None))
        if is_at(model, model.rounds_played):
            super().collect(model)
        else:
            with clocks_at(model, model.rounds_played):
                super().collect(model)
        _append(self.model_vars, reporters.model_row(model))

    def _record_agents(self, model: "PursuitModel") -> Iterable[tuple[Any, ...]]:
        """Mesa's records, made a row at a time unless reporters or agents were added."""
        players = model.scheduler.agents
        if len(self.agent_reporters) > len(AGENT_COLUMNS) or len(model.agents) > len(players):
            return super()._record_agents(model)
        return [(model.rounds_played, each.unique_id, *reporters.agent_row(each)) for each in players]

    def add_transition(
        self, model: "PursuitModel", clock: int, move: Move, view: View, reward: float, next_view: View | None
    ) -> None:
        board, action = move
        row = (
            model.episode,
            turn.round_of(clock, self.hunters),
            board.turn + 1,
            *sum(board.cells, ()),
            *view.columns,
            action,
            reward,
            *(next_view.columns if next_view else [None] * len(view.columns)),
            model.outcome and model.outcome.value,
            self.began_in_mid_round,
        )
        _append(self.tables["transitions"], row)

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        return pd.DataFrame(self.model_vars).set_index("Step")

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        frame = super().get_agent_vars_dataframe()
        return frame.set_axis(frame.index.set_levels(frame.index.levels[0].astype("int64"), level=0))  # not `time`

    def get_table_dataframe(self, table_name: str) -> pd.DataFrame:
        frame = super().get_table_dataframe(table_name)
        return frame.astype(self.dtypes) if table_name == "transitions" else frame

    def open_episode(self, model: "PursuitModel") -> None:
        """Forgets an earlier try at this episode. Step 0 is the board that the first round begins on."""
        self.opened_at, self.began_in_mid_round = model.rounds_played, model.first_board.turn > 0
        transitions = bisect_left(self.tables["transitions"]["episode"], model.episode)
        steps = bisect_right(self.model_vars["Step"], self.opened_at) if self.opened_at else 0
        self._forget(slice(transitions, None), slice(steps, None))
        if not self.opened_at:
            self.collect(model)

    def close_episode(self, model: "PursuitModel") -> None:
        """Marks an episode that was cut off, and keeps to the limit."""
        episodes, partial = (self.tables["transitions"][name] for name in ("episode", "partial"))
        if model.outcome is None:
            begin = bisect_left(episodes, model.episode)
            partial[begin:] = [True] * (len(partial) - begin)
        if self.limit is not None and len(episodes) > self.limit:
            last = episodes[-self.limit - 1]
            self._forget(slice(bisect_right(episodes, last)), slice(bisect_right(self.model_vars["episode"], last)))

    def _forget(self, transitions: slice, steps: slice) -> None:
        """Mesa has no public way to drop records."""
        for step in self.model_vars["Step"][steps]:
            del self._agent_records[step]
        for column in (*self.model_vars.values(), getattr(self, "_collection_steps", [])):
            del column[steps]
        for column in self.tables["transitions"].values():
            del column[transitions]


def _append(table: dict[str, list[Any]], row: tuple[Any, ...]) -> None:
    """To the first so many columns, in a fraction of the time of `add_table_row`."""
    list(map(list.append, table.values(), row))
