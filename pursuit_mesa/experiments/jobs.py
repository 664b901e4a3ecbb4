"""Running trials in parallel, on local threads or a Dask cluster, with the same results either way."""

import math
from collections import defaultdict
from collections.abc import Container, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from importlib.metadata import version
from threading import Event
from typing import Any, NamedTuple

import pandas as pd
import psutil
from joblib import cpu_count

from pursuit_mesa.experiments.settings import Run
from pursuit_mesa.experiments.supply import Demand
from pursuit_mesa.experiments.trial import Trial
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.learning.learners import added_learners
from pursuit_mesa.training.orders import added_orders
from pursuit_mesa.support.cancel import cancellable
from pursuit_mesa.support.errors import PursuitError, needs_extra
from pursuit_mesa.support.limits import MAX_RUNS, whole_number

Row = dict[str, Any]  # `Trial.measure`, and under "run" the run's place in the list
Finished = Generator[list[Row], None, None]


class Job(NamedTuple):
    """Runs that share one trial's random episodes."""

    runs: dict[int, Run]
    seed: int
    trial: int

    def do(self) -> list[Row]:
        trial = Trial(list(self.runs.values()), self.seed, self.trial)
        return [{"run": place, **trial.measure(run)} for place, run in self.runs.items()]


def require_run_count(count: int) -> None:
    if count > MAX_RUNS:
        raise PursuitError(f"this would make {count:,} runs; the limit is {MAX_RUNS:,}", "trials")


def settings_table(runs: Sequence[Run]) -> pd.DataFrame:
    return pd.DataFrame([run.columns() for run in runs])


class Workload:
    """Every run in every trial. Making one checks that all of it is possible, before any of it starts."""

    def __init__(self, runs: Sequence[Run], trials: int, seed: int, workers: int | None = None) -> None:
        require_run_count(len(runs) * trials)
        self.runs, self.trials, self.seed = runs, trials, seed
        self.workers = cpu_count() if workers is None else whole_number("workers", workers, 1, 1024)
        self._groups: dict[Rules, dict[int, Run]] = defaultdict(dict)
        for place, run in enumerate(runs):
            self._groups[run.rules.dynamics][place] = run
        demands = {rules: Demand.of(group.values()) for rules, group in self._groups.items()}
        memory = max(demand.memory(rules) for rules, demand in demands.items())
        self.workers = max(1, min(self.workers, int(psutil.virtual_memory().available / memory)))

    def __len__(self) -> int:
        return len(self.runs) * self.trials

    def do(self, done: Container[tuple[int, int]] = (), scheduler: str | None = None) -> Finished:
        """Yield each job's rows as it finishes, skipping the (run, trial) pairs that are `done`."""
        pieces = math.ceil(self.workers / (self.trials * len(self._groups)))  # more than 1 only to fill idle cores
        jobs = []
        for trial in range(self.trials):
            for group in self._groups.values():
                left = [(place, run) for place, run in group.items() if (place, trial) not in done]
                jobs += [Job(dict(left[each::pieces]), self.seed, trial) for each in range(min(pieces, len(left)))]
        return _on_cluster(jobs, scheduler) if scheduler and jobs else _on_threads(jobs, self.workers)

    def table(self, rows: list[Row]) -> pd.DataFrame:
        """One tidy table, in an order that does not depend on which job finished first."""
        results = pd.DataFrame(rows).sort_values(["run", "trial"], ignore_index=True)
        table = results.join(settings_table(self.runs), on="run").drop(columns="run").assign(seed=self.seed)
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


def _on_cluster(jobs: list[Job], scheduler: str) -> Finished:
    with needs_extra("dask"):
        import distributed
    try:
        client = distributed.Client(scheduler, timeout=5, set_as_default=False)
    except (OSError, ValueError) as error:
        raise PursuitError(f"no Dask scheduler answers at {scheduler}: {error}", "scheduler") from None
    with client:
        given = {"release": version("pursuit-mesa"), "learners": added_learners, "orders": added_orders}
        futures = [client.submit(_on_worker, job, pure=False, **given) for job in jobs]
        for _, rows in distributed.as_completed(futures, loop=client.loop, with_results=True):
            yield rows


def _on_worker(job: Job, release: str, learners: dict[str, Any], orders: dict[str, Any]) -> list[Row]:
    if (installed := version("pursuit-mesa")) != release:
        raise PursuitError(f"a worker has pursuit-mesa {installed}, not {release}", "scheduler")
    added_learners.update(learners)
    added_orders.update(orders)
    return job.do()
