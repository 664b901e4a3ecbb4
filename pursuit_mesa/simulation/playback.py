"""Models played side by side from one seed, with stepping back and forth through the episode."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.game.board import HUNTER1, Cell
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable, as_policy
from pursuit_mesa.game.rules import Start, start_board
from pursuit_mesa.simulation.chase import in_endless_chase
from pursuit_mesa.simulation.model import PursuitModel
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.mesa_models import release

LOG_LIMIT = 50_000  # transitions of earlier episodes
UNSEEN_ROUNDS = 5000  # that skipping an episode plays out before it cuts the episode off


class Chase(NamedTuple):
    round: int  # in which it was recognised
    timeout: float  # the exact chance of that, from there


class Lane:
    """One model, and the moves of its episode as far as they have been seen."""

    def __init__(self, table: QTable | Policy, seed: int) -> None:
        own = table.copy() if isinstance(table, QTable) else table
        self.model = PursuitModel(table.rules, own, rng=seed, log_limit=LOG_LIMIT)
        release(self.model)
        self.seen: list[str] = []
        self.chase: Chase | None = None

    def note(self) -> None:
        """Call after the model has changed. A move that departs from those seen replaces them."""
        model, actions = self.model, [each.action for each in self.model.history]
        if actions != self.seen[: len(actions)]:
            self.seen = actions
        if not in_endless_chase(model):
            self.chase = None
        elif self.chase is None:
            rest = model.rules.replace(max_rounds=model.rules.max_rounds - model.round + 1)
            self.chase = Chase(model.round, evaluate(rest, as_policy(model.policy), model.board).timeout)

    def seek(self, moves: int) -> None:
        if moves < len(self.model.history):
            self.model.rewind(moves)
        for action in self.seen[len(self.model.history) : moves]:
            self.model.step_agent(action)
        self.note()

    def begin(self, start: Start) -> None:
        self.model.new_episode(start)
        self.seen, self.chase = [], None

    def transitions(self) -> pd.DataFrame:
        """The log as it stands, with the episode under way marked `partial`."""
        frame = self.model.datacollector.get_table_dataframe("transitions")
        frame["partial"] |= (frame["episode"] == self.model.episode) & (self.model.outcome is None)
        return frame


class Playback:
    """The lanes play the same episode: one that has ended waits for the other, unless `alone` is asked for,
    which goes by the first lane only. Moves by hand are the first lane's; a board set up is everyone's."""

    def __init__(self, tables: Sequence[QTable | Policy], seed: int) -> None:
        self.lanes = [Lane(table, seed) for table in tables]
        self.model = self.lanes[0].model

    def position(self, alone: bool = False) -> int:
        return max(len(lane.model.history) for lane in self._in_sight(alone))

    def length(self, alone: bool = False) -> int:
        return max(len(lane.seen) for lane in self._in_sight(alone))

    def playing(self, alone: bool = False) -> list[Lane]:
        return [lane for lane in self._in_sight(alone) if lane.model.outcome is None]

    def is_stuck(self, alone: bool = False) -> bool:
        """Whether all that is left to see of this episode is the endless chase."""
        return bool(self.playing(alone)) and all(lane.chase for lane in self.playing(alone))

    def step(self, whole_round: bool = False, action: str | None = None, alone: bool = False) -> None:
        if not self.playing(alone or action is not None):
            self.next_episode()
        for lane in self.playing():
            if whole_round:
                lane.model.step()
            else:
                lane.model.step_agent(action if lane.model is self.model else None)
            lane.note()

    def seek(self, moves: int) -> None:
        """Go to when the episode was this many moves old, backward or forward again."""
        moves = max(0, min(moves, self.length()))
        for lane in self.lanes:
            lane.seek(moves)
            while lane.model.outcome is None and len(lane.model.history) < moves:
                lane.model.step_agent()
                lane.note()

    def next_episode(self) -> None:
        """The rest of this one is played unseen, so that the tally and the log stay true."""
        for lane in self.lanes:
            for _ in range(UNSEEN_ROUNDS):
                if lane.model.outcome is not None:
                    break
                lane.model.step()
            lane.begin(None)

    def set_up(self, start: Start, lane: int = 0) -> None:
        """Begin a new episode on this board, if that lane's rules allow it. Another's may fall back to its start."""
        start_board(self.lanes[lane].model.rules, start)
        for each in self.lanes:
            try:
                each.begin(start)
            except PursuitError:
                each.begin(None)

    def place(self, agent: int, cell: Cell, lane: int = 0) -> None:
        model = self.lanes[lane].model
        board = model.board._replace(turn=HUNTER1) if model.outcome else model.board
        self.set_up(board.placed(agent, cell), lane)

    def _in_sight(self, alone: bool) -> list[Lane]:
        return self.lanes[:1] if alone else self.lanes
