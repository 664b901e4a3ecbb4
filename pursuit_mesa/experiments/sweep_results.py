"""The results of a sweep."""

from collections.abc import Collection
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.experiments import comparing
from pursuit_mesa.experiments.matching import agreeing
from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.notes import run_notes
from pursuit_mesa.experiments.run import Run, column_name, first_alike, settings_table
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.sweep_plots import sweep_plots
from pursuit_mesa.experiments.trial import Row
from pursuit_mesa.experiments.workload import results_table
from pursuit_mesa.paper import claims, ranking
from pursuit_mesa.paper.distance import CELLS
from pursuit_mesa.paper.presets import describe, is_fit
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.statistics import summarise


class Combination(NamedTuple):
    """Runs of some methods under one set of the other settings."""

    run: Run  # with only the settings that they use
    varied: dict[str, Any]  # the settings that differ within the study, with None for those that they do not use
    places: list[int]

    @property
    def label(self) -> str:
        used = {name: value for name, value in self.varied.items() if value is not None}
        return describe(used) if used else self.run.departures()

    def trials(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table.index.isin(self.places)].reset_index(drop=True)


class SweepResults:
    """Runs that differ only in settings that their method does not use are one run, with those settings blank.

    `rows` are those of the study's seed, and perhaps of its holdout seed. `columns` are the runs' as they were made.
    """

    def __init__(self, study: Study, rows: list[list[Row]], columns: list[dict[str, Any]] | None = None) -> None:
        self.study, self._runs = study, study.runs()
        columns = columns or [run.columns() for run in self._runs]
        self._places, self._settings = first_alike(columns), settings_table(columns)
        seeds = (study.seed, study.holdout_seed or 0)
        self._tables = [self._table_of(each, seed) for each, seed in zip(rows, seeds, strict=False) if each]

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run and trial, with every setting as a column."""
        return self._tables[0].reset_index(drop=True)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._settings.join(self._summary, how="right").reset_index(drop=True)

    @cached_property
    def extent(self) -> str:
        """How many trials are done, in words."""
        counts = [table.index.value_counts().reindex(set(self._places), fill_value=0) for table in self._tables]
        fewest, most = min(each.min() for each in counts), max(each.max() for each in counts)
        done = "" if fewest == self.study.trials else f"{fewest} of " if fewest == most else f"{fewest} to {most} of "
        return f"{done}{self.study.trials} trials"

    @cached_property
    def claims(self) -> pd.DataFrame:
        """The checks of the paper's claims, for each combination under which all its methods were run."""
        frames = []
        for each in self._combinations(claims.METHODS):
            trials, used = each.trials(self._tables[0]), self._settings.loc[each.places].bfill().iloc[0]
            if each.run.rules.hunters == 2 and len(trials):
                judged = claims.judge_claims(
                    trials, each.run.scoring_rules, "moves" if is_fit(each.run.flat()) else "rounds"
                )
                frames.append(claims.claims_frame(judged).assign(**used.drop(["method", "episodes"]), label=each.label))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    @cached_property
    def distances(self) -> pd.DataFrame:
        """From the paper's tables, closest first, for each combination that has its methods and budgets."""
        candidates = {
            cells: [
                ranking.Candidate(each.varied, each.run.departing(), each.run.rules, *map(each.trials, self._tables))
                for each in self._combinations(methods)
            ]
            for cells, (methods, _) in CELLS.items()
        }
        return ranking.rank(candidates, Run().flat()).rename(columns=column_name)

    def compare(self, first: str, second: str, episodes: int | None = None) -> pd.DataFrame:
        """`first` minus `second` in each measure, for each combination and budget at which both were run."""
        comparing.require_run(self.table, first, second)
        frames = []
        for each in self._combinations([first, second]):
            trials, varied = (
                each.trials(self._tables[0]),
                {column_name(name): value for name, value in each.varied.items()},
            )
            for budget in comparing.shared_budgets(trials, first, second):
                if episodes in (None, budget):
                    frames.append(
                        comparing.compare_methods(trials, first, second, budget).assign(**varied, label=each.label)
                    )
        if not frames:
            raise PursuitError(f"{first} and {second} were never run under the same settings and budget", "method")
        return pd.concat(frames, ignore_index=True)

    def notes(self) -> list[str]:
        return run_notes(self._runs, self.table) + ranking.in_words(self.distances)

    def plots(self) -> dict[str, Figure]:
        """Curves for each sweep, and the verdicts and distances if there are any."""

        def summary_of(run: Run) -> pd.DataFrame:
            return self._summary[self._summary.index == self._place_of[_key(run)]]

        return sweep_plots(self.study, self.extent, summary_of, self.claims, self.distances)

    @cached_property
    def _summary(self) -> pd.DataFrame:
        return summarise(self._tables[0].reset_index(), ["run"], MEASURES).set_index("run")

    @cached_property
    def _place_of(self) -> dict[Any, int]:
        return {_key(run): place for run, place in zip(self._runs, self._places, strict=True)}

    def _combinations(self, methods: Collection[str]) -> list[Combination]:
        """Each under which all these methods were run. A run belongs to all that agree with it in what it uses."""
        given = pd.DataFrame([run.flat() for run in self._runs]).drop(columns=["method", "episodes"])
        varied, found = given.columns[given.nunique(dropna=False) > 1], []
        for used, places in agreeing({place: self._runs[place] for place in self._places}, methods):
            runs = [self._runs[place] for place in places]
            base = Run(**{name: value for run in runs for name, value in run.flat_used().items()})
            settings = base.settings()
            values = {name: settings.get(name) if name in used else None for name in varied}
            found.append(Combination(base, values, sorted(places)))
        return sorted(found, key=lambda each: each.places)

    def _table_of(self, rows: list[Row], seed: int) -> pd.DataFrame:
        distinct = set(self._places)
        table = results_table([row for row in rows if row["run"] in distinct], self._settings, seed)
        return table.reindex(columns=table.columns.union(list(MEASURES), sort=False))

    def __repr__(self) -> str:
        return f"SweepResults({self.study.title!r}: {len(set(self._places))} runs, {self.extent})"


def _key(run: Run) -> Any:
    return tuple(run.columns().items())
