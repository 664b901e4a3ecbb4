"""The experiment: its settings, the run in the background, and the results of every run so far."""

import time
from itertools import count
from typing import NamedTuple

from pursuit_mesa.dashboard.logic.words import counted, label_of, plainly
from pursuit_mesa.dashboard.state.background import Answers, Background
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.signals import Signal, Watched
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.report import findings_html
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.experiments.running import run_experiment
from pursuit_mesa.figures.render import render
from pursuit_mesa.support.errors import PursuitError

SECONDS_BETWEEN_RESULTS = 2.5
NARROW_INCHES = 5.4, 4.4


class KeptRun(NamedTuple):
    number: int
    asked: Experiment
    results: Results

    @property
    def done(self) -> Experiment:
        """The experiment with the trials that really finished, and without the settings that went unused."""
        return self.results.experiment or self.asked

    @property
    def caption(self) -> str:
        """Names everything in which two runs can differ."""
        asked = self.asked.without(self.asked.unused())
        protocol = f"{', '.join(asked.methods)} at {' / '.join(f'{each:,}' for each in asked.budgets)} episodes"
        named = {"methods", "budgets", "trials", "seed", *asked.departing()}
        others = [f", {name} = {value}" for name, value in asked.changed().items() if name not in named]
        done = f"{self.results.trials_done} of {counted(asked.trials, 'trial')}"
        done = "predictions" if asked.predictions == "only" else done
        return f"{done}, seed {asked.seed}, {asked.departures()}{''.join(others)}; {protocol}"


class Drawn(NamedTuple):
    number: int  # of the run
    curves: list[bytes]
    findings: str


class ExperimentRunner:
    """Results carry their own settings, so nothing typed into the form can relabel them."""

    def __init__(self, experiment: Experiment) -> None:
        self.form = Form(experiment, _require_known)
        self.changed, self.error, self.note = Signal(), Watched(""), Watched("")
        self.running = Background(self.error.set)
        self.refusals: Answers[dict[str, str]] = Answers(_refusals)
        self.drawings: Answers[Drawn] = Answers(_draw)
        self.latest, self.trials_done = experiment, Watched(0)  # the last to be started
        self.history: dict[int, KeptRun] = {}  # by the run's number
        self.number = 0  # of the run on show
        self._numbers = count(1)

    @property
    def shown(self) -> KeptRun | None:
        return self.history.get(self.number)

    @property
    def results(self) -> Results | None:
        return self.shown.results if self.shown else None

    def use_settings(self, experiment: Experiment) -> None:
        self.form.load(experiment)
        self.error.set("")

    def run_form(self) -> None:
        if wrong := self.form.uncorrected:
            self.error.set(f"Nothing was run: correct {', '.join(map(label_of, wrong))} first.")
        else:
            self.run(self.form.value)

    def run(self, experiment: Experiment) -> None:
        number, kept_at, newest = next(self._numbers), 0.0, None

        def keep(results: Results) -> None:
            is_new = number not in self.history
            self.history[number] = KeptRun(number, experiment, results)
            self.number = number if is_new else self.number
            self.changed.fire()

        def advance(results: Results) -> None:
            nonlocal kept_at, newest
            if experiment.predictions == "only":  # which has no trials to show on the way
                return
            newest = results
            self.note.set("")
            self.trials_done.set(results.trials_done)
            if time.monotonic() - kept_at > SECONDS_BETWEEN_RESULTS:
                kept_at = time.monotonic()
                keep(results)

        def work() -> None:
            nonlocal newest
            self.trials_done.set(0)
            try:
                newest = run_experiment(experiment.without(experiment.unused()), progress=advance)
            finally:
                if newest is not None:
                    keep(newest)

        self.latest = experiment
        self.error.set("")
        self.note.set("")
        self.trials_done.set(0)
        self.running.start(work)

    def cancel(self) -> None:
        if self.running.busy and not self.trials_done.value:
            self.note.set("The run was cancelled before its first trial had finished, so it has no results.")
        self.running.cancel()

    def show(self, number: int) -> None:
        self.number = number
        self.changed.fire()


def _require_known(experiment: Experiment) -> None:
    """The refusals that take no time, and without which no page could use the settings."""
    for method in experiment.methods:
        experiment.run(method, 1).require_possible()


def _refusals(experiment: Experiment) -> dict[str, str]:
    """Why Run would be refused, by the setting to mark: the budgets, if the usual ones would do."""

    def refusal(experiment: Experiment) -> PursuitError | None:
        try:
            experiment.without(experiment.unused()).check()
        except PursuitError as error:
            return error
        return None

    if (error := refusal(experiment)) is None:
        return {}
    usual = experiment.replace(budgets=Experiment().budgets)
    return {error.setting or "" if refusal(usual) else "budgets": plainly(error)}


def _draw(run: KeptRun, single_trials: bool, narrow: bool) -> Drawn:
    results = run.results
    panels = [[measure] for measure in results.titles] if narrow else [[]]
    figures = [results.curves(*each, single_trials=single_trials) for each in panels]
    for figure in figures if narrow else ():
        figure.set_size_inches(NARROW_INCHES)
        figure.suptitle("")  # the page has the caption
    return Drawn(run.number, [render(figure, dpi=110) for figure in figures], findings_html(results))
