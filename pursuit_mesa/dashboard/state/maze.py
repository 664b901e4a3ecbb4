"""The maze on show."""

from typing import Any

import solara
from matplotlib.figure import Figure
from pydantic import Field

from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.figures.render import render
from pursuit_mesa.simulation.maze.model import MazeModel
from pursuit_mesa.simulation.maze.pictures import steps_curve
from pursuit_mesa.simulation.maze.settings import MazeSettings
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_SEED
from pursuit_mesa.support.mesa_models import release
from pursuit_mesa.support.settings import Settings

LOG_LIMIT = 100_000  # steps


class MazeChoice(Settings):
    maze: MazeSettings = MazeSettings()
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Of the first Q-values, the random moves and a larger maze's walls."""


class MazePlayer:
    def __init__(self) -> None:
        self.form, self.moved = Form(MazeChoice()), Signal()
        self.alert, self.curve = solara.reactive(""), solara.reactive(b"")
        self.drawing = Background(self.alert.set)
        self.speed, self.halts = 3, 0
        self._reset()

    def command(self, name: str, value: Any = None) -> None:
        was_running = self.model.running
        try:
            self._obey(name, value)
            self.alert.set("")
        except PursuitError as error:
            self.alert.set(str(error))
        self.model.keep_latest(LOG_LIMIT)
        self.halts += was_running and not self.model.running
        self.moved.fire()

    def figure(self) -> Figure:
        model = self.model
        lengths = list(model.lengths)  # which Play may be adding to
        return steps_curve(lengths, model.maze.shortest, [each for each in model.given_up if each < len(lengths)])

    def draw(self) -> None:
        self.drawing.start(lambda: self.curve.set(render(self.figure(), dpi=110)))

    def _obey(self, name: str, value: Any) -> None:
        match name:
            case "tick" if value:  # at top speed
                self.model.finish_episode()
            case "round":
                self.model.finish_episode()
            case "tick" | "agent" if self.model.episode_over:
                self.model.return_to_start()
            case "agent" if value:
                self.model.move(value)
            case "tick" | "agent":
                self.model.step()
            case "settings" if self.form.value != self._choice:
                self._reset()
            case "reset":
                self._reset()
            case "speed":
                self.speed = int(value)

    def _reset(self) -> None:
        self._choice = self.form.value
        self.model = MazeModel(self._choice.maze, self._choice.seed)
        release(self.model)
