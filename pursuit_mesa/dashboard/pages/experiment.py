"""Experiment: settings, a run in the background, and its curves, tables and verdicts."""

from functools import partial

import solara

from pursuit_mesa.dashboard.state.bench import Bench
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import FormField, alert, box, button, image, menu, text
from pursuit_mesa.experiments.methods import method_label
from pursuit_mesa.experiments.protocol import Results
from pursuit_mesa.experiments.recipes import Recipe
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.learning.learners import learner_names


@solara.component
def ExperimentPage(lab: Lab) -> None:
    bench = lab.bench
    bench.changed.watch()
    bench.form.changed.watch()
    Settings(bench)
    with box("line"):
        busy, (done, trials) = bench.running.busy, bench.progress
        button("Run", lambda: bench.run(bench.form.value), primary=True, disabled=busy or bool(bench.form.errors))
        button("Cancel", bench.running.cancel, disabled=not busy)
        button("Default settings", lambda: bench.form.load(Experiment()))
        solara.Checkbox(label="show single trials", value=bench.single_trials, on_value=bench.show_single_trials)
        if busy:
            solara.v.Html(tag="progress", attributes={"value": done, "max": trials})
            text(f"{done} of {trials} trials", "progress-text")
    alert(bench.running.error or bench.drawing.error)
    if bench.shown is None:
        text("Run trains every method at every budget, trial after trial, and scores each policy exactly.", "muted")
        return
    results, curves, findings = bench.shown
    experiment = results.experiment
    caption = f"{results.trials_done} of {experiment.trials} trials, seed {experiment.seed}, {experiment.departures()}"
    text(f"Results: {caption}" + ("" if experiment == bench.form.value else " (not the settings above)"), tag="h3")
    image(curves, "Learning curves with 95% intervals", "curves")
    OnePolicy(lab, results)
    solara.HTML("div", findings)


@solara.component
def Settings(bench: Bench) -> None:
    with box("fields", "settings"):
        for name in bench.form.texts:
            with box("double" if name in ("methods", "budgets") else ""):
                FormField(bench.form, name, options=learner_names() if name == "learner" else ())


@solara.component
def OnePolicy(lab: Lab, results: Results) -> None:
    """Picks a row of the results, to watch or inspect."""
    wishes: solara.Reactive[dict[str, str]] = solara.use_reactive({})
    rows, picked = results.trials, {}

    def wish(column: str, value: str) -> None:
        wishes.value = wishes.value | {column: value}

    with box("line", "tools"):
        for column, default in (("method", 0), ("episodes", -1), ("trial", 0)):
            values = rows[column].astype(str)
            options = values.unique().tolist()
            picked[column] = wishes.value[column] if wishes.value.get(column) in options else options[default]
            menu(column, picked[column], options, partial(wish, column), method_label)
            rows = rows[values == picked[column]]
        row = rows.iloc[0]
        recipe = Recipe.of(results.experiment, row["method"], int(row["episodes"]), int(row["trial"]))
        button("Watch this policy", lambda: lab.look_at("Watch", recipe))
        button("Inspect this policy", lambda: lab.look_at("Inspect", recipe))
        text(f"success {row['success']:.1%}, timeout {row['timeout']:.1%}", "muted", "picked")
