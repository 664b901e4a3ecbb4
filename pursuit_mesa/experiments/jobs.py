"""A study's work, cut into jobs for local threads or a Dask cluster. The results are the same either way."""

import math
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from queue import Empty, SimpleQueue
from threading import Event
from typing import Any, NamedTuple

from joblib import cpu_count

from pursuit_mesa.analysis.prediction import require_predictable
from pursuit_mesa.experiments.cluster import on_cluster
from pursuit_mesa.experiments.measures import ADDED_MEASURES
from pursuit_mesa.experiments.run import Run, run_numbers, unused_settings
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.trial import PREDICTION, Row, Trial, grouped
from pursuit_mesa.support.cancel import cancellable, checkpoint
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import free_memory, require_memory, whole_number
from pursuit_mesa.support.plugins import RegisteredCode

BYTES_PER_STATE = 1500  # that an exact score takes, and a job's tables


class Task(NamedTuple):
    """One trial of one run, or its prediction. It gives one row of results, which starts with these columns."""

    run: int  # its number
    seed: int
    trial: int

    @classmethod
    def of(cls, row: Row) -> "Task":
        return cls(row["run"], row["seed"], row["trial"])


class Workload:
    """Every distinct run of a study in every trial. Making one refuses what is impossible, before any work starts."""

    def __init__(self, study: Study, workers: int | None = None) -> None:
        runs = study.runs()
        for run in runs:
            run.require_possible()
        self.unused = unused_settings(runs)
        self.study = study.without(self.unused)
        runs = self.study.runs() if self.unused else runs
        self.records = [run.record() for run in runs]
        self.runs = {number: runs[number].effective() for number in run_numbers(self.records)}
        self.measures = list(ADDED_MEASURES.values())
        is_only = study.predictions == "only"
        predicted = (run for run in self.runs if study.predictions != "none" and _can_predict(self.runs[run], is_only))
        self.tasks = [Task(run, study.seed, PREDICTION) for run in predicted]
        seeds = [seed for seed in (study.seed, study.holdout_seed) if seed is not None and not is_only]
        self.tasks += [Task(run, seed, trial) for seed in seeds for trial in range(study.trials) for run in self.runs]
        self.workers = affordable_workers(list(self.runs.values()), workers, None if is_only else study.seed)

    def added_code(self, number: int) -> list[RegisteredCode]:
        """The user's code that a run's rows depend on."""
        return [*self.runs[number].added_code(), *(measure.code for measure in self.measures)]

    def try_added_code(self) -> None:
        """Run each piece once, on its smallest run, so that a fault shows before the long work."""
        longest_first = sorted(self.runs, key=lambda number: -self.runs[number].episodes)
        smallest = {code: self.runs[number] for number in longest_first for code in self.added_code(number)}
        trial = Trial(self.study.seed, 0, measures=self.measures)
        for run in dict.fromkeys(smallest.values()):
            (trial.predict if self.study.predictions == "only" else trial.measure)([run])

    def do(self, tasks: Sequence[Task], scheduler: str | None = None) -> Generator[list[Row], None, None]:
        """Yield the rows of each job as it finishes. A job is the tasks that can share one trial's episodes."""
        groups = grouped(tasks, lambda task: (task.seed, task.trial, self.runs[task.run].rules.dynamics))
        if not groups:
            return
        measures = [measure.code.name for measure in self.measures]
        pieces = math.ceil(self.workers / len(groups))  # more than 1 only to fill idle cores
        shares = (group[first::pieces] for group in groups for first in range(min(pieces, len(group))))
        jobs = [partial(_job, {task: self.runs[task.run] for task in share}, measures) for share in shares]
        if scheduler:
            yield from on_cluster(jobs, scheduler, {code for run in self.runs for code in self.added_code(run)})
        else:
            yield from on_threads(jobs, self.workers)


def _job(runs: dict[Task, Run], measure_names: list[str]) -> list[Row]:
    first, measures = next(iter(runs)), [ADDED_MEASURES[name] for name in measure_names]
    trial = Trial(first.seed, max(first.trial, 0), measures=measures)
    figures = (trial.predict if first.trial == PREDICTION else trial.measure)(list(runs.values()))
    return [task._asdict() | figures[run] for task, run in runs.items()]


def _can_predict(run: Run, or_refuse: bool) -> bool:
    try:
        require_predictable(run.rules, run.method, run.learning)
    except PursuitError:
        if or_refuse:
            raise
        return False
    return True


def affordable_workers(runs: Sequence[Run], wanted: int | None, seed: int | None) -> int:
    """The threads wanted, by default one for each core, or as many as fit in memory. Refuses if none does.

    `seed` is that of the trials, or None if no episodes are collected.
    """
    wanted = cpu_count() if wanted is None else whole_number("workers", wanted, 1, 1024)
    memory = 0 if seed is None else Trial(seed, 0).memory_to_collect(runs)
    memory += BYTES_PER_STATE * max(run.rules.states for run in runs)
    require_memory(memory, "one trial")
    return max(1, min(wanted, int(free_memory() / memory)))


def on_threads(jobs: Sequence[Callable[[], Any]], workers: int) -> Generator[Any, None, None]:
    """Yield each job's result as it finishes. Compiled loops release the GIL, so threads use all cores."""
    stop, pool, finished = Event(), ThreadPoolExecutor(workers), SimpleQueue[Future[Any]]()

    def do(job: Callable[[], Any]) -> Any:
        with cancellable(stop):
            return job()

    def next_finished() -> Future[Any]:
        while True:
            checkpoint()
            try:
                return finished.get(timeout=0.2)  # on Windows, Ctrl-C cannot end a wait that has no timeout
            except Empty:
                continue

    try:
        for job in jobs:
            pool.submit(copy_context().run, do, job).add_done_callback(finished.put)
        for _ in jobs:
            yield next_finished().result()
    finally:
        stop.set()
        pool.shutdown(wait=False, cancel_futures=True)
