"""Why a policy scores as it does. These take long, so each is worked out when it is asked for."""

from collections.abc import Callable
from typing import NamedTuple

import solara
from matplotlib.figure import Figure

from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.experiments.learning_curve import plot_learning_curve
from pursuit_mesa.figures.render import render
from pursuit_mesa.support.errors import PursuitError

MAPS, CURVE = "maps and loops", "learning curve"


class Explanation(NamedTuple):
    figure: Callable[[], Figure]
    image: bytes


class Explainer:
    def __init__(self) -> None:
        self.error = solara.reactive("")
        self.working = Background(self.error.set)
        self._latest: tuple[Trained | None, dict[str, Explanation]] = None, {}

    def of(self, policy: Trained) -> dict[str, Explanation]:
        """Those that are ready, by topic."""
        return self._latest[1] if self._latest[0] is policy else {}

    def explain(self, policy: Trained, topic: str) -> Callable[[], None]:
        """Returns what cancels it."""

        def figure() -> Figure:
            if topic == MAPS:
                return policy.diagnosis().plot()
            if not policy.recipe.is_trained:
                raise PursuitError(f"{policy.recipe.name} was not trained here, so it has no learning curve.")
            return plot_learning_curve(policy.learning_curve(), f"The exact score of {policy.recipe.name} as it learns")

        def work() -> None:
            self._latest = policy, self.of(policy) | {topic: Explanation(figure, render(figure(), dpi=110))}

        self.error.set("")
        if topic not in self.of(policy):
            self.working.start(work)
        return self.working.cancel
