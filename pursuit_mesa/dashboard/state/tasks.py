"""Telling the page that something changed, and working in the background."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from threading import Event, Lock, Thread

import solara

from pursuit_mesa.support.cancel import Cancelled, cancellable, checkpoint
from pursuit_mesa.support.errors import PursuitError


class Signal:
    """A component that calls `watch` is drawn again after each `fire`."""

    def __init__(self) -> None:
        self._numbers, self._latest = count(1), solara.reactive(0)

    def watch(self) -> int:
        return self._latest.value

    def fire(self) -> None:
        self._latest.value = next(self._numbers)


class Notice:
    """The message about the last thing tried, if it was refused."""

    def __init__(self, changed: Signal) -> None:
        self.changed, self.text = changed, ""

    @contextmanager
    def catching(self) -> Iterator[None]:
        self.text = ""
        try:
            yield
        except PursuitError as error:
            self.text = str(error)
        finally:
            self.changed.fire()


class Task:
    """Runs one piece of work at a time on a thread. New work cancels the old, and only the newest waits."""

    def __init__(self, changed: Signal) -> None:
        self.changed, self.error, self.busy = changed, "", False
        self._next: Callable[[], None] | None = None
        self._stop, self._lock = Event(), Lock()

    def start(self, work: Callable[[], None]) -> None:
        with self._lock:
            self._stop.set()
            self._next, idle, self.busy = work, not self.busy, True
        if idle:
            Thread(target=self._run, daemon=True).start()

    def cancel(self) -> None:
        with self._lock:
            self._stop.set()
            self._next, self.error = None, ""

    def _run(self) -> None:
        while True:
            with self._lock:
                work, self._next, self._stop = self._next, None, Event()
                self.busy = work is not None
                self.error = "" if work else self.error
            self.changed.fire()
            if work is None:
                return
            try:
                with suppress(Cancelled), cancellable(self._stop):
                    checkpoint()
                    work()
            except PursuitError as error:
                self.error = str(error)
            except Exception as error:  # such as a fault in a user's own learner
                logging.getLogger("pursuit_mesa").exception("background work failed")
                self.error = f"{type(error).__name__}: {error}"
