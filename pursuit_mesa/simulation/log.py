"""The model's DataCollector."""

from bisect import bisect_left, bisect_right
from typing import Any

import mesa
import pandas as pd

from pursuit_mesa.game.board import Outcome
from pursuit_mesa.data.transitions import DTYPES

MODEL_REPORTERS = {
    "Step": lambda model: model.rounds_played,
    "episode": lambda model: model.episode,
    "round": lambda model: model.round if model.history else 0,
    "outcome": lambda model: model.outcome and model.outcome.value,
    "successes": lambda model: model.tally[Outcome.SUCCESS],
    "failures": lambda model: model.tally[Outcome.FAILURE],
    "timeouts": lambda model: model.tally[Outcome.TIMEOUT],
}
AGENT_REPORTERS = {
    "episode": lambda agent: agent.model.episode,
    "agent": lambda agent: agent.name,
    "x": lambda agent: agent.pos[0],
    "y": lambda agent: agent.pos[1],
    "action": lambda agent: agent.action,
    "reward": lambda agent: agent.reward,
}


class Log(mesa.DataCollector):
    """Model and agent variables at the start and after each round, and a table of `transitions`.

    Mesa files records under its count of `step()` calls, which a round made of single moves does not raise and
    a rewind cannot lower. Here they are filed under the rounds played, where Mesa's own tools look for them.
    """

    def __init__(self) -> None:
        super().__init__(MODEL_REPORTERS, AGENT_REPORTERS, tables={"transitions": list(DTYPES)})
        self._collection_steps = self.model_vars["Step"]

    def collect(self, model: Any) -> None:
        step, reporters = model.rounds_played, self.agent_reporters.values()
        for name, report in self.model_reporters.items():
            self.model_vars[name].append(report(model))
        records = [(step, agent.unique_id, *(report(agent) for report in reporters)) for agent in model.agents]
        self._agent_records[step] = records

    def add_transition(self, row: list[Any]) -> None:
        self.add_table_row("transitions", dict(zip(DTYPES, row, strict=True)))

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        return pd.DataFrame(self.model_vars).set_index("Step")

    def get_table_dataframe(self, table_name: str) -> pd.DataFrame:
        frame = super().get_table_dataframe(table_name)
        return frame.astype(DTYPES) if table_name == "transitions" else frame

    def mark_partial(self, episode: int) -> None:
        """Record that the latest episode was cut off."""
        table = self.tables["transitions"]
        begin = bisect_left(table["episode"], episode)
        table["partial"][begin:] = [True] * (len(table["partial"]) - begin)

    def forget_from(self, episode: int, step: int) -> None:
        """Forget the transitions from this episode on, and the variables from this step on."""
        transitions = bisect_left(self.tables["transitions"]["episode"], episode)
        self._forget(slice(transitions, None), slice(bisect_left(self.model_vars["Step"], step), None))

    def keep_latest(self, transitions: int) -> None:
        """Forget the oldest episodes, whole, until at most this many transitions are left."""
        episodes = self.tables["transitions"]["episode"]
        if len(episodes) > transitions:
            last = episodes[-transitions - 1]
            self._forget(slice(bisect_right(episodes, last)), slice(bisect_right(self.model_vars["episode"], last)))

    def _forget(self, transitions: slice, steps: slice) -> None:
        for step in self.model_vars["Step"][steps]:
            del self._agent_records[step]
        for table, rows in ((self.tables["transitions"], transitions), (self.model_vars, steps)):
            for column in table.values():
                del column[rows]
