"""The exact score of one training as it goes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.experiments.measures import MEASURES, labelled
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.trial import Trial, scored_policy
from pursuit_mesa.figures.training import training_curve
from pursuit_mesa.support.limits import whole_number
from pursuit_mesa.training.method import METHODS

MAX_POINTS = 100_000


def learning_curve(trial: Trial, run: Run, points: int = 100) -> pd.DataFrame:
    """Scores at `points` even steps, and after each of the first `points` episodes that follow a change of class.

    `switch` names the class that begins after that row.
    """
    points, learning = whole_number("points", points, 1, MAX_POINTS), run.effective().learning
    switches = METHODS[run.method].switches(run.episodes, learning)
    stops = {*np.linspace(0, run.episodes * learning.passes, points + 1).round().astype(int).tolist()}
    stops |= {at + later for at in switches for later in range(points + 1)}
    rows: list[dict[str, Any]] = []
    waiting = sorted(stops - {0}, reverse=True)

    def score() -> None:
        found = evaluate(run.scoring_rules, scored_policy(run, snapshot.table))
        figures = {name: getattr(found, name) for name in MEASURES}
        rows.append({"episodes": snapshot.episodes, **figures, "switch": switches.get(snapshot.episodes)})

    for snapshot in trial.snapshots(run, waiting[::-1]):
        if waiting and waiting[-1] <= snapshot.episodes:
            waiting = [stop for stop in waiting if stop > snapshot.episodes]
            score()
    if not rows or rows[-1]["episodes"] < snapshot.episodes:  # it ended early
        score()
    return pd.DataFrame(rows)


def plot_learning_curve(curve: pd.DataFrame, title: str = "") -> Figure:
    return training_curve(curve, labelled(MEASURES), title)
