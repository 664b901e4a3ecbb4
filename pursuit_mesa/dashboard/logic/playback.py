"""Games played side by side from one seed."""

from collections.abc import Sequence

from pursuit_mesa.dashboard.logic.game import RecordedGame
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.games.pursuit.board import Board, Cell
from pursuit_mesa.games.pursuit.starts import Start, start_board
from pursuit_mesa.support.errors import PursuitError

UNSEEN_ROUNDS = 5000  # that skipping an episode plays out before it cuts the episode off


class Playback:
    """The games play the same episode: one that has ended waits for the other, unless `alone` is asked for,
    which goes by the first game only. Moves by hand are the first game's; a board set up is everyone's."""

    def __init__(self, policies: Sequence[Trained], seed: int) -> None:
        self.policies, self.seed = list(policies), seed
        self.games = [RecordedGame(policy, seed) for policy in policies]
        self.model = self.games[0].model
        self.opening = self.model.board
        self._set_up: tuple[int, Board] | None = None  # in which episode

    @property
    def board(self) -> Board:
        """The first game's board; once its episode is over, the board before the last move."""
        return self.model.history[-1].board if self.model.outcome else self.model.board

    @property
    def chosen_start(self) -> Board | None:
        """The board that this episode began on, if it was set up by hand."""
        return self.model.first_board if self._set_up == (self.model.episode, self.model.first_board) else None

    def position(self, alone: bool = False) -> int:
        return max(len(game.model.history) for game in self._in_sight(alone))

    def length(self, alone: bool = False) -> int:
        return max(len(game.seen) for game in self._in_sight(alone))

    def playing(self, alone: bool = False) -> list[RecordedGame]:
        return [game for game in self._in_sight(alone) if game.model.outcome is None]

    def is_stuck(self, alone: bool = False) -> bool:
        """Whether all that is left to see of this episode is the endless chase."""
        return bool(self.playing(alone)) and all(game.endless_chase for game in self.playing(alone))

    def step(self, whole_round: bool = False, action: str | None = None, alone: bool = False) -> None:
        if not self.playing(alone or action is not None):
            self.next_episode()
        for game in self.playing():
            if whole_round:
                game.model.step()
            else:
                game.model.step_agent(action if game.model is self.model else None)
            game.note()

    def seek(self, moves: int) -> None:
        """Go to when the episode was this many moves old, backward or forward again."""
        moves = max(0, min(moves, self.length()))
        for game in self.games:
            game.seek(moves)
            while game.model.outcome is None and len(game.model.history) < moves:
                game.model.step_agent()
                game.note()

    def back(self, alone: bool = False) -> None:
        """Take a move back. From the start of an episode, return to the end of the one before."""
        if position := self.position(alone):
            self.seek(position - 1)
        else:
            for game in self.games:
                game.reopen_previous()

    def next_episode(self) -> None:
        """The rest of this one is played unseen, so that the tally and the log stay true."""
        for game in self.games:
            for _ in range(UNSEEN_ROUNDS):
                if game.model.outcome is not None:
                    break
                game.model.step()
            game.begin(None)

    def set_up(self, start: Start, side: int = 0) -> None:
        """Begin a new episode on this board, if that game's rules allow it. Another may fall back to its start."""
        board = start_board(self.games[side].model.rules, start)
        for game in self.games:
            try:
                game.begin(start)
            except PursuitError:
                game.begin(None)
        self._set_up = self.model.episode, board

    def place(self, agent: int, cell: Cell, side: int = 0) -> None:
        model = self.games[side].model
        board = model.board.with_turn(0) if model.outcome else model.board
        self.set_up(board.placed(agent, cell), side)

    def _in_sight(self, alone: bool) -> list[RecordedGame]:
        return self.games[:1] if alone else self.games
