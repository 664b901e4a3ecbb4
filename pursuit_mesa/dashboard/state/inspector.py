"""What the Inspect page adds to the board: the policies compared, and the plot of their values."""

from collections.abc import Hashable

import solara
from matplotlib.figure import Figure

from pursuit_mesa.dashboard.logic.inspection import comparisons, value_history
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import Trained, trained
from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.player import BoardPlayer
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.figures.render import render
from pursuit_mesa.games.pursuit.views import View
from pursuit_mesa.support.errors import PursuitError

NARROW_INCHES = 4.6, 2.4


class Inspector:
    def __init__(self, player: BoardPlayer, narrow: solara.Reactive[bool]) -> None:
        self.player, self.drawn, self.error, self._narrow = player, Signal(), solara.reactive(""), narrow
        self.training, self.reckoning, self.drawing = (Background(self.error.set) for _ in range(3))
        self._ready: tuple[Hashable, list[Trained]] = None, []
        self._asked: Hashable = None  # the basis for which the exact chances were asked for
        self._reckoned: Hashable = None
        self._plots: tuple[list[Trained], list[bytes]] = [], []

    @property
    def basis(self) -> tuple[Recipe, Experiment, Experiment, int]:
        """What decides which policies are compared."""
        player = self.player
        return player.recipe, player.recipe.experiment, player.settings.value, player.watching.value.episodes

    @property
    def policies(self) -> list[Trained]:
        """The policy on the board and those to compare with it. Empty until they are trained."""
        basis, policies = self._ready
        return policies if basis == self.basis else []

    @property
    def has_chances(self) -> bool:
        """Whether this round's exact chances are at hand. In a large game they wait for `reckon`."""
        playback = self.player.playback
        is_reckoned = self._reckoned == (self.basis, playback.model.round)
        return bool(self.policies) and (playback.policies[0].is_quick or is_reckoned)

    @property
    def plots(self) -> list[bytes]:
        """The latest of these policies. Their titles name the view."""
        policies, plots = self._plots
        return plots if policies == self.policies else []

    @property
    def subject(self) -> tuple[View, int] | None:
        """The view of the hunter to move, and that hunter."""
        model = self.player.playback.model
        if model.outcome is not None or model.board.is_preys_turn:
            return None
        return model.hunters[model.board.turn].view, model.board.turn

    def train(self) -> None:
        acting, basis = self.player.playback.policies[0], self.basis

        def work() -> None:
            policies, refusals = [], []
            for recipe in comparisons(basis[0], *basis[2:]):
                try:
                    policies.append(policy := acting if recipe == acting.recipe else trained(recipe))
                    if policy.is_quick:
                        policy.outlook()  # found here, so that drawing the page need not
                except PursuitError as error:  # a user's batch may be too small for some orders
                    refusals.append(f"{recipe.name} is left out: {error}.")
            self._ready = basis, policies
            self.error.set(" ".join(refusals))
            self.player.moved.fire()
            for policy in policies:
                policy.find_trace()
            self.player.moved.fire()

        self.error.set("")
        if self._asked != basis:
            self.reckoning.cancel()
        self.training.start(work)

    def reckon(self) -> None:
        """Have each policy's outlook reach this round, after which any board of the round is quick."""
        basis, policies, board, round_ = (
            self.basis,
            self.policies,
            self.player.playback.board,
            self.player.playback.model.round,
        )

        def work() -> None:
            self._reckoned = None
            for policy in policies:
                policy.outlook().of_action(board, "stay", round_)
            self._reckoned = basis, round_
            self.player.moved.fire()

        self._asked = basis
        self.reckoning.start(work)

    def keep_reckoning(self) -> None:
        """Call in each new round. Once asked for, the chances follow the game."""
        if self._asked == self.basis and not self.has_chances:
            self.reckon()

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
            if subject:
                self._plots = policies, [render(figure, dpi=110) for figure in figures]
                self.drawn.fire()

        self.drawing.start(work)
