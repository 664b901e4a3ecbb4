"""Doing jobs on a Dask cluster."""

import logging
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from queue import Empty, SimpleQueue
from typing import Any

from pursuit_mesa.support.errors import PursuitError, needs_extra
from pursuit_mesa.support.registry import REGISTRIES, users_entries

PATIENCE = 15  # seconds that a cluster may be without workers
KEPT = "finished runs are kept, and the same command resumes"

_received: dict[tuple[str, str], str] = {}  # on a worker: the digest of each added entry


def on_cluster(jobs: Sequence[Callable[[], Any]], scheduler: str) -> Generator[Any, None, None]:
    """Yields each job's result as it finishes."""
    with needs_extra("dask"):
        import distributed
    added = [(kind, entry.code.digest(), entry) for kind, entries in users_entries().items() for entry in entries]
    with _quiet("distributed"):
        try:
            client = distributed.Client(scheduler, timeout=5, set_as_default=False)
        except (OSError, ValueError) as error:
            raise PursuitError(f"no Dask scheduler answers at {scheduler}: {error}", "scheduler") from None
        with client:
            finished: SimpleQueue[Any] = SimpleQueue()
            futures = [client.submit(_on_worker, job, version("pursuit-mesa"), added, pure=False) for job in jobs]
            for future in futures:
                future.add_done_callback(finished.put)
            try:
                for _ in futures:
                    yield _next_finished(client, finished, scheduler).result()
            except distributed.KilledWorker:
                raise PursuitError(f"a job keeps killing its workers, perhaps for lack of memory; {KEPT}") from None
            except (OSError, CancelledError):
                raise PursuitError(f"the Dask scheduler at {scheduler} has gone away; {KEPT}", "scheduler") from None


def _next_finished(client: Any, finished: SimpleQueue[Any], scheduler: str) -> Any:
    idle = 0
    while idle < PATIENCE:
        try:
            return finished.get(timeout=1)
        except Empty:
            if client.status != "running":
                raise ConnectionError from None
            idle = 0 if client.nthreads() else idle + 1
    raise PursuitError(f"the Dask cluster at {scheduler} has had no workers for {PATIENCE} s; {KEPT}", "scheduler")


def _on_worker(job: Callable[[], Any], release: str, added: list[tuple[str, str, Any]]) -> Any:
    if (installed := version("pursuit-mesa")) != release:
        raise PursuitError(f"a worker has pursuit-mesa {installed}, not {release}", "scheduler")
    for kind, digest, entry in added:
        if _received.get((kind, entry.code.name)) != digest:  # what is compiled already stays
            REGISTRIES[kind].add(entry)
            _received[kind, entry.code.name] = digest
    return job()


@contextmanager
def _quiet(name: str) -> Iterator[None]:
    """Dask logs the tracebacks of what our one line says."""
    loggers = [logging.getLogger(each) for each in list(logging.root.manager.loggerDict) if each.split(".")[0] == name]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
