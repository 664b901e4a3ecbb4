"""What the Inspect page adds to the stage: the policies compared, and the plot of their values."""

from matplotlib.figure import Figure

from pursuit_mesa.dashboard.state.stage import Stage
from pursuit_mesa.dashboard.state.tasks import Signal, Task
from pursuit_mesa.experiments.inspection import comparisons, value_history
from pursuit_mesa.experiments.recipes import Recipe, Trained, trained
from pursuit_mesa.figures.render import render
from pursuit_mesa.game.board import PREY
from pursuit_mesa.game.views import View


class Inspector:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.drawn = stage, Signal()
        self.training, self.drawing = Task(stage.moved), Task(self.drawn)
        self.action, self.to_the_end = "up", False  # what the partner's hiding places are coloured by
        self.image = b""
        self._ready: tuple[Recipe | None, list[Trained]] = None, []

    @property
    def policies(self) -> list[Trained]:
        """Those trained so far of the ones to compare with the stage's first policy."""
        recipe, policies = self._ready
        return policies if recipe == self.stage.scene.policies[0].recipe else []

    @property
    def subject(self) -> tuple[View, int] | None:
        """The view of the hunter to move, and that hunter."""
        model = self.stage.scene.playback.model
        if model.outcome is not None or model.board.turn == PREY:
            return None
        return model.hunters[model.board.turn].view, model.board.turn

    def train(self) -> None:
        recipe = self.stage.scene.policies[0].recipe

        def work() -> None:
            policies = [trained(each) for each in comparisons(recipe)]
            for each in policies:
                _ = each.trace, each.outlook  # found here, so that drawing the page need not
            self._ready = recipe, policies

        if not self.policies:
            self.image = b""
            self.training.start(work)

    def figure(self) -> Figure | None:
        return value_history(self.policies, *self.subject) if self.policies and self.subject else None

    def draw(self) -> None:
        def work() -> None:
            self.image = render(value_history(policies, *subject), dpi=110)  # type: ignore[misc]

        if (policies := self.policies) and (subject := self.subject):
            self.drawing.start(work)

    def colour_by(self, action: str, to_the_end: bool) -> None:
        self.action, self.to_the_end = action, to_the_end
        self.stage.moved.fire()
