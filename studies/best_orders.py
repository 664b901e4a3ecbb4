"""What the best orders of orders.toml have in common: `python studies/best_orders.py` prints it by tenths."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
import typer

from pursuit_mesa import Experiment


def profile(experiment: Experiment, episodes: int, trial: int) -> pd.DataFrame:
    (snapshot,) = experiment.trial(trial).snapshots(experiment.run("best", episodes))
    order = pd.DataFrame({"rounds": snapshot.latest.rounds, "failures": snapshot.latest.outcomes == "failure"})
    return order.groupby(1 + np.arange(episodes) * 10 // episodes).mean()


def main(trials: int = 20, episodes: int = 2000, tries: int = 1000) -> None:
    """Print the mean rounds and the share of failures in each tenth of the best order found."""
    experiment = Experiment().replace(tries=tries)
    with ThreadPoolExecutor(2) as pool:
        profiles = pd.concat(pool.map(partial(profile, experiment, episodes), range(trials)))
    print(profiles.groupby(level=0).agg(["min", "median", "max"]).rename_axis("tenth").round(2))


if __name__ == "__main__":
    typer.run(main)
