"""The maze on show."""

from collections.abc import Callable, Mapping

import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field

from pursuit_mesa.dashboard.state.background import Answers, Background
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.transport import Transport
from pursuit_mesa.figures.render import render
from pursuit_mesa.simulation.maze.model import MazeModel
from pursuit_mesa.simulation.maze.pictures import steps_curve
from pursuit_mesa.simulation.maze.settings import MazeSettings
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_SEED
from pursuit_mesa.support.settings import Settings

LOG_LIMIT = 100_000  # steps
REPLAYED_STEPS = 1_000_000  # that opening a link may take
STEPS_BETWEEN_DRAWINGS = 10_000  # while training to the end


class MazeChoice(Settings):
    maze: MazeSettings = MazeSettings()
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Of the first Q-values, the random moves and a larger maze's walls."""


class MazePlayer(Transport):
    def __init__(self) -> None:
        super().__init__()
        self.form, self.training = Form(MazeChoice()), Background()
        self.curves: Answers[bytes] = Answers(lambda model, episodes: render(self.figure(), dpi=110), keep=0)
        self._begin()

    def figure(self) -> Figure:
        with self.lock:
            return steps_curve(list(self.model.lengths), self.model.maze.shortest, list(self.model.given_up))

    def locked(self, read: Callable[[MazeModel], pd.DataFrame]) -> Callable[[], pd.DataFrame]:
        """A reader of the model that training in the background cannot disturb."""

        def reader() -> pd.DataFrame:
            with self.lock:
                return read(self.model)

        return reader

    def step(self, action: str | None = None) -> None:
        self.training.cancel()
        with self.acting():
            self._step(action)

    def step_episode(self) -> None:
        self.training.cancel()
        with self.acting():
            self.advance(at_top_speed=True)

    def train_to_the_end(self) -> None:
        def work() -> None:
            while model.running:
                with self.acting():
                    checkpoint()
                    for _ in range(STEPS_BETWEEN_DRAWINGS):
                        if model.running:
                            self._move()

        model = self.model
        self.training.start(work)

    def reset(self) -> None:
        self.training.cancel()
        with self.acting():
            self._begin()

    def follow_settings(self) -> None:
        if self.form.value != self._choice:
            self.reset()

    def go_to(self, steps: int, by_hand: Mapping[int, str]) -> None:
        """Learn again from the start, for so many steps."""
        if steps > REPLAYED_STEPS:
            raise PursuitError(f"it would take too long to repeat {steps:,} steps of the maze")
        for step in range(steps):
            self._move(by_hand.get(step))

    def advance(self, at_top_speed: bool) -> bool:
        was_running = self.model.running
        if at_top_speed:
            self._move()
        else:
            self._step()
        while at_top_speed and not self.model.episode_over:
            self._move()
        return was_running and not self.model.running

    def _step(self, action: str | None = None) -> None:
        """The return to the start takes a step of its own, so that it can be seen."""
        if self.model.episode_over:
            self.model.return_to_start()
        else:
            self._move(action)

    def _move(self, action: str | None = None) -> None:
        if action is None:
            self.model.step()
        else:
            self.model.move(action)
            self.by_hand[self.steps] = action
        self.steps += 1
        if self.model.episode_over:
            self.model.keep_latest(LOG_LIMIT)

    def _begin(self) -> None:
        self._choice, self.steps, self.by_hand = self.form.value, 0, dict[int, str]()
        self.model = MazeModel(self._choice.maze, self._choice.seed)
