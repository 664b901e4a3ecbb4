"""One policy playing on a Mesa model, with a record of its moves so that they can be taken back."""

from collections import Counter, deque
from typing import NamedTuple

import pandas as pd

from pursuit_mesa.dashboard.logic.chase import Chase, is_chasing
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.game.board import Board, Outcome
from pursuit_mesa.game.qtable import QTable
from pursuit_mesa.game.rules import Start
from pursuit_mesa.simulation.model import PursuitModel
from pursuit_mesa.support.mesa_models import release

LOG_LIMIT = 50_000  # transitions of earlier episodes
EPISODES_BACK = 20


class Episode(NamedTuple):
    """All that it takes to play an episode again."""

    number: int
    start: Board
    actions: list[str]
    rounds_before: int
    tally_before: Counter[Outcome]
    ending: str

    @classmethod
    def of(cls, model: PursuitModel) -> "Episode":
        ended = [model.outcome] if model.outcome else []
        return cls(
            model.episode,
            model.first_board,
            [each.action for each in model.history],
            model.rounds_played - (model.round - 1) - len(ended),
            model.tally - Counter(ended),
            f"{model.outcome or 'cut off'} in round {model.round:,}",
        )


class RecordedGame:
    def __init__(self, policy: Trained, seed: int) -> None:
        table = policy.table.copy() if isinstance(policy.table, QTable) else policy.table
        self.policy, self.model = policy, PursuitModel(policy.rules, table, rng=seed, log_limit=LOG_LIMIT)
        release(self.model)
        self.seen: list[str] = []  # this episode's moves, with those that were taken back
        self._earlier: deque[Episode] = deque(maxlen=EPISODES_BACK)
        self._chase: Chase | None = None

    @property
    def endless_chase(self) -> Chase | None:
        return self._chase if self._chase and self._chase.is_endless else None

    @property
    def previous(self) -> Episode | None:
        """The episode before this one, unless the model was stepped past it from outside."""
        return self._earlier[-1] if self._earlier and self._earlier[-1].number == self.model.episode - 1 else None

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
            self._return_to_start_of(Episode.of(self.model))
        for action in self.seen[len(self.model.history) : moves]:
            self.model.step_agent(action)
        self.note()

    def begin(self, start: Start) -> None:
        ending = Episode.of(self.model)
        self.model.new_episode(start)
        if ending.actions:
            self._earlier.append(ending)
        self.seen, self._chase = [], None

    def reopen_previous(self) -> None:
        """Go back to the last move of the episode before."""
        if self.previous:
            self._return_to_start_of(episode := self._earlier.pop())
            self.seen = episode.actions
            self.seek(len(self.seen))

    def transitions(self) -> pd.DataFrame:
        """The log as it stands, with the episode under way marked `partial`."""
        frame = self.model.datacollector.get_table_dataframe("transitions")
        frame["partial"] |= (frame["episode"] == self.model.episode) & (self.model.outcome is None)
        return frame

    def _return_to_start_of(self, episode: Episode) -> None:
        model = self.model
        model.datacollector.forget_from(episode.number, episode.rounds_before + 1)
        model.episode, model.rounds_played, model.history = episode.number, episode.rounds_before, []
        model.tally = episode.tally_before.copy()
        model.new_episode(episode.start)
