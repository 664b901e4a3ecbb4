"""Experiment: settings, a run in the background, and its curves, tables and verdicts."""

from collections.abc import Callable
from functools import partial
from typing import Any

import solara

from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.state.runner import ExperimentRunner
from pursuit_mesa.dashboard.widgets import Button, FormFields, alert, box, html, image, menu, pick_menu, text
from pursuit_mesa.experiments.comparing import as_text
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.paper.presets import FIT_NOTE
from pursuit_mesa.training.method import method_label

CURVES = ("means", "single trials too")


@solara.component
def ExperimentPage(lab: Lab) -> None:
    text(
        "Train every method at every budget of episodes, trial after trial, and score each policy exactly. "
        "Press Run, then change one setting and run again. The fit is the reading that comes closest to the paper's "
        "tables: a right angle succeeds, and only hunter 1 learns.",
        "intro",
    )
    Controls(lab.runner)  # above the fields, where no message can move them from under a click
    Settings(lab.runner)
    Findings(lab)


@solara.component
def Controls(runner: ExperimentRunner) -> None:
    runner.changed.watch()
    busy = runner.running.busy
    with box("line"):
        Button("Run", runner.run_form, "primary", disabled=busy)
        Button("Cancel", runner.running.cancel, disabled=not busy)
        Button("Default settings", partial(runner.use_settings, Experiment()))
        Button("The fit's settings", lambda: runner.use_settings(runner.form.value.replace(preset="fit")))
        if busy:
            html("progress")(attributes={"value": runner.trials_done, "max": runner.latest.trials})
            text(f"{runner.trials_done} of {runner.latest.trials} trials", "progress-text")
    alert(runner.error.value)


@solara.component
def Settings(runner: ExperimentRunner) -> None:
    runner.form.changed.watch()
    with box("settings"):
        for group in dict.fromkeys(field.group for field in runner.form.fields.values()):
            with html("section")(attributes={"aria-label": group or "protocol"}):
                text(group or "protocol", tag="h4")
                FormFields(runner.form, runner.check, group)


@solara.component
def Findings(lab: Lab) -> None:
    runner = lab.runner
    runner.changed.watch()
    runner.form.changed.watch()
    if runner.drawn is None:
        return
    run, curves, findings = runner.drawn
    number, single, is_form, results = runner.number, runner.single_trials, run.asked == runner.form.value, run.results
    text(f"Results: {run.caption}" + ("" if is_form else " (not the settings above)"), tag="h3")
    text(f"Distance from the paper's tables: {results.distance}." if results.distance else "", "distance")
    text(FIT_NOTE * run.asked.is_fit, "muted")
    with box("line", "tools"):
        runs = {str(each): f"{each}: {kept.caption}" for each, kept in list(runner.history.items())}
        menu(
            "run", str(number), list(runs), lambda each: runner.show(int(each), runner.single_trials), runs.__getitem__
        )
        menu("curves", CURVES[single], CURVES, lambda each: runner.show(runner.number, each == CURVES[1]))
        Button("Use these settings", partial(runner.use_settings, run.asked), disabled=is_form)
    with box("plots"):
        for each in curves:
            image(each, "Learning curves with 95% intervals", "curves")
    OnePolicy(lab, results)
    Comparison(lab, results)
    solara.HTML("div", findings)


@solara.component
def OnePolicy(lab: Lab, results: Results) -> None:
    """Picks a row of the results, to watch or inspect."""

    def picked_row(pick: Callable[[str, list[str], int], str]) -> Any:
        rows = results.trials
        for column, default in (("method", 0), ("episodes", -1), ("trial", 0)):
            values = rows[column].astype(str)
            rows = rows[values == pick(column, values.unique().tolist(), default)]
        return rows.iloc[0]

    def look_at(page: str) -> None:
        """Reads the picks now: a click can come before the page is drawn again."""
        row = picked_row(lab.picked)
        lab.look_at(page, Recipe(results.experiment, row["method"], int(row["episodes"]), int(row["trial"])))

    with box("line", "tools"):
        row = picked_row(partial(pick_menu, lab, name=method_label))
        Button("Watch this policy", partial(look_at, "Watch"))
        Button("Inspect this policy", partial(look_at, "Inspect"))
        text(f"success {row['success']:.1%}, timeout {row['timeout']:.1%}", "muted", "picked")


@solara.component
def Comparison(lab: Lab, results: Results) -> None:
    methods, budgets = results.experiment.methods, [str(each) for each in results.experiment.budgets]
    with box("comparison"):
        if len(methods) > 1:
            with box("line", "tools"):
                first = pick_menu(lab, "compare", methods, methods.index("PN") if "PN" in methods else 0, method_label)
                others = [each for each in methods if each != first]
                second = pick_menu(lab, "with", others, others.index("NP") if "NP" in others else 0, method_label)
                episodes = int(pick_menu(lab, "at episodes", budgets, -1))
                text(f"{method_label(first)} minus {method_label(second)}", "muted")
            table = as_text(results.compare(first, second, episodes))
            solara.HTML("div", table.to_html(border=0), classes=["scroll", "preview"])
