"""Results as files in a folder, and back."""

import json
from itertools import count
from pathlib import Path

import pandas as pd

from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.journal import LABEL, Journal, read_label
from pursuit_mesa.experiments.report import report_html
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.sweep_results import SweepResults
from pursuit_mesa.figures.render import render
from pursuit_mesa.paper.claims import claims_frame
from pursuit_mesa.support.atomic import write_files
from pursuit_mesa.support.csv import csv_bytes
from pursuit_mesa.support.errors import PursuitError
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
        study = Study(**read_label(folder)["study"])
        rows = [list(Journal(each).rows.values()) for each in parts_of(study, folder)]
        if not rows[0]:
            raise PursuitError(f"the sweep in {folder} has no finished run")
        return SweepResults(study, *rows)
    if not (folder / "settings.json").exists():
        raise PursuitError(f"{folder} holds no results: it has neither settings.json nor {LABEL}")
    try:
        settings = json.loads((folder / "settings.json").read_bytes())
        experiment = Experiment(**{name: settings[name] for name in Experiment.model_fields if name in settings})
        trials = pd.read_csv(folder / "trials.csv", keep_default_na=False, na_values="")
        figures = trials[["success", "failure", "timeout", "steps", "trial", "episodes"]].astype(float)
        made = trials.groupby(["method", "episodes"], sort=False)["trial"].agg(sorted).to_dict()
    except (ValueError, KeyError, TypeError) as error:
        raise PursuitError(f"{folder}: settings.json or trials.csv is not as it was written ({error})") from None
    if figures.empty or made != {
        (run.method, run.episodes): list(range(experiment.trials)) for run in experiment.runs()
    }:
        raise PursuitError(f"{folder}: trials.csv does not hold just the runs that settings.json names")
    return Results(experiment, trials)
