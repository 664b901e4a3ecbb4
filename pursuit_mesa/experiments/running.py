"""Running an experiment, and running a study with resumption."""

from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from pursuit_mesa.experiments import folders
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.journal import open_journal
from pursuit_mesa.experiments.results import Results
from pursuit_mesa.experiments.run import settings_table
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.sweep_results import SweepResults
from pursuit_mesa.experiments.trial import Row
from pursuit_mesa.experiments.workload import Workload, results_table


def run_experiment(
    experiment: Experiment | None = None,
    workers: int | None = None,
    progress: Callable[[Results], Any] | None = None,
) -> Results:
    """Run the trials on all cores.

    `progress` is given the results so far: those of the same experiment with only the first trials, each of them whole.
    """
    experiment = experiment or Experiment()
    runs, rows, whole = experiment.runs(), list[Row](), 0
    workload, counts = Workload(runs, experiment.trials, experiment.seed, workers), Counter[int]()

    settings = settings_table([run.columns() for run in runs])

    def so_far() -> Results:
        table = results_table([row for row in rows if row["trial"] < whole], settings, experiment.seed)
        return Results(experiment.replace(trials=whole), table.reset_index(drop=True))

    with closing(workload.do()) as jobs:
        for finished in jobs:
            rows += finished
            counts.update(row["trial"] for row in finished)
            before = whole
            while counts[whole] == len(workload.runs):
                whole += 1
            if progress and whole > before:
                progress(so_far())
    return so_far()


def sweep(
    study: Study,
    out: str | Path,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[int, int], Any] = lambda done, total: None,
) -> SweepResults:
    """Run what the folder `out` lacks of a study, on local cores or at a Dask scheduler's address.

    `progress` is told the runs done and the runs in all: once before any work, and then as jobs finish.
    """
    folder, parts = Path(out), folders.parts_of(study, Path(out))
    workloads = [Workload(each.runs(), each.trials, each.seed, workers) for each in parts.values()]
    with ExitStack() as stack:
        journals = [stack.enter_context(open_journal(*each)) for each in parts.items()]
        total = sum(map(len, workloads))
        done = total - sum(workload.left(journal.done) for workload, journal in zip(workloads, journals, strict=True))
        progress(done, total)
        if done < total:
            folders.set_aside_sweep_files(folder)
        for workload, journal in zip(workloads, journals, strict=True):
            with closing(workload.do(journal.done, scheduler)) as jobs:
                for rows in jobs:
                    journal.add(rows)
                    progress(done := done + len(rows), total)
        results = SweepResults(study, [list(journal.rows.values()) for journal in journals])
        folders.write_missing_sweep_files(results, folder)
    return results
