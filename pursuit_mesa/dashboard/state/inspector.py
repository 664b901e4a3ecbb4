"""What the Inspect page adds to the board: the policies compared, and the plot of their values."""

import solara
from matplotlib.figure import Figure

from pursuit_mesa.dashboard.logic.inspection import comparisons, value_history
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import Trained, trained
from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.player import BoardPlayer
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.figures.render import render
from pursuit_mesa.game.board import PREY
from pursuit_mesa.game.views import View
from pursuit_mesa.support.errors import PursuitError

NARROW_INCHES = 4.6, 2.4


class Inspector:
    def __init__(self, player: BoardPlayer, narrow: solara.Reactive[bool]) -> None:
        self.player, self.drawn, self.error, self._narrow = player, Signal(), solara.reactive(""), narrow
        self.training, self.drawing = Background(self.error.set), Background(self.error.set)
        self._ready: tuple[list[Recipe], list[Trained]] = [], []
        self._plots: tuple[list[Trained], list[bytes]] = [], []

    @property
    def recipes(self) -> list[Recipe]:
        """Of the policy on the board and those to compare with it."""
        player = self.player
        return comparisons(player.playback.policies[0].recipe, player.settings.value, player.watching.value.episodes)

    @property
    def policies(self) -> list[Trained]:
        """Empty until they are trained."""
        recipes, policies = self._ready
        return policies if recipes == self.recipes else []

    @property
    def plots(self) -> list[bytes]:
        """The latest of these policies. Their titles name the view."""
        policies, plots = self._plots
        return plots if policies == self.policies else []

    @property
    def subject(self) -> tuple[View, int] | None:
        """The view of the hunter to move, and that hunter."""
        model = self.player.playback.model
        if model.outcome is not None or model.board.turn == PREY:
            return None
        return model.hunters[model.board.turn].view, model.board.turn

    def train(self) -> None:
        acting, recipes = self.player.playback.policies[0], self.recipes

        def work() -> None:
            policies, refusals = [], []
            for recipe in recipes:
                try:
                    policy = acting if recipe == acting.recipe else trained(recipe)
                    _ = policy.trace, policy.outlook  # found here, so that drawing the page need not
                    policies.append(policy)
                except PursuitError as error:  # a user's batch may be too small for some orders
                    refusals.append(f"{recipe.name} is left out: {error}.")
            self._ready = recipes, policies
            self.error.set(" ".join(refusals))
            self.player.moved.fire()

        self.error.set("")
        self.training.start(work)

    def figure(self) -> Figure | None:
        return value_history(self.policies, *self.subject) if self.subject else None

    def draw(self) -> None:
        policies, subject, narrow = self.policies, self.subject, self._narrow.value

        def work() -> None:
            panels = [[each] for each in policies] if narrow else [policies]
            figures = [figure for each in panels if subject and (figure := value_history(each, *subject))]
            for figure in figures if narrow else ():
                figure.set_size_inches(NARROW_INCHES)
                figure.suptitle(figure.get_suptitle(), size=10, wrap=True)
            if figures:
                self._plots = policies, [render(figure, dpi=110) for figure in figures]
                self.drawn.fire()

        self.drawing.start(work)
