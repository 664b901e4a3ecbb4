"""What ten times the episodes cost. Each measurement has a fresh process, so that memory is its own."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from threading import Event, Thread
from typing import Any

import psutil

from benchmarks.measure import Ratio, best_seconds
from pursuit_mesa import BatchTrainer, Rules, collect, load, save

EPISODES = {"collect": 20_000, "train": 20_000, "save": 2000, "load": 2000}  # and ten times as many
TEAMS = (2, 3)


def ratios() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for hunters, (stage, episodes) in product(TEAMS, EPISODES.items()):
            small, large = (
                pool.submit(cost, stage, hunters, each, Path(folder)).result() for each in (episodes, 10 * episodes)
            )
            for what, unit, before, after in zip(("time", "memory"), ("ms", "MB"), small, large, strict=True):
                detail = f"{after:,.0f} and {before:,.0f} {unit}"
                yield Ratio(
                    f"{stage}, {hunters} hunters: {what} for 10× the episodes", after / before, 11, False, detail
                )


def cost(stage: str, hunters: int, episodes: int, folder: Path) -> tuple[float, float]:
    """Milliseconds, and the peak megabytes above those of a warmed-up process, the stage's batch included."""
    prepare(stage, hunters, 200, folder)()
    process, done, peaks = psutil.Process(), Event(), []
    resting = process.memory_info().rss

    def watch() -> None:
        while not done.is_set():
            peaks.append(process.memory_info().rss)
            time.sleep(0.001)

    Thread(target=watch).start()
    work = prepare(stage, hunters, episodes, folder)
    kept = work()
    peaks.append(process.memory_info().rss)
    done.set()
    del kept
    times = 10 * EPISODES[stage] // episodes  # both sizes are timed for equally long: a short best run is luckier

    def repeatedly() -> None:
        for _ in range(times):
            work()

    (best,) = best_seconds(repeatedly, repeats=4)
    return 1e3 * best / times, (max(peaks) - resting) / 1e6


def prepare(stage: str, hunters: int, episodes: int, folder: Path) -> Callable[[], Any]:
    rules, path = Rules(hunters=hunters), folder / f"{hunters}-{episodes}.parquet"
    if stage == "collect":
        return lambda: collect(rules, episodes, 0)
    if stage == "load":
        return lambda: load(path)
    batch = collect(rules, episodes, 0)
    if stage == "train":
        return lambda: BatchTrainer(rules).train(batch, "NP", episodes // 4)
    return lambda: save(batch, path, force=True)
