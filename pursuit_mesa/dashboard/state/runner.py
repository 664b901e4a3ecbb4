"""The experiment: its settings, the run in the background, and the results of every run so far."""

import time
from itertools import count
from typing import NamedTuple

import solara

from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.report import findings_html
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.experiments.running import run_experiment
from pursuit_mesa.figures.render import render
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.errors import PursuitError

SECONDS_BETWEEN_DRAWINGS = 2.5
NARROW_INCHES = 5.4, 4.4


class KeptRun(NamedTuple):
    asked: Experiment
    results: Results  # whose own experiment has the trials really done

    @property
    def caption(self) -> str:
        done, asked = self.results.trials_done, self.asked
        return f"{done} of {asked.trials} trials, seed {asked.seed}, {asked.departures()}"


class DrawnRun(NamedTuple):
    run: KeptRun
    curves: list[bytes]
    findings: str


class ExperimentRunner:
    """Results carry their own settings, so nothing typed into the form can relabel them."""

    def __init__(self, experiment: Experiment, narrow: solara.Reactive[bool]) -> None:
        self.form = Form(experiment, _require_known)
        self.changed, self.error, self._narrow = Signal(), solara.reactive(""), narrow
        self.checking, self.running, self.drawing = (Background(self.error.set) for _ in range(3))
        self.latest, self.trials_done = experiment, 0  # the last to be started
        self.history: dict[int, KeptRun] = {}  # by the run's number
        self.number, self.single_trials = 0, False  # what is on show
        self.drawn: DrawnRun | None = None
        self._numbers, self._drawn_at = count(1), 0.0

    @property
    def results(self) -> Results | None:
        return self.history[self.number].results if self.number in self.history else None

    def use_settings(self, experiment: Experiment) -> None:
        self.form.load(experiment)
        self.check()

    def check(self) -> None:
        """Mark the setting for which Run would be refused. It stays in force, as Watch may have a use for it."""
        form, experiment = self.form, self.form.value

        def work() -> None:
            try:
                experiment.check()
            except PursuitError as error:
                checkpoint()
                if error.setting not in form.fields:
                    raise
                form.errors = {error.setting: str(error)} | form.errors
                form.changed.fire()

        self.error.set("")
        self.checking.start(work)

    def run_form(self) -> None:
        if wrong := self.form.uncorrected:
            self.error.set(f"Nothing was run: correct {', '.join(wrong)} first.")
        else:
            self.run(self.form.value)

    def run(self, experiment: Experiment) -> None:
        number = next(self._numbers)

        def advance(results: Results) -> None:
            is_new = number not in self.history
            self.history[number], self.trials_done = KeptRun(experiment, results), results.trials_done
            self.number = number if is_new else self.number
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
            if run := self.history.get(self.number):
                results = run.results
                panels = [[measure] for measure in results.titles] if self._narrow.value else [[]]
                figures = [results.curves(*each, single_trials=self.single_trials) for each in panels]
                for figure in figures if self._narrow.value else ():
                    figure.set_size_inches(NARROW_INCHES)
                    figure.suptitle("")  # the page has the caption
                curves = [render(figure, dpi=110) for figure in figures]
                self.drawn = DrawnRun(run, curves, findings_html(results))
                self.changed.fire()

        self._drawn_at = time.monotonic()
        self.drawing.start(work)


def _require_known(experiment: Experiment) -> None:
    """The refusals that take no time, and without which no page could use the settings."""
    for method in experiment.methods:
        experiment.run(method, 1).require_possible()
