"""Comparing two methods in every measure."""

import pandas as pd

from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.paper.claims import same_policies
from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.support.statistics import chance_of_beating, compare
from pursuit_mesa.training.method import METHODS


def shared_budgets(trials: pd.DataFrame, first: str, second: str) -> list[int]:
    return sorted(set.intersection(*({*trials.loc[trials["method"] == each, "episodes"]} for each in (first, second))))


def require_run(trials: pd.DataFrame, *methods: str) -> None:
    for method in methods:
        if method not in (known := trials["method"].unique().tolist()):
            raise unknown("method", method, known, " (those that were run)")


def compare_methods(trials: pd.DataFrame, first: str, second: str, episodes: int) -> pd.DataFrame:
    """A row for each measure: `first` minus `second` with its 95% interval, and the chance that `first` is the better.

    The `statistic` is the difference of the means or, for a heavy-tailed measure, the median of the differences.
    """
    ours, theirs = (
        trials[(trials["method"] == each) & (trials["episodes"] == episodes)].set_index("trial")
        for each in (first, second)
    )
    if ours.empty or theirs.empty:
        raise PursuitError(f"{first} and {second} were not both run with {episodes:,} episodes", "episodes")
    paired, rows = all(map(_shares_episodes, (first, second))), []
    for name, measure in MEASURES.items():
        if name not in trials:  # results of an earlier release lack some
            continue
        found = compare(ours[name], theirs[name], measure, paired, same_policies(ours, theirs))
        statistic = "median" if measure.heavy_tailed else "mean"
        chance = chance_of_beating(ours[name], theirs[name], measure, paired)
        about = {"episodes": episodes, "measure": name, "statistic": statistic}
        rows.append(about | found._asdict() | {"chance_better": chance, "trials": min(len(ours), len(theirs))})
    return pd.DataFrame(rows)


def as_text(comparison: pd.DataFrame) -> pd.DataFrame:
    """For reading: shares in points, times in rounds."""

    def figure(value: float, name: str) -> str:
        return "–" if pd.isna(value) else f"{value * (100 if MEASURES[name].is_share else 1):+,.1f}"

    rows = {
        f"{MEASURES[row.measure].label}, {'points' if MEASURES[row.measure].is_share else 'rounds'}": {
            "difference": f"{figure(row.difference, row.measure)} ({row.statistic})",
            "95% interval": "none"
            if pd.isna(row.low)
            else f"{figure(row.low, row.measure)} to {figure(row.high, row.measure)}",
            "chance of being better": "–" if pd.isna(row.chance_better) else f"{row.chance_better:.0%}",
            "test": row.test + (f", {row.missing} without a figure" if row.missing else ""),
        }
        for row in comparison.itertuples()
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measure", axis=1)


def _shares_episodes(method: str) -> bool:
    """Pairing is valid, if no help, where they are not shared: so it is assumed of a method that is not loaded."""
    return method not in METHODS or METHODS[method].demand(1, Learning()) is not None
