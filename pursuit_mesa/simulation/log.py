"""The model's DataCollector."""

from bisect import bisect_left
from typing import Any

import mesa
import pandas as pd

from pursuit_mesa.game.board import Outcome
from pursuit_mesa.game.transitions import DTYPES

MODEL_REPORTERS = {
    "Step": lambda model: model.rounds_played,
    "episode": lambda model: model.episode,
    "round": lambda model: model.round,
    "outcome": lambda model: None if model.outcome is None else model.outcome.label,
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
    """Model and agent variables after each round, and a table of `transitions`.

    Mesa files agent records under its count of `step()` calls, which a round made of single moves does not
    raise and a rewind cannot lower. So they are kept in a table here, under the number of rounds played.
    """

    def __init__(self) -> None:
        tables = {"transitions": list(DTYPES), "agents": ["Step", "AgentID", *AGENT_REPORTERS]}
        super().__init__(MODEL_REPORTERS, AGENT_REPORTERS, tables=tables)

    def collect(self, model: Any) -> None:
        for name, report in self.model_reporters.items():
            self.model_vars[name].append(report(model))
        for agent in model.agents:
            reports = {name: report(agent) for name, report in self.agent_reporters.items()}
            self.add_table_row("agents", {"Step": model.rounds_played, "AgentID": agent.unique_id, **reports})

    def add_transition(self, row: list[Any]) -> None:
        self.add_table_row("transitions", dict(zip(DTYPES, row, strict=True)))

    def get_model_vars_dataframe(self) -> pd.DataFrame:
        return pd.DataFrame(self.model_vars).set_index("Step")

    def get_agent_vars_dataframe(self) -> pd.DataFrame:
        return self.get_table_dataframe("agents").set_index(["Step", "AgentID"])

    def get_table_dataframe(self, table_name: str) -> pd.DataFrame:
        frame = super().get_table_dataframe(table_name)
        return frame.astype(DTYPES) if table_name == "transitions" else frame

    def mark_partial(self, episode: int) -> None:
        """Record that the latest episode was cut off."""
        table = self.tables["transitions"]
        begin = bisect_left(table["episode"], episode)
        table["partial"][begin:] = [True] * (len(table["partial"]) - begin)

    def forget_from(self, episode: int) -> None:
        self._forget(episode, earlier=False)

    def keep_latest(self, transitions: int) -> None:
        """Forget the oldest episodes, whole, until at most this many transitions are left."""
        episodes = self.tables["transitions"]["episode"]
        if len(episodes) > transitions:
            self._forget(episodes[-transitions - 1] + 1, earlier=True)

    def _forget(self, episode: int, earlier: bool) -> None:
        for table in (self.model_vars, self.tables["transitions"], self.tables["agents"]):
            cut = bisect_left(table["episode"], episode)
            for column in table.values():
                del column[slice(cut) if earlier else slice(cut, None)]
