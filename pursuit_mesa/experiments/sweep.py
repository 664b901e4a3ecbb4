"""Running a `Study`, with resumption, and what it leaves in its folder."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.experiments import claims
from pursuit_mesa.experiments.jobs import Workload, settings_table
from pursuit_mesa.experiments.journal import open_journal
from pursuit_mesa.experiments.methods import method_label
from pursuit_mesa.experiments.protocol import TABLE_TITLES, baselines
from pursuit_mesa.experiments.report import csv_bytes
from pursuit_mesa.experiments.settings import Run, column_name
from pursuit_mesa.support.statistics import summarise
from pursuit_mesa.experiments.study import Grid, Study
from pursuit_mesa.experiments.trial import MEASURES
from pursuit_mesa.figures.curves import Panel, curves
from pursuit_mesa.figures.render import render
from pursuit_mesa.figures.verdicts import verdict_grid
from pursuit_mesa.support.atomic import write_files

ROWS_PER_PLOT, MAX_PLOTS, MAX_VERDICT_ROWS = 4, 20, 64


@dataclass(frozen=True, eq=False)
class SweepResults:
    study: Study
    table: pd.DataFrame
    """A row for each combination of settings and trial, with every setting as a column."""

    @cached_property
    def _runs(self) -> list[Run]:
        return self.study.runs()

    @cached_property
    def _settings(self) -> pd.DataFrame:
        return settings_table(self._runs)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summarise(self.table, list(self._settings), MEASURES)

    @cached_property
    def claims(self) -> pd.DataFrame:
        """The checks of the paper's claims, for each combination under which all its methods were run."""
        others = self._settings.columns.drop(["method", "episodes"]).tolist()
        runs = dict(zip(self._settings[others].itertuples(index=False, name=None), self._runs, strict=True))
        frames = []
        for values, trials in self.table.groupby(others, sort=False):
            if set(claims.METHODS) <= set(trials["method"]):
                checks = claims.claims_frame(claims.judge_claims(trials, runs[values].scoring_rules))
                frames.append(checks.assign(**dict(zip(others, values, strict=True))))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    def plots(self) -> dict[str, Figure]:
        """Curves for each sweep, and the verdicts if there are any."""
        figures = (figure for grid in self.study.sweep for figure in self._plot(grid))
        plots = {f"plot{number}.png": each for number, each in enumerate(islice(figures, MAX_PLOTS), start=1)}
        if len(self.claims):
            varied = [name for name in self._settings if name in self.claims and self.claims[name].nunique() > 1]
            labels = [_describe(varied, row) for row in self.claims[varied].to_numpy(object)]
            grid = self.claims.assign(label=labels).groupby(["label", "claim"], sort=False)["claim_verdict"].first()
            if grid.index.levshape[0] <= MAX_VERDICT_ROWS:
                plots["claims.png"] = verdict_grid(grid.unstack(sort=False), self.study.title)
        return plots

    def files(self) -> dict[str, bytes]:
        tables = {"results.csv": self.table, "summary.csv": self.summary, "claims.csv": self.claims}
        files = {name: csv_bytes(table) for name, table in tables.items() if len(table)}
        return files | {name: render(figure) for name, figure in self.plots().items()}

    def _plot(self, grid: Grid) -> Iterator[Figure]:
        """A line for each method, along the setting with most values; a row for each combination of the rest."""
        runs = self.study.runs_of(grid)
        settings = settings_table(runs)
        varied = [column for name in grid if (column := column_name(name)) != "method" and len(grid[name]) > 1]
        x = max(varied, key=lambda column: settings[column].nunique(), default="episodes")
        rest = [column for column in varied if column != x]
        given = self.study.settings | {name: values[0] for name, values in grid.items() if len(values) == 1}
        fixed = {name: value for name, value in given.items() if column_name(name) not in (*varied, "method", x)}
        panels: list[Panel] = []
        for values, part in settings.groupby(rest, sort=False) if rest else [((), settings)]:
            lines = [baselines(rules) for rules in {runs[place].scoring_rules.dynamics for place in part.index}]
            summary = part.drop_duplicates().merge(self.summary)
            panels.append(
                (_describe([*rest, *fixed], [*values, *fixed.values()]), summary, lines[0] if len(lines) == 1 else {})
            )
            if len(panels) == ROWS_PER_PLOT:
                yield curves(panels, tuple(TABLE_TITLES), x, label=method_label, title=self.study.title)
                panels = []
        if panels:
            yield curves(panels, tuple(TABLE_TITLES), x, label=method_label, title=self.study.title)

    def __repr__(self) -> str:
        return f"SweepResults({self.study.title!r}: {len(self._settings)} combinations × {self.study.trials} trials)"


def sweep(
    study: Study,
    out: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], Any] = lambda done, total: None,
) -> SweepResults:
    """Run what the folder `out` lacks of a study, on local cores or at a Dask scheduler's address.

    `progress` is told the runs done and the runs in all: once before any work, and then as jobs finish.
    """
    workload, folder = Workload(study.runs(), study.trials, study.seed, workers), Path(out)
    with open_journal(folder, study) as journal:
        progress(len(journal.rows), len(workload))
        with closing(workload.do({(row["run"], row["trial"]) for row in journal.rows}, scheduler)) as jobs:
            for rows in jobs:
                journal.add(rows)
                progress(len(journal.rows), len(workload))
        results = SweepResults(study, workload.table(journal.rows))
        lacking = {name: content for name, content in results.files().items() if not (folder / name).exists()}
        write_files(folder, lacking, force=False)
    return results


def _describe(names: list[str], values: Any) -> str:
    return ", ".join(f"{name} = {value}" for name, value in zip(names, values, strict=True))
