"""The results of a sweep."""

from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.experiments import comparing
from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.notes import run_notes
from pursuit_mesa.experiments.run import Run, column_name, first_alike, settings_table
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.sweep_plots import sweep_plots
from pursuit_mesa.experiments.trial import Row, grouped
from pursuit_mesa.experiments.workload import results_table
from pursuit_mesa.paper import claims, ranking
from pursuit_mesa.paper.presets import describe, is_fit
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.statistics import summarise


class Combination(NamedTuple):
    """Runs that differ only in method and budget."""

    run: Run  # one of them
    varied: dict[str, Any]  # its values of the settings that differ within the study
    places: list[int]

    @property
    def label(self) -> str:
        return describe(self.varied) if self.varied else self.run.departures()

    def columns(self, names: Any) -> dict[str, Any]:
        return {column_name(name): self.run.settings().get(name) for name in names}


class SweepResults:
    """Runs that differ only in settings that their method does not use are one run, with those settings blank."""

    def __init__(self, study: Study, rows: list[Row], holdout_rows: list[Row] | None = None) -> None:
        self.study, self._runs = study, study.runs()
        self._places = first_alike(self._runs)
        self._table = self._table_of(rows, study.seed)
        self._holdout = self._table_of(holdout_rows, study.holdout_seed or 0) if holdout_rows else None

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run and trial, with every setting as a column."""
        return self._table.reset_index(drop=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return settings_table(self._runs).join(self._summary, how="right").reset_index(drop=True)

    @cached_property
    def claims(self) -> pd.DataFrame:
        """The checks of the paper's claims, for each combination under which all its methods were run."""
        frames = []
        for each in self._combinations:
            trials, settings = self._trials_of(each, self._table), each.run.settings()
            if set(claims.METHODS) <= set(trials["method"]) and each.run.rules.hunters == 2:
                judged = claims.judge_claims(trials, each.run.scoring_rules, "moves" if is_fit(settings) else "rounds")
                about = each.columns(name for name in settings if name not in ("method", "episodes"))
                frames.append(claims.claims_frame(judged).assign(**about, label=each.label))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    @cached_property
    def distances(self) -> pd.DataFrame:
        """From the paper's tables, closest first, for each combination that has its methods and budgets."""
        tables = [self._table] if self._holdout is None else [self._table, self._holdout]
        candidates = [
            ranking.Candidate(
                each.varied, each.run.departing(), each.run.rules, *(self._trials_of(each, table) for table in tables)
            )
            for each in self._combinations
        ]
        return ranking.rank(candidates, Run().flat()).rename(columns=column_name)

    def compare(self, first: str, second: str, episodes: int | None = None) -> pd.DataFrame:
        """`first` minus `second` in each measure, for each combination and budget at which both were run."""
        comparing.require_run(self._table, first, second)
        frames = []
        for each in self._combinations:
            trials = self._trials_of(each, self._table)
            for budget in comparing.shared_budgets(trials, first, second):
                if episodes in (None, budget):
                    found = comparing.compare_methods(trials, first, second, budget)
                    frames.append(found.assign(**each.columns(each.varied), label=each.label))
        if not frames:
            raise PursuitError(f"{first} and {second} were never run under the same settings and budget", "method")
        return pd.concat(frames, ignore_index=True)

    def notes(self) -> list[str]:
        return run_notes(self._runs, self.table) + ranking.in_words(self.distances)

    def plots(self) -> dict[str, Figure]:
        """Curves for each sweep, and the verdicts and distances if there are any."""
        places = {tuple(run.settings().items()): place for run, place in zip(self._runs, self._places, strict=True)}

        def summary_of(run: Run) -> pd.DataFrame:
            return self._summary[self._summary.index == places[tuple(run.settings().items())]]

        return sweep_plots(self.study, summary_of, self.claims, self.distances)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summarise(self._table.reset_index(), ["run"], MEASURES).set_index("run")

    @cached_property
    def _combinations(self) -> list[Combination]:
        settings = [
            {name: value for name, value in run.settings().items() if name not in ("method", "episodes")}
            for run in self._runs
        ]
        given = [run.flat() for run in self._runs]
        varied = [
            name
            for name in dict.fromkeys(name for each in settings for name in each)
            if len({each.get(name) for each in given}) > 1
        ]
        found: dict[frozenset[int], Combination] = {}
        for alike in grouped(range(len(settings)), lambda place: tuple(settings[place].items())):
            first, places = alike[0], [self._places[each] for each in alike]
            values = {name: settings[first].get(name) for name in varied}
            found.setdefault(frozenset(places), Combination(self._runs[first], values, places))
        return list(found.values())

    def _table_of(self, rows: list[Row], seed: int) -> pd.DataFrame:
        distinct = set(self._places)
        table = results_table([row for row in rows if row["run"] in distinct], self._runs, seed)
        return table.reindex(columns=table.columns.union(list(MEASURES), sort=False))

    @staticmethod
    def _trials_of(combination: Combination, table: pd.DataFrame) -> pd.DataFrame:
        return table[table.index.isin(combination.places)].reset_index(drop=True)

    def __repr__(self) -> str:
        return f"SweepResults({self.study.title!r}: {len(set(self._places))} runs × {self.study.trials} trials)"
