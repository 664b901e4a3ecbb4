"""The boards on show and their controls, which the Watch and Inspect pages share."""

from collections import deque
from collections.abc import Sequence
from threading import RLock
from typing import Any

from pydantic import Field

from pursuit_mesa.dashboard.logic.catalogue import PolicyCatalogue
from pursuit_mesa.dashboard.logic.game import RecordedGame
from pursuit_mesa.dashboard.logic.playback import Playback
from pursuit_mesa.dashboard.logic.recipes import RANDOM, Recipe
from pursuit_mesa.dashboard.logic.trained import Trained, trained
from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.games.pursuit.board import Board, Cell
from pursuit_mesa.games.pursuit.starts import Start
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES, MAX_SEED
from pursuit_mesa.support.settings import Settings

NO_POLICY = "none"
FIRST_CHOICES = ("PN", NO_POLICY)
EARLIER_LOGS = 10


class Watching(Settings):
    episodes: int = Field(10_000, ge=1, le=MAX_EPISODES)
    """How many episodes the policies learn from."""
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Of the episodes played here. Training uses the seed on the Experiment page."""


class BoardPlayer:
    """Call `begin` once the first choices are made. Hold `lock` to read or change a game, and fire no signal then."""

    playback: Playback
    recipe: Recipe  # the first board's, with the settings that its policy does not use but others may
    origins: list[str]

    def __init__(self, settings: Form[Experiment]) -> None:
        self.settings, self.watching, self.catalogue = settings, Form(Watching()), PolicyCatalogue()
        self.moved, self.settled = Signal(), Signal()  # at every change; and at all but the moves of Play
        self.training, self.lock = Background(self._refuse), RLock()
        self.choices = list(FIRST_CHOICES)
        self.earlier_games: deque[RecordedGame] = deque(maxlen=EARLIER_LOGS)
        self.alone = False  # whether only the first board is in sight
        self.alert, self.speed, self.halts, self.starts = "", 3, 0, 0
        self.picked: tuple[int, int] | None = None  # a side, and the agent picked up there
        self._next_start: Start = None
        self._in_training: tuple[list[Recipe], int] | None = None

    def begin(self) -> None:
        """Train the first policies here and now. If that is refused, random hunters take the board."""
        try:
            policies = [trained(each) for each in self._recipes()]
        except PursuitError as error:
            self.alert, self.choices = str(error), [RANDOM, NO_POLICY]
            policies = [trained(each) for each in self._recipes()]
        self.playback = Playback(policies, self.watching.value.seed)
        self.refresh(self.alert)

    @property
    def linked_board(self) -> Board | None:
        """The board for a link: none at the opening, or if the settings have since changed to another game."""
        with self.lock:
            board, opening, played = self.playback.board, self.playback.opening, self.playback.model.rules
        kept = self.catalogue.kept.get(self.choices[0])
        rules = (kept.experiment if kept else self.settings.value).rules
        return board if board != opening and (rules.size, rules.hunters) == (played.size, played.hunters) else None

    def choose(self, side: int, name: str, start: Start = None) -> None:
        self.choices = [name if place == side else each for place, each in enumerate(self.choices)]
        self._next_start = start
        self.refresh()

    def refresh(self, alert: str = "") -> None:
        """Catch up with the choices and settings, training in the background. The old boards play meanwhile."""
        choices, watching = self.choices, self.watching.value
        try:
            recipes, _ = wanted = self._recipes(), watching.seed
        except PursuitError as error:  # the settings may not suit a file's rules
            return self._refuse(str(error))

        asked = [self._asked_of(name) for name in choices if name != NO_POLICY]

        def put_on(policies: Sequence[Trained]) -> None:
            with self.lock:
                checkpoint()
                self._replace_playback(policies, watching.seed)
                self._played, self._in_training = (choices, watching), None
                self.recipe, self.origins = recipes[0], [*map(Trained.describe, policies, asked)]
            self._fire()

        self.alert = alert
        if recipes == [each.recipe for each in self.playback.policies]:
            self.training.cancel()
            put_on(self.playback.policies)
        elif wanted != self._in_training:
            self._in_training = wanted
            self.training.start(lambda: put_on([trained(each) for each in recipes]))
            self._fire()

    def command(self, name: str, value: Any = None) -> None:
        """A button, key, press or tick of the player."""
        with self.lock:
            if name not in ("press", "speed", "redraw"):
                self.picked = None
            if name not in ("speed", "redraw", "tick"):
                self.alert = ""
            try:
                self._obey(name, value)
            except PursuitError as error:
                self.alert = str(error)
        self.moved.fire() if name == "tick" else self._fire()

    def _obey(self, name: str, value: Any) -> None:
        playback, alone = self.playback, self.alone
        match name:
            case "tick":
                was_stuck = playback.is_stuck(alone)
                playback.step(whole_round=bool(value), alone=alone)
                self.halts += playback.is_stuck(alone) and not was_stuck
            case "agent" | "round":
                playback.step(name == "round", value, alone)
            case "back":
                playback.back(alone)
            case "seek":
                playback.seek(int(value))
            case "next":
                playback.next_episode()
            case "reset":
                self._put_aside(Playback(playback.policies, playback.seed))
            case "press":
                self._press(value[0], tuple(value[1]))
            case "drag":
                self._press(value[0], tuple(value[1]))
                if self.picked:
                    self._press(value[0], tuple(value[2]))
            case "set up" | "play from":
                playback.set_up(value)
                self._next_start = None
                self.starts += name == "play from"
            case "speed":
                self.speed = int(value)

    def _press(self, side: int, cell: Cell) -> None:
        """The first press picks an agent up. The second puts it down, and on another cell begins an episode."""
        cells, picked, self.picked = self.playback.games[side].model.board.cells, self.picked, None
        if picked is None or picked[0] != side:
            self.picked = (side, cells.index(cell)) if cell in cells else None
            self.halts += self.picked is not None
        elif cell != cells[picked[1]]:
            self.playback.place(picked[1], cell, side)
            self._next_start = None

    def _replace_playback(self, policies: Sequence[Trained], seed: int) -> None:
        """New games take over the board under inspection, or the one that was set up by hand."""
        old, start, self._next_start = self.playback, self._next_start, None
        if (policies, seed) != (old.policies, old.seed):
            start = start or (old.board if self.alone and old.board != old.opening else old.chosen_start)
            self._put_aside(Playback(policies, seed))
        try:
            if start:
                self.playback.set_up(start)
        except PursuitError as error:
            self.alert = f"The board could not be kept under these rules: {error}"

    def _put_aside(self, successor: Playback) -> None:
        self.earlier_games.extendleft(game for game in reversed(self.playback.games) if game.has_log)
        self.playback, self.picked = successor, None

    def _refuse(self, message: str) -> None:
        """The controls return to what is on the boards."""
        (self.choices, watching), self.alert = self._played, message
        self._in_training = self._next_start = None
        self.watching.load(watching)
        self._fire()

    def _recipes(self) -> list[Recipe]:
        experiment, episodes = self.settings.value, self.watching.value.episodes
        return [self.catalogue.recipe(name, experiment, episodes) for name in self.choices if name != NO_POLICY]

    def _asked_of(self, name: str) -> dict[str, Any]:
        """The changed settings, of which a file or a policy from the results may follow none."""
        kept, episodes = self.catalogue.kept.get(name), self.watching.value.changed().get("episodes")
        return self.settings.value.departing() | (
            {"episodes": episodes} if episodes and kept and kept.given is None else {}
        )

    def _fire(self) -> None:
        self.moved.fire()
        self.settled.fire()
