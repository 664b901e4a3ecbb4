"""Reading an experiment's trials.csv, which may have been through a spreadsheet."""

from pathlib import Path

import numpy as np
import pandas as pd

from pursuit_mesa.data.columns import Columns
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.measures import FIG6_MEASURES, MEASURES
from pursuit_mesa.experiments.run import column_name
from pursuit_mesa.files.formats import read_table
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES
from pursuit_mesa.support.statistics import ROUNDING


def read_trials(path: Path, experiment: Experiment) -> pd.DataFrame:
    with path.open("rb") as file:
        columns = Columns(pd.concat(Columns(piece).frame.astype(object) for piece in read_table(file, "sampled_steps")))
    columns.require(["method", "episodes", "trial", "success", "failure", "timeout", "steps", *FIG6_MEASURES])
    numbers = columns.frame.apply(pd.to_numeric, errors="coerce")
    for name, measure in (MEASURES | FIG6_MEASURES).items():
        if name in columns:
            fits = numbers[name].between(measure.lowest - ROUNDING, measure.highest + ROUNDING)
            fits |= columns[name].isna() & (name not in ("success", "failure", "timeout"))
            columns.refuse_cells(name, ~fits.to_numpy(), f"a number from {measure.lowest} to {measure.highest}")
    _require_settings(columns, numbers, experiment)
    words = columns.frame.loc[:, (numbers.isna() & columns.frame.notna()).any()]
    trials = numbers.assign(**words).assign(
        method=np.array(experiment.methods)[columns.words("method", [each.lower() for each in experiment.methods])],
        episodes=columns.whole_numbers("episodes", 1, MAX_EPISODES).astype(int),
        trial=columns.whole_numbers("trial", 0, experiment.trials - 1).astype(int),
    )
    wanted = pd.MultiIndex.from_product([experiment.methods, experiment.budgets, range(experiment.trials)])
    found = pd.MultiIndex.from_frame(trials[["method", "episodes", "trial"]])
    if not found.sort_values().equals(wanted.sort_values()):
        raise PursuitError("it does not hold just the runs that settings.json names")
    return trials.iloc[found.get_indexer(wanted)].reset_index(drop=True)


def _require_settings(columns: Columns, numbers: pd.DataFrame, experiment: Experiment) -> None:
    """A setting is blank where it was not used. The seed never is, and comes last, so a row cut short lacks it."""
    stated = experiment.run(experiment.methods[0], 1).settings() | {"seed": experiment.seed}
    for setting, value in stated.items():
        if (name := column_name(setting)) in columns and name not in ("method", "episodes"):
            agrees = columns[name].astype(str).str.strip().str.lower() == str(value).lower()
            if isinstance(value, int | float):
                agrees |= np.isclose(numbers[name].to_numpy(float), value, rtol=1e-5, atol=0)
            agrees |= columns[name].isna() & (name != "seed")
            columns.refuse_cells(name, ~agrees.to_numpy(), f"{value}, as in settings.json")
