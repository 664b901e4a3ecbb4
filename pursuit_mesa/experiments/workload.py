"""Running trials in parallel, on local threads or a Dask cluster, with the same results either way."""

import math
from collections.abc import Container, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from threading import Event
from typing import NamedTuple

import pandas as pd
from joblib import cpu_count

from pursuit_mesa.experiments.cluster import on_cluster
from pursuit_mesa.experiments.run import Run, first_alike, require_possible
from pursuit_mesa.experiments.trial import Row, Trial, grouped
from pursuit_mesa.support.cancel import cancellable
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_RUNS, free_memory, require_memory, whole_number

BYTES_PER_STATE = 1500  # that an exact score takes, and a job's tables

Finished = Generator[list[Row], None, None]  # `Trial.measure`'s rows, with the run's place in the list under "run"


class Job(NamedTuple):
    """Runs that share one trial's episodes."""

    runs: dict[int, Run]
    seed: int
    trial: int

    def do(self) -> list[Row]:
        rows = Trial(self.seed, self.trial).measure(list(self.runs.values()))
        return [{"run": place, **rows[run]} for place, run in self.runs.items()]


class Workload:
    """Every distinct run in every trial. Making one checks that all of it is possible, before any of it starts."""

    def __init__(self, runs: Sequence[Run], trials: int, seed: int, workers: int | None = None) -> None:
        require_run_count(len(runs) * trials)
        require_possible(runs)
        self.runs = {place: runs[place].effective() for place in first_alike([run.columns() for run in runs])}
        self.trials, self.seed = trials, seed
        workers = cpu_count() if workers is None else whole_number("workers", workers, 1, 1024)
        memory = max((each.memory() for each in Trial(seed, 0).collections(self.runs.values())), default=0)
        memory += BYTES_PER_STATE * max(run.rules.states for run in runs)
        require_memory(memory, "one trial")
        self.workers = max(1, min(workers, int(free_memory() / memory)))

    def __len__(self) -> int:
        return len(self.runs) * self.trials

    def left(self, done: Container[tuple[int, int]]) -> int:
        return sum((place, trial) not in done for place in self.runs for trial in range(self.trials))

    def do(self, done: Container[tuple[int, int]] = (), scheduler: str | None = None) -> Finished:
        """Yield each job's rows as it finishes, skipping the (run, trial) pairs that are `done`."""
        groups = grouped(self.runs.items(), lambda item: item[1].rules.dynamics)
        pieces = math.ceil(self.workers / (self.trials * len(groups)))  # more than 1 only to fill idle cores
        jobs = []
        for trial in range(self.trials):
            for group in groups:
                left = [(place, run) for place, run in group if (place, trial) not in done]
                jobs += [Job(dict(left[each::pieces]), self.seed, trial) for each in range(min(pieces, len(left)))]
        if jobs:
            self._try_added_code()
            yield from on_cluster([job.do for job in jobs], scheduler) if scheduler else _on_threads(jobs, self.workers)

    def _try_added_code(self) -> None:
        """Once each, on its smallest run, so that a fault shows before the long work."""
        longest_first = sorted(self.runs.values(), key=lambda run: -run.episodes)
        smallest = {code: run for run in longest_first for code in run.added_code()}
        for run in dict.fromkeys(smallest.values()):
            Trial(self.seed, 0).train(run)


def require_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise PursuitError(f"this would make {count:,} runs; the limit is {MAX_RUNS:,}", "trials")


def results_table(rows: list[Row], settings: pd.DataFrame, seed: int) -> pd.DataFrame:
    """One tidy table, indexed by the run's place, in an order that does not depend on which job finished first."""
    results = pd.DataFrame(rows).sort_values(["run", "trial"]).set_index("run")
    table = results.join(settings).assign(seed=seed).rename_axis("run")
    return table[["method", "episodes", *table.columns.drop(["method", "episodes"])]]


def _on_threads(jobs: list[Job], workers: int) -> Finished:
    """Compiled loops release the GIL, so threads use all cores. They stop when the caller does."""
    stop, pool = Event(), ThreadPoolExecutor(workers)

    def do(job: Job) -> list[Row]:
        with cancellable(stop):
            return job.do()

    try:
        for finished in as_completed([pool.submit(copy_context().run, do, job) for job in jobs]):
            yield finished.result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
