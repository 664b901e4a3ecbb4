"""The dashboard inside Jupyter."""

from collections.abc import Mapping

import solara
from IPython.display import display

from pursuit_mesa.dashboard.shell import Shell
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.experiments.protocol import Results
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.files.saved import Saved
from pursuit_mesa.simulation.model import PursuitModel


class Dashboard:
    """Shows itself as a cell's result. `policies` are tables or batches of your own, by name."""

    def __init__(self, policies: Mapping[str, Saved] | None = None, experiment: Experiment | None = None) -> None:
        self._lab = Lab(experiment)
        for name, thing in (policies or {}).items():
            self._lab.stage.show(name, thing)

    @property
    def model(self) -> PursuitModel:
        """The live model on the first board. Reset, or another policy or seed, replaces it."""
        return self._lab.stage.scene.playback.model

    @property
    def results(self) -> Results | None:
        return self._lab.bench.results

    def refresh(self) -> None:
        """Draw the board again after stepping `model` from code."""
        self._lab.stage.scene.playback.lanes[0].note()
        self._lab.stage.moved.fire()

    def _ipython_display_(self) -> None:
        # Rendered here because Solara's own wrapper for notebooks reports to outside hosts.
        widget, _ = solara.render(Shell(self._lab))
        display(widget)
