"""The experiment: its settings, the run in the background, and the results of every run so far."""

import time
from itertools import count
from typing import NamedTuple

import solara

from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.experiments.jobs import Workload
from pursuit_mesa.experiments.protocol import TABLE_TITLES, Results, run_experiment
from pursuit_mesa.experiments.report import findings_html
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.figures.render import render

SECONDS_BETWEEN_DRAWINGS = 2.5
NARROW_INCHES = 4.8, 4.2


class DrawnResults(NamedTuple):
    results: Results
    curves: list[bytes]
    findings: str


class ExperimentRunner:
    """Results carry their own settings, so nothing typed into the form can relabel them."""

    def __init__(self, experiment: Experiment, narrow: solara.Reactive[bool]) -> None:
        self.form = Form(experiment, check=lambda value: Workload(value.runs(), value.trials, value.seed, None))
        self.changed, self.error, self._narrow = Signal(), solara.reactive(""), narrow
        self.running, self.drawing = Background(self.error.set), Background(self.error.set)
        self.latest, self.trials_done = experiment, 0  # the last to be started
        self.history: dict[int, Results] = {}  # by the run's number
        self.number, self.single_trials = 0, False  # what is on show
        self.drawn: DrawnResults | None = None
        self._numbers, self._drawn_at = count(1), 0.0

    @property
    def results(self) -> Results | None:
        return self.history.get(self.number)

    def use_settings(self, experiment: Experiment) -> None:
        self.form.load(experiment)
        self.error.set("")

    def run_form(self) -> None:
        if wrong := self.form.uncorrected:
            self.error.set(f"Nothing was run: correct {', '.join(wrong)} first.")
        else:
            self.run(self.form.value)

    def run(self, experiment: Experiment) -> None:
        number = next(self._numbers)

        def advance(results: Results) -> None:
            if number not in self.history:
                self.number = number
            self.history[number], self.trials_done = results, results.trials_done
            if self.number == number and time.monotonic() - self._drawn_at > SECONDS_BETWEEN_DRAWINGS:
                self.draw()
            self.changed.fire()

        def work() -> None:
            self.trials_done, self._drawn_at = 0, 0.0
            self.changed.fire()
            try:
                run_experiment(experiment, progress=advance)
            finally:
                self.draw()

        self.latest = experiment
        self.error.set("")
        self.running.start(work)

    def show(self, number: int, single_trials: bool) -> None:
        self.number, self.single_trials = number, single_trials
        self.changed.fire()
        self.draw()

    def draw(self) -> None:
        def work() -> None:
            if results := self.results:
                panels = [[measure] for measure in TABLE_TITLES] if self._narrow.value else [[]]
                figures = [results.curves(*each, single_trials=self.single_trials) for each in panels]
                for figure in figures if self._narrow.value else ():
                    figure.set_size_inches(NARROW_INCHES)
                curves = [render(figure, dpi=110) for figure in figures]
                self.drawn = DrawnResults(results, curves, findings_html(results))
                self.changed.fire()

        self._drawn_at = time.monotonic()
        self.drawing.start(work)
