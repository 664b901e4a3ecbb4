"""The exact score of one training as it goes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.experiments.measures import all_measures
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.trial import Trial
from pursuit_mesa.figures.training import training_curve
from pursuit_mesa.support.limits import whole_number
from pursuit_mesa.training.method import METHODS, class_switches

MAX_POINTS = 100_000


def learning_curve(trial: Trial, run: Run, points: int = 100) -> pd.DataFrame:
    """Scores at `points` even steps, and after each of the first `points` episodes that follow a change of class.

    `switch` names the class that begins after that row.
    """
    points, learning = whole_number("points", points, 1, MAX_POINTS), run.effective().learning
    switches = class_switches(METHODS[run.method], run.episodes, learning)
    stops = {*np.linspace(0, run.episodes * learning.passes, points + 1).round().astype(int).tolist()}
    stops |= {at + later for at in switches for later in range(points + 1)}
    rows: list[dict[str, Any]] = []
    waiting = sorted(stops - {0}, reverse=True)

    def score() -> None:
        figures = trial.exact_figures(run, snapshot.table)
        rows.append({"episodes": snapshot.episodes, **figures, "switch": switches.get(snapshot.episodes)})

    for snapshot in trial.snapshots(run, waiting[::-1]):
        if waiting and waiting[-1] <= snapshot.episodes:
            waiting = [stop for stop in waiting if stop > snapshot.episodes]
            score()
    if not rows or rows[-1]["episodes"] < snapshot.episodes:  # it ended early
        score()
    return pd.DataFrame(rows)


def plot_learning_curve(curve: pd.DataFrame, title: str = "") -> Figure:
    """Draw a learning curve.

    Args:
        curve: What `Experiment.learning_curve` gives.
        title: The heading.

    Returns:
        A figure of the whole training and, if the class of episodes changes, of the episodes just after the change.
    """
    measures = {name: kind for name, kind in all_measures().items() if name in curve and name != "reward"}
    return training_curve(curve, measures, title)
