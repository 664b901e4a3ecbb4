"""Running an `Experiment`, and its results."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.engine.exact import random_score
from pursuit_mesa.engine.optimum import optimum
from pursuit_mesa.experiments import paper
from pursuit_mesa.paper.claims import Claim, judge_claims
from pursuit_mesa.experiments.jobs import Row, Workload
from pursuit_mesa.experiments.methods import PLANNER, method_label
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.support.statistics import summarise
from pursuit_mesa.experiments.trial import FIG6_COLUMNS, MEASURES
from pursuit_mesa.figures.curves import curves
from pursuit_mesa.figures.fig6 import fig6
from pursuit_mesa.game.rules import FIG6_MIN_SIZE, Rules

TABLE_TITLES = {
    "steps": "Table 1. Steps to success",
    "success": "Table 2. Success, %",
    "timeout": "Timeouts, %",
}
NOTABLE_SHARE = 0.005  # of collected episodes that timed out


@dataclass(frozen=True, eq=False)
class Results:
    experiment: Experiment
    trials: pd.DataFrame
    """A row for each method, budget and trial."""

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.trials, ["method", "episodes"], [*MEASURES, *FIG6_COLUMNS])

    @cached_property
    def claims(self) -> list[Claim]:
        return judge_claims(self.trials, self.experiment.rules)

    @property
    def trials_done(self) -> int:
        return int(self.summary["trials"].min())

    def table(self, measure: str) -> pd.DataFrame:
        """Mean ± SD by method and budget, as text, with the paper's figures below ours."""
        ours, theirs = (each[each["measure"] == measure] for each in (self.summary, paper.reported()))
        rows = {}
        for method, figures in ours.groupby("method", sort=False):
            rows[method_label(method)] = {row.episodes: _cell(row) for row in figures.itertuples()}
            shown = theirs[(theirs["method"] == method) & theirs["episodes"].isin(figures["episodes"])]
            if len(shown):
                rows[f"{method}, paper"] = {row.episodes: _cell(row) for row in shown.itertuples()}
        table = pd.DataFrame.from_dict(rows, orient="index").reindex(list(rows)).fillna("")
        return table.rename(columns="{:,}".format).rename_axis("episodes", axis=1)

    def notes(self) -> list[str]:
        """What a reader needs in order to read the tables rightly."""
        rules, chance = self.experiment.rules, random_score(self.experiment.rules)
        notes = [
            f"Exact scores, mean ± SD of {self.trials_done} trials. Steps are the mean rounds of the episodes that "
            f"succeed within {rules.max_rounds:,} rounds, so read them with the timeouts.",
            f"Random hunters: {chance}. All-seeing hunters that never fail need {optimum(rules):.2f} rounds.",
            *discard_notes(self.trials),
        ]
        if PLANNER in self.experiment.methods:
            notes.append("The planner trains on whole boards; in play each of its hunters sees only its own view.")
        return notes

    def curves(self, *measures: str, single_trials: bool = False) -> Figure:
        """The paper's Fig. 4 (steps) and Fig. 5 (success), and the timeouts; by default all three."""
        return curves(
            [("", self.summary, baselines(self.experiment.rules))],
            measures or tuple(TABLE_TITLES),
            "episodes",
            label=method_label,
            paper=paper.reported(),
            trials=self.trials if single_trials else None,
        )

    def fig6(self) -> Figure | None:
        """The Fig. 6 state, and what each method does in it at the largest budget; None on too small a board."""
        if self.experiment.rules.size < FIG6_MIN_SIZE:
            return None
        summary = self.summary[self.summary["episodes"] == self.summary["episodes"].max()]
        return fig6(self.experiment.rules, summary[summary["measure"].isin(FIG6_COLUMNS)], method_label)

    def __repr__(self) -> str:
        methods = ", ".join(self.experiment.methods)
        return f"Results({methods}; {self.trials_done} trials; {self.experiment.departures()})"


def run_experiment(
    experiment: Experiment | None = None,
    workers: int | None = None,
    progress: Callable[[Results], Any] | None = None,
) -> Results:
    """Run the trials on all cores. `progress` is given the results so far as trials finish."""
    experiment = experiment or Experiment()
    workload = Workload(experiment.runs(), experiment.trials, experiment.seed, workers)
    rows: list[Row] = []
    with closing(workload.do()) as jobs:
        for finished in jobs:
            rows += finished
            if progress and len(rows) % len(workload.runs) == 0:
                progress(Results(experiment, workload.table(rows)))
    return Results(experiment, workload.table(rows))


def baselines(rules: Rules) -> dict[str, dict[str, float]]:
    """The lines that put a learning curve in scale."""
    return {
        "random play": {measure: getattr(random_score(rules), measure) for measure in MEASURES},
        "all-seeing optimum": {"steps": optimum(rules)},
    }


def discard_notes(trials: pd.DataFrame) -> list[str]:
    """A word on timeouts among the collected episodes, if they are a notable share."""
    shares = trials["discarded_timeouts"] / trials["collected"].clip(lower=1)
    notable = trials[shares > NOTABLE_SHARE]
    if notable.empty:
        return []
    worst = notable.loc[notable["discarded_timeouts"].idxmax()]
    discarded, collected = worst["discarded_timeouts"], worst["collected"]
    return [
        f"Random episodes that timed out were discarded: up to {discarded:,} of the {collected:,} collected for a run "
        f"({discarded / collected:.1%}). The orders learn only from the shorter ones."
    ]


def _cell(row: Any) -> str:
    scale = 1 if row.measure == "steps" else 100
    text = "no figure" if pd.isna(row.mean) else f"{scale * row.mean:.1f}"
    text += "" if pd.isna(row.sd) else f" ± {scale * row.sd:.1f}"
    return text + (f" ({row.missing} of {row.trials} never succeed)" if getattr(row, "missing", 0) else "")
