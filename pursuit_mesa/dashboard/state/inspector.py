"""What the Inspect page adds to the stage: the policies compared, and the plot of their values."""

from matplotlib.figure import Figure

from pursuit_mesa.dashboard.state.stage import Stage
from pursuit_mesa.dashboard.state.tasks import Signal, Task
from pursuit_mesa.experiments.inspection import comparisons, value_history
from pursuit_mesa.experiments.recipes import Recipe, Trained, trained
from pursuit_mesa.figures.render import render
from pursuit_mesa.game.board import PREY
from pursuit_mesa.game.views import View
from pursuit_mesa.support.errors import PursuitError


class Inspector:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.drawn = stage, Signal()
        self.training, self.drawing = Task(stage.moved), Task(self.drawn)
        self.action, self.to_the_end = "up", False  # what the partner's hiding places are coloured by
        self._ready: tuple[Recipe | None, list[Trained]] = None, []
        self._drawing: tuple[list[Trained], bytes] = [], b""

    @property
    def policies(self) -> list[Trained]:
        """The stage's first policy and those to compare with it, once they are trained."""
        recipe, policies = self._ready
        return policies if recipe == self.stage.scene.policies[0].recipe else []

    @property
    def image(self) -> bytes:
        """The latest plot of these policies. Its title names the view."""
        policies, image = self._drawing
        return image if policies == self.policies else b""

    @property
    def subject(self) -> tuple[View, int] | None:
        """The view of the hunter to move, and that hunter."""
        model = self.stage.scene.playback.model
        if model.outcome is not None or model.board.turn == PREY:
            return None
        return model.hunters[model.board.turn].view, model.board.turn

    def train(self) -> None:
        acting = self.stage.scene.policies[0]

        def work() -> None:
            policies, refusal = [], None
            for recipe in comparisons(acting.recipe):
                try:
                    policy = acting if recipe == acting.recipe else trained(recipe)
                    _ = policy.trace, policy.outlook  # found here, so that drawing the page need not
                    policies.append(policy)
                except PursuitError as error:  # a user's batch may be too small for some orders
                    refusal = PursuitError(f"{recipe.name} is left out: {error}")
            self._ready = acting.recipe, policies
            if refusal:
                raise refusal

        self.training.start(work)

    def figure(self) -> Figure | None:
        return value_history(self.policies, *self.subject) if self.subject else None

    def draw(self) -> None:
        policies, subject = self.policies, self.subject

        def work() -> None:
            if subject and (figure := value_history(policies, *subject)):
                self._drawing = policies, render(figure, dpi=110)

        self.drawing.start(work)

    def colour_by(self, action: str, to_the_end: bool) -> None:
        self.action, self.to_the_end = action, to_the_end
        self.stage.moved.fire()
