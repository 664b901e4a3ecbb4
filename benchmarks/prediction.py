"""A prediction, against the trials that it stands for. Both use one core."""

import resource
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import count
from multiprocessing import get_context

from benchmarks.measure import Ratio, best_seconds, seconds
from pursuit_mesa import Experiment, Rules, evaluate, predict, run_experiment


def three_hunters() -> tuple[float, float]:
    """Seconds, and the process's peak in GB, as Linux counts it."""
    took = seconds(lambda: predict(Rules(hunters=3), "PN", 10_000))
    return took, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def ratios() -> Iterator[Ratio]:
    caps, experiment = count(2001), Experiment(methods=["PN"], budgets=[10_000], evaluation_episodes=1)

    def afresh() -> None:
        rules = Rules(max_rounds=next(caps))  # whose counts are not in the cache
        evaluate(rules, predict(rules, "PN", 10_000))

    ours, trials = best_seconds(afresh, lambda: run_experiment(experiment, workers=1), repeats=2)
    yield Ratio("predicting PN / 40 sampled trials", ours / trials, 0.2, False, f"{ours:.2f} and {trials:.1f} s")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        took, peak = pool.submit(three_hunters).result()
    yield Ratio("predicting for three hunters: memory / 2 GB", peak / 2, 1, False, f"{peak:.2f} GB, {took:.0f} s")
