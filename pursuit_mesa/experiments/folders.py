"""Results as files in a folder, and back."""

import json
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.journal import LABEL, Journal, read_label
from pursuit_mesa.experiments.report import report_html
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.sweep_results import SweepResults
from pursuit_mesa.experiments.trials_reader import read_trials
from pursuit_mesa.figures.render import render
from pursuit_mesa.paper.claims import claims_frame
from pursuit_mesa.support.atomic import require_free, write_files
from pursuit_mesa.support.csv import csv_bytes
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.registry import REGISTRIES
from pursuit_mesa.support.versions import versions

RESULT_FILES = ("trials.csv", "claims.csv", "settings.json", "fig4.png", "fig5.png", "fig6.png", "report.html")
SWEEP_FILES = (
    "results.csv",
    "summary.csv",
    "claims.csv",
    "claims.png",
    "distance.csv",
    "distance.png",
    "plot[0-9]*.png",
)


def require_room_for_results(folder: Path, force: bool) -> None:
    if (folder / LABEL).exists():
        raise PursuitError(f"{folder} holds a sweep; choose another folder")
    require_free([folder / name for name in RESULT_FILES], force)


def result_files(results: Results) -> dict[str, bytes]:
    """Those of `RESULT_FILES` that these results have."""
    figures = {
        "fig4.png": results.curves("steps", "timeout"),
        "fig5.png": results.curves("success", "capture_time"),
        "fig6.png": results.fig6(),
    }
    images = {name: render(figure) for name, figure in figures.items() if figure}
    settings = {"command": results.experiment.command(), **results.experiment.model_dump(), "versions": versions()}
    files = images | {
        "trials.csv": csv_bytes(results.trials),
        "settings.json": json.dumps(settings, indent=2).encode(),
        "report.html": report_html(results, images, settings).encode(),
    }
    return files | ({"claims.csv": csv_bytes(claims_frame(results.claims))} if results.claims else {})


def parts_of(study: Study, folder: Path) -> dict[Path, Study]:
    """The study, and the same on its holdout seed if it has one."""
    if study.holdout_seed is None:
        return {folder: study}
    return {folder: study, folder / "holdout": study.replace(seed=study.holdout_seed, holdout_seed=None)}


def write_missing_sweep_files(results: SweepResults, folder: Path) -> None:
    tables = {
        "results": results.table,
        "summary": results.summary,
        "claims": results.claims,
        "distance": results.distances,
    }
    makers = [(f"{name}.csv", csv_bytes, table) for name, table in tables.items() if len(table)]
    makers += [(name, render, figure) for name, figure in results.plots().items()]  # type: ignore[misc]
    write_files(
        folder, {name: make(thing) for name, make, thing in makers if not (folder / name).exists()}, force=False
    )


def set_aside_sweep_files(folder: Path) -> None:
    """Tables and plots that new runs would outdate move to a folder of their own, with any edits."""
    if outdated := [path for pattern in SWEEP_FILES for path in folder.glob(pattern)]:
        aside = next(path for number in count(1) if not (path := folder / f"earlier{number}").exists())
        aside.mkdir()
        for path in outdated:
            path.rename(aside / path.name)


def load_results(folder: str | Path) -> Results | SweepResults:
    """What `pursuit reproduce` or a sweep left in a folder."""
    folder = Path(folder)
    if (folder / LABEL).exists():
        label = read_label(folder)
        study = _study_of(label)
        rows = [list(Journal(each).rows.values()) for each in parts_of(study, folder)]
        if not rows[0]:
            raise PursuitError(f"the sweep in {folder} has no finished run")
        return SweepResults(study, rows, label.get("columns"))
    if not (folder / "settings.json").exists():
        raise PursuitError(f"{folder} holds no results: it has neither settings.json nor {LABEL}")
    try:
        settings = json.loads((folder / "settings.json").read_bytes())
        experiment = Experiment(**{name: settings[name] for name in Experiment.model_fields if name in settings})
    except (ValueError, TypeError) as error:
        raise PursuitError(f"{folder / 'settings.json'}: {error}") from None
    try:
        return Results(experiment, read_trials(folder / "trials.csv", experiment))
    except PursuitError as error:
        raise PursuitError(f"{folder / 'trials.csv'}: {error}") from None


def _study_of(label: dict[str, Any]) -> Study:
    try:
        study = Study(**label["study"])
    except PursuitError as error:
        if not label.get("code"):
            raise
        raise _not_loaded(label["code"], f": {error}") from None
    # Format 1 had only the reserved names, so any other was a user's code, even if we now have one like it.
    runs = study.runs() if label["format_version"] == 1 else []
    named = {("method", run.method) for run in runs} | {("learner", run.learning.learner) for run in runs}
    for kind, name in sorted(named):
        if name in (known := REGISTRIES[kind]) and known[name].code.is_ours and not known.is_reserved(name):
            raise _not_loaded([f"{kind} {name}"])
    return study


def _not_loaded(added: Iterable[str], more: str = "") -> PursuitError:
    return PursuitError(f"this sweep ran added code ({', '.join(added)}), so load that first (--plugin){more}")
