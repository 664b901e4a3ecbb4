"""Choosing the plots of a sweep."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.experiments.measures import SHOWN, labelled
from pursuit_mesa.experiments.results import baselines
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.study import Grid, Study, combinations
from pursuit_mesa.experiments.trial import grouped
from pursuit_mesa.figures.curves import Panel, curves
from pursuit_mesa.figures.ranking import ranking_bars
from pursuit_mesa.figures.verdicts import verdict_grid
from pursuit_mesa.paper.presets import describe
from pursuit_mesa.training.method import method_label

ROWS_PER_PLOT, MAX_PLOTS, MAX_VERDICT_ROWS = 4, 20, 64


def sweep_plots(
    study: Study, extent: str, summary_of: Callable[[Run], pd.DataFrame], claims: pd.DataFrame, distances: pd.DataFrame
) -> dict[str, Figure]:
    title = f"{study.title}{': ' * bool(study.title)}{extent}"
    figures = (figure for grid in study.sweep for figure in _curves(study, title, grid, summary_of))
    plots = {f"plot{number}.png": each for number, each in enumerate(islice(figures, MAX_PLOTS), start=1)}
    if len(claims) and claims["label"].nunique() <= MAX_VERDICT_ROWS:
        verdicts = claims.groupby(["label", "claim"], sort=False)["claim_verdict"].first()
        plots["claims.png"] = verdict_grid(verdicts.unstack(sort=False), title)
    if len(distances):
        plots["distance.png"] = ranking_bars(distances, title, study.seed, study.holdout_seed)
    return plots


def _curves(study: Study, heading: str, grid: Grid, summary_of: Callable[[Run], pd.DataFrame]) -> Iterator[Figure]:
    """A line for each method, along the setting with most values; a row for each combination of the rest."""
    fixed, swept = _names({name: [value] for name, value in study.settings.items()}), _names(grid)
    points: list[tuple[Run, dict[str, Any]]] = []
    for run, given in zip(study.runs_of(grid), combinations(grid), strict=True):
        values = run.learning.learner_parameters | study.settings | given | run.settings()  # a preset has only its name
        named = {name: values.get(name) for name in ("episodes", *fixed, *swept)}
        points.append((run, {name: "none" if value is None else value for name, value in named.items()}))
    counts = {name: len({named[name] for _, named in points}) for name in swept}
    x = max((name for name in swept if counts[name] > 1), key=counts.__getitem__, default="episodes")
    panels: list[Panel] = []
    for row in grouped(points, lambda point: tuple(value for name, value in point[1].items() if name != x)):
        distinct = {(run.method, named[x]): run for run, named in row}
        summary = pd.concat(
            [summary_of(run).assign(method=method, x=value) for (method, value), run in distinct.items()]
        )
        games = {run.scoring_rules.dynamics for run, _ in row}
        title = describe({name: value for name, value in row[0][1].items() if name != x})
        panels.append((title, summary.rename(columns={"x": x}), baselines(games.pop()) if len(games) == 1 else {}))
    for first in range(0, len(panels), ROWS_PER_PLOT):
        title = f"{heading}, with 95% intervals"
        yield curves(panels[first : first + ROWS_PER_PLOT], labelled(SHOWN), x, label=method_label, title=title)


def _names(grid: Grid) -> list[str]:
    """But for the method, and with the names inside a group, such as `rules`, in place of its own."""
    listed = (each if isinstance(each, dict) else [name] for name, values in grid.items() for each in values)
    return list(dict.fromkeys(name for names in listed for name in names if name != "method"))
