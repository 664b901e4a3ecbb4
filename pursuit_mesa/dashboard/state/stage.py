"""The boards on show, which the Watch and Inspect pages share."""

from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import Field

from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.shelf import Shelf, open_upload
from pursuit_mesa.dashboard.state.tasks import Notice, Signal, Task
from pursuit_mesa.experiments.recipes import Recipe, Trained, trained
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.files.saved import Saved
from pursuit_mesa.game.board import Board, Cell
from pursuit_mesa.game.rules import Start
from pursuit_mesa.simulation.playback import Playback
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES, MAX_SEED
from pursuit_mesa.support.settings import Settings

FIRST_POLICY, NO_POLICY = "PN", "none"


class Watching(Settings):
    episodes: int = Field(10_000, ge=1, le=MAX_EPISODES)
    """How many episodes the policies learn from."""
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Of the episodes played here. Training uses the seed on the Experiment page."""


class Scene(NamedTuple):
    """Replaced as a whole, so that a board is never shown under another policy's name."""

    policies: list[Trained]
    playback: Playback

    @classmethod
    def of(cls, recipes: list[Recipe], seed: int) -> "Scene":
        policies = [trained(each) for each in recipes]
        return cls(policies, Playback([each.table for each in policies], seed))


class Stage:
    def __init__(self, settings: Form[Experiment]) -> None:
        self.settings, self.watching, self.shelf = settings, Form(Watching()), Shelf()
        self.moved, self.chosen = Signal(), Signal()
        self.notice, self.training, self.loading = Notice(self.moved), Task(self.moved), Task(self.moved)
        self.choices = [FIRST_POLICY, NO_POLICY]
        self.viewer, self.speed, self.halts = "hunter 1", 3, 0
        self.picked: tuple[int, int] | None = None  # a lane, and the agent picked up in it
        self._wanted = self._recipes(), self.watching.value.seed
        self.scene = Scene.of(*self._wanted)

    @property
    def board(self) -> Board | None:
        """The first board, unless its episode is over."""
        model = self.scene.playback.model
        return None if model.outcome else model.board

    def choose(self, side: int, name: str, start: Start = None) -> None:
        self.choices[side], self.loading.error = name, ""
        self.refresh(start)

    def refresh(self, start: Start = None) -> None:
        """Catch up with the choices and settings, training in the background. The old boards play meanwhile.

        New boards begin at `start`; if nothing has changed, the boards stay as they are.
        """
        wanted = self._recipes(), self.watching.value.seed

        def work() -> None:
            scene = Scene.of(*wanted)
            with suppress(PursuitError):  # the new rules may have no such board
                scene.playback.set_up(start)
            checkpoint()
            self.scene, self.picked = scene, None

        if wanted == ([each.recipe for each in self.scene.policies], self.scene.playback.model.seed):
            self.training.cancel()
        elif wanted != self._wanted or not self.training.busy:
            self.training.start(work)
        self._wanted = wanted
        self.moved.fire()
        self.chosen.fire()

    def command(self, name: str, value: Any = None, alone: bool = False) -> None:
        """A button, key or tick of the transport. With `alone`, only the first board is in sight."""
        playback = self.scene.playback
        if name not in ("press", "tick", "speed"):
            self.picked = None
        with self.notice.catching():
            match name:
                case "tick":
                    was_stuck = playback.is_stuck(alone)
                    playback.step(whole_round=bool(value), alone=alone)
                    self.halts += playback.is_stuck(alone) and not was_stuck
                case "agent" | "round":
                    playback.step(name == "round", value, alone)
                case "back":
                    playback.seek(playback.position(alone) - 1)
                case "seek":
                    playback.seek(int(value))
                case "next":
                    playback.next_episode()
                case "reset":
                    tables = [each.table for each in self.scene.policies]
                    self.scene = self.scene._replace(playback=Playback(tables, playback.model.seed))
                case "press":
                    self._press(value[0], (value[1], value[2]))
                case "set up":
                    playback.set_up(value)
                case "speed":
                    self.speed = int(value)
                case "viewer":
                    self.viewer = value
                    self.chosen.fire()

    def upload(self, name: str, size: int, offset: int, data: bytes) -> None:
        with self.notice.catching():
            if file := self.shelf.receive(name, size, offset, data):
                self.loading.start(lambda: self.show(name, open_upload(name, file)))

    def show(self, name: str, thing: Saved) -> None:
        """Put a user's table on the first board, or P trained on a user's batch."""
        self.choose(0, self.shelf.add(name, thing))

    def _press(self, lane: int, cell: Cell) -> None:
        """The first press picks an agent up, and the second puts it down."""
        cells, picked, self.picked = self.scene.playback.lanes[lane].model.board.cells, self.picked, None
        if picked is None or picked[0] != lane:
            self.picked = (lane, cells.index(cell)) if cell in cells else None
        elif cell != cells[picked[1]]:
            self.scene.playback.place(picked[1], cell, lane)

    def _recipes(self) -> list[Recipe]:
        experiment, episodes = self.settings.value, self.watching.value.episodes
        return [self.shelf.recipe(name, experiment, episodes) for name in self.choices if name != NO_POLICY]
