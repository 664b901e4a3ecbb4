"""Work in the background."""

import logging
from collections.abc import Callable
from contextlib import suppress
from threading import Event, Lock

import solara
from solara.tasks import TaskResult, TaskThreaded

from pursuit_mesa.support.cancel import Cancelled, cancellable, checkpoint
from pursuit_mesa.support.errors import PursuitError


class Background:
    """A Solara task that stops at the engine's checkpoints. New work cancels the old and waits for it to stop.

    A component that reads `busy` is drawn again when that changes. `report` is told why work failed.
    """

    def __init__(self, report: Callable[[str], None]) -> None:
        self._task: TaskThreaded = TaskThreaded(self._run, result=solara.reactive(TaskResult()))
        self._report, self._stop, self._turn = report, Event(), Lock()

    @property
    def busy(self) -> bool:
        return self._task.pending

    def start(self, work: Callable[[], None]) -> None:
        self.cancel()
        self._stop = Event()
        self._task(work, self._stop)

    def cancel(self) -> None:
        self._stop.set()

    def _run(self, work: Callable[[], None], stop: Event) -> None:
        with self._turn, suppress(Cancelled), cancellable(stop):
            try:
                checkpoint()
                work()
            except Exception as error:
                checkpoint()  # nobody is waiting for cancelled work
                self._report(explain(error))


def explain(error: Exception) -> str:
    if isinstance(error, PursuitError):
        return str(error)
    logging.getLogger("pursuit_mesa").error("the dashboard's work failed", exc_info=error)
    return f"{type(error).__name__}: {error}"  # such as a fault in a user's own learner
