"""The maze on show."""

from typing import Any

from pydantic import Field

from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.tasks import Notice, Signal, Task
from pursuit_mesa.figures.render import render
from pursuit_mesa.maze.model import MazeModel
from pursuit_mesa.maze.pictures import steps_curve
from pursuit_mesa.maze.settings import MazeSettings
from pursuit_mesa.support.limits import MAX_SEED
from pursuit_mesa.support.mesa_models import release
from pursuit_mesa.support.settings import Settings

LOG_LIMIT = 100_000  # steps


class MazeChoice(Settings):
    maze: MazeSettings = MazeSettings()
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Of the first Q-values, the random moves and a larger maze's walls."""


class MazeStage:
    def __init__(self) -> None:
        self.form, self.moved, self.drawn = Form(MazeChoice()), Signal(), Signal()
        self.notice, self.drawing = Notice(self.moved), Task(self.drawn)
        self.speed, self.halts, self.image = 3, 0, b""
        self._reset()

    def command(self, name: str, value: Any = None) -> None:
        with self.notice.catching():
            was_running = self.model.running
            match name:
                case "tick" if value:  # at top speed
                    self.model.finish_episode()
                case "round":
                    self.model.finish_episode()
                case "agent" if value:
                    self.model.move(value)
                case "tick" | "agent":
                    self.model.step()
                case "settings" if self.form.value == self._choice:
                    pass
                case "reset" | "settings":
                    self._reset()
                case "speed":
                    self.speed = int(value)
            self.model.keep_latest(LOG_LIMIT)
            self.halts += was_running and not self.model.running

    def draw(self) -> None:
        def work() -> None:
            self.image = render(steps_curve(list(self.model.lengths), self.model.maze.shortest), dpi=110)

        self.drawing.start(work)

    def _reset(self) -> None:
        self._choice = self.form.value
        self.model = MazeModel(self._choice.maze, self._choice.seed)
        release(self.model)
