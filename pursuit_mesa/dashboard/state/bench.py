"""The experiment: its settings, the run in the background, and the results so far."""

import time

from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.tasks import Signal, Task
from pursuit_mesa.experiments.protocol import Results, run_experiment
from pursuit_mesa.experiments.report import findings_html
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.experiments.supply import Demand
from pursuit_mesa.figures.render import render

SECONDS_BETWEEN_DRAWINGS = 2.5


class Bench:
    """Results carry their own settings, so nothing typed into the form can relabel them."""

    def __init__(self, experiment: Experiment) -> None:
        self.form = Form(experiment, check=lambda value: Demand.of(value.runs()))
        self.changed = Signal()
        self.running, self.drawing = Task(self.changed), Task(self.changed)
        self.progress = 0, experiment.trials
        self.single_trials = False
        self.results: Results | None = None
        self.shown: tuple[Results, bytes, str] | None = None  # with their curves and findings
        self._drawn_at = 0.0

    def run(self, experiment: Experiment) -> None:
        def advance(results: Results) -> None:
            self.results, self.progress = results, (results.trials_done, experiment.trials)
            if time.monotonic() - self._drawn_at > SECONDS_BETWEEN_DRAWINGS:
                self.draw()
            self.changed.fire()

        def work() -> None:
            self.progress, self._drawn_at = (0, experiment.trials), 0.0
            self.changed.fire()
            try:
                run_experiment(experiment, progress=advance)
            finally:
                self.draw()

        self.running.start(work)

    def draw(self) -> None:
        def work() -> None:
            if results := self.results:
                curves = render(results.curves(single_trials=self.single_trials), dpi=110)
                self.shown = results, curves, findings_html(results)

        self._drawn_at = time.monotonic()
        self.drawing.start(work)

    def show_single_trials(self, show: bool) -> None:
        self.single_trials = show
        self.draw()
