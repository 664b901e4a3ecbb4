"""Reading the folders of formats 1 and 2, in which experiments and sweeps each had a layout of their own."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pursuit_mesa.data.columns import Columns
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.frames import FIG6_MEASURES
from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.experiments.run import Record, Run, column_name, run_numbers
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.trial import Row
from pursuit_mesa.files.formats import read_table
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES
from pursuit_mesa.support.registry import REGISTRIES
from pursuit_mesa.support.statistics import ROUNDING

SETTINGS, HOLDOUT = "settings.json", "holdout"


def subfolders(folder: Path) -> list[Path]:
    """A sweep kept the runs of its holdout seed in a folder of their own."""
    return [folder / HOLDOUT] if (folder / HOLDOUT / "study.json").exists() else []


@contextmanager
def asking_for(added: Collection[str]) -> Iterator[None]:
    """Settings that cannot be read inside this block probably belong to this added code."""
    try:
        yield
    except PursuitError as error:
        if not added:
            raise
        names = ", ".join(sorted(added))
        raise PursuitError(f"it ran added code ({names}), so load that first (--plugin): {error}") from None


def read_sweep(label: dict[str, Any], rows: list[Row], holdout_rows: list[Row]) -> Results:
    """A row knew its run by a position in the list of runs, and a later row replaced an earlier one."""
    with asking_for(label.get("code", ())):
        study = _study_as_it_ran(label["study"])
    runs = study.runs()
    for run in runs if label["format_version"] == 1 else ():
        # Format 1 had only the reserved names, so any other was a user's code, even if we now have one like it.
        for kind, name in (("method", run.method), ("learner", run.learning.learner)):
            if name in (known := REGISTRIES[kind]) and known[name].code.is_ours and not known.is_reserved(name):
                raise PursuitError(f"it ran added code ({kind} {name}), so load that first (--plugin)")
    records = [_record(run, columns) for run, columns in zip(runs, label.get("columns", [{}] * len(runs)), strict=True)]
    numbers, latest = run_numbers(records), dict[Any, Row]()
    for seed, its_rows in ((study.seed, rows), (study.holdout_seed, holdout_rows)):
        for row in its_rows if seed is not None else ():
            number = numbers[row["run"]]
            latest[number, seed, row["trial"]] = row | {"run": number, "seed": seed, "code": {}}
    return Results(study, records, list(latest.values()), MEASURES, is_whole=False)


def read_experiment(folder: Path) -> Results:
    """From settings.json and trials.csv, which may have been through a spreadsheet."""
    try:
        settings = json.loads((folder / SETTINGS).read_bytes())
        known = {name: settings[name] for name in ("game", *Experiment.model_fields) if name in settings}
        experiment = Experiment(**known | {"methods": settings["methods"]})
    except (ValueError, TypeError, KeyError) as error:
        raise PursuitError(f"{folder / SETTINGS} is not an experiment's: {error}") from None
    try:
        trials = _read_trials(folder / "trials.csv", experiment)
    except (PursuitError, FileNotFoundError) as error:
        raise PursuitError(f"{folder / 'trials.csv'}: {getattr(error, 'strerror', error)}") from None
    study, runs = experiment.study(), experiment.runs()
    records = list(map(_record, runs, trials[:: experiment.trials].to_dict("records")))
    stated = {column_name(name) for run, record in zip(runs, records, strict=True) for name in run.settings() | record}
    figures = trials[[name for name in trials if name not in stated and name and not name.startswith("unnamed")]]
    rows = figures.assign(run=np.arange(len(trials)) // experiment.trials, seed=experiment.seed).to_dict("records")
    return Results(study, records, [row | {"code": {}} for row in rows], MEASURES, experiment)


def _study_as_it_ran(stored: dict[str, Any]) -> Study:
    """A setting given by name overrode a preset and a group such as `rules`, even if those came later, in the sweep."""
    study = Study(**stored)
    given = [dict(zip(grid, each, strict=True)) for grid in study.sweep for each in product(*grid.values())]
    merged = (stored["settings"] | combination for combination in given)
    as_it_ran = [
        Run.by_name(dict(sorted(each.items(), key=lambda item: not isinstance(item[1], dict)))) for each in merged
    ]
    if [Run(**each) for each in as_it_ran] == [point.run for point in study.points()]:
        return study
    return Study(**stored | {"settings": {}, "sweep": as_it_ran})


def _record(run: Run, columns: dict[str, Any]) -> Record:
    """A run's record. For added code, which may be absent or changed, the stored `columns` say what was used."""
    try:
        if not run.added_code() or not columns:
            return run.record()
    except PursuitError:  # the code is not loaded
        columns = columns or {column_name(name): value for name, value in run.settings().items()}
    settings = run.settings()
    used = {
        name: value for name, value in settings.items() if value is None or pd.notna(columns.get(column_name(name), 0))
    }
    others = columns.keys() - map(column_name, settings)
    is_csv = "trial" in columns
    parameters = others & run.learning.learner_parameters.keys() if is_csv else others
    return used | {name: columns[name] for name in sorted(parameters) if pd.notna(columns[name])}


def _read_trials(path: Path, experiment: Experiment) -> pd.DataFrame:
    """The rows, in the order of the experiment's runs and then of its trials."""
    with path.open("rb") as file:
        columns = Columns(pd.concat(Columns(piece).frame.astype(object) for piece in read_table(file, "sampled_steps")))
    columns.require(["method", "episodes", "trial", "success", "failure", "timeout", "steps"])
    numbers = columns.frame.apply(pd.to_numeric, errors="coerce")
    for name, measure in (MEASURES | FIG6_MEASURES).items():
        if name in columns:
            fits = numbers[name].between(measure.lowest - ROUNDING, measure.highest + ROUNDING)
            fits |= columns[name].isna() & (name not in ("success", "failure", "timeout"))
            columns.refuse_cells(name, ~fits.to_numpy(), f"a number from {measure.lowest} to {measure.highest}")
    _require_settings(columns, numbers, experiment)
    spellings = {name.lower(): name for name in experiment.methods} | {name: name for name in experiment.methods}
    written = columns["method"].fillna("None").astype(str).str.strip()  # pandas reads the name None as a blank
    methods = written.map(spellings).fillna(written.str.lower().map(spellings))
    columns.refuse_cells("method", methods.isna().to_numpy(), f"one of {', '.join(experiment.methods)}")
    trials = numbers.assign(**columns.frame.loc[:, (numbers.isna() & columns.frame.notna()).any()]).assign(
        method=methods,
        episodes=columns.whole_numbers("episodes", 1, MAX_EPISODES).astype(int),
        trial=columns.whole_numbers("trial", 0, experiment.trials - 1).astype(int),
    )
    wanted = pd.MultiIndex.from_product([experiment.methods, experiment.budgets, range(experiment.trials)])
    found = pd.MultiIndex.from_frame(trials[["method", "episodes", "trial"]])
    if sorted(found) != sorted(wanted):
        raise PursuitError(f"it does not hold just the runs that {SETTINGS} names")
    return trials.iloc[found.get_indexer(wanted)].reset_index(drop=True)


def _require_settings(columns: Columns, numbers: pd.DataFrame, experiment: Experiment) -> None:
    """A setting is blank where it was not used. The seed never is, and comes last, so a row cut short lacks it."""
    stated = experiment.run(experiment.methods[0], 1).settings()
    stated |= {"evaluation_rounds": experiment.scoring_rules.max_rounds, "seed": experiment.seed}
    for setting, value in stated.items():
        if (name := column_name(setting)) in columns and name not in ("method", "episodes"):
            agrees = columns[name].astype(str).str.strip().str.lower() == str(value).lower()
            if isinstance(value, int | float):
                agrees |= np.isclose(numbers[name].to_numpy(float), value, rtol=1e-5, atol=0)
            agrees |= columns[name].isna() & (name != "seed")
            columns.refuse_cells(name, ~agrees.to_numpy(), f"{value}, as in {SETTINGS}")
