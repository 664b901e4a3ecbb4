"""What the best orders of orders.toml have in common: `python studies/best_orders.py` prints it by tenths."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from pursuit_mesa import Experiment

TRIALS, EPISODES = 20, 2000


def profile(trial: int) -> pd.DataFrame:
    experiment = Experiment()
    (snapshot,) = experiment.trial(trial).snapshots(experiment.run("best", EPISODES))
    order = pd.DataFrame({"rounds": snapshot.latest.rounds, "failures": snapshot.latest.outcomes == "failure"})
    return order.groupby(1 + np.arange(EPISODES) * 10 // EPISODES).mean()


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        profiles = pd.concat(pool.map(profile, range(TRIALS)))
    print(profiles.groupby(level=0).agg(["min", "median", "max"]).rename_axis("tenth").round(2))
