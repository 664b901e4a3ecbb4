"""One policy playing on a Mesa model, with a record of its moves so that they can be taken back."""

from collections import deque
from typing import NamedTuple

import pandas as pd

from pursuit_mesa.dashboard.logic.chase import Chase, is_chasing
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.games.pursuit.starts import Start
from pursuit_mesa.simulation.history import Bookmark, bookmark, restore
from pursuit_mesa.simulation.model import PursuitModel

LOG_LIMIT = 50_000  # transitions of earlier episodes
EPISODES_BACK = 20


class EarlierEpisode(NamedTuple):
    last_move: Bookmark
    ending: str


class RecordedGame:
    def __init__(self, policy: Trained, seed: int) -> None:
        table, tau = policy.table, policy.recipe.used.evaluation_tau
        table = table.copy() if isinstance(table, QTable) and tau is None else policy.policy
        self.policy, self.model = policy, PursuitModel(policy.rules, table, rng=seed, log_limit=LOG_LIMIT)
        self.seen: list[str] = []  # this episode's moves, with those that were taken back
        self._earlier: deque[EarlierEpisode] = deque(maxlen=EPISODES_BACK)
        self._chase: Chase | None = None

    @property
    def endless_chase(self) -> Chase | None:
        return self._chase if self._chase and self._chase.is_endless else None

    @property
    def previous(self) -> EarlierEpisode | None:
        """The episode before this one, unless the model was stepped past it from outside."""
        latest = self._earlier[-1] if self._earlier else None
        return latest if latest and latest.last_move.episode == self.model.episode - 1 else None

    @property
    def has_log(self) -> bool:
        return bool(self.model.episode or self.model.history)

    def note(self) -> None:
        """Call after the model has changed. A move that departs from those seen replaces them."""
        actions = [each.action for each in self.model.history]
        if actions != self.seen[: len(actions)]:
            self.seen = actions
        if not is_chasing(self.model):
            self._chase = None
        elif self._chase is None or self._chase.round > self.model.round:
            self._chase = Chase.of(self.model)

    def seek(self, moves: int) -> None:
        if moves < len(self.model.history):
            self.model.rewind(moves)
        for action in self.seen[len(self.model.history) : moves]:
            self.model.step_agent(action)
        self.note()

    def begin(self, start: Start) -> None:
        model = self.model
        ending = EarlierEpisode(bookmark(model), f"{model.outcome or 'cut off'} in round {model.round:,}")
        model.new_episode(start)
        if ending.last_move.actions:
            self._earlier.append(ending)
        self.seen, self._chase = [], None

    def reopen_previous(self) -> None:
        """Go back to the last move of the episode before."""
        if self.previous:
            restore(self.model, self._earlier.pop().last_move)
            self.seen = []
            self.note()

    def transitions(self) -> pd.DataFrame:
        """The log as it stands, with the episode under way marked `partial`."""
        frame = self.model.datacollector.get_table_dataframe("transitions")
        frame["partial"] |= (frame["episode"] == self.model.episode) & (self.model.outcome is None)
        return frame
