"""Work in the background."""

import logging
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from inspect import isgenerator
from threading import Event, Lock, Thread
from typing import Generic

from pursuit_mesa.dashboard.logic.words import plainly
from pursuit_mesa.dashboard.state.signals import Signal, Value
from pursuit_mesa.support.cancel import Cancelled, cancellable, checkpoint
from pursuit_mesa.support.errors import PursuitError

Question = tuple[Hashable, ...]


class Background:
    """One piece of work at a time. New work cancels the old, which stops at the engine's next checkpoint.

    A component that reads `busy` is drawn again when that changes. `report` is told why work failed.
    """

    def __init__(self, report: Callable[[str], None] = lambda message: None) -> None:
        self._report, self._changed, self._turn = report, Signal(), Lock()
        self._stop = self._finished = Event()  # of the latest work to be started, and of the latest to end

    @property
    def busy(self) -> bool:
        self._changed.watch()
        return self._stop is not self._finished

    def start(self, work: Callable[[], None]) -> None:
        self.cancel()
        self._stop = stop = Event()
        Thread(target=self._run, args=(work, stop)).start()
        self._changed.fire()

    def cancel(self) -> None:
        self._stop.set()

    def _run(self, work: Callable[[], None], stop: Event) -> None:
        with self._turn:
            with suppress(Cancelled), cancellable(stop):
                try:
                    checkpoint()
                    work()
                except Exception as error:
                    checkpoint()  # nobody is waiting for cancelled work
                    self._report(explain(error))
            if stop is self._stop:
                self._finished = stop
        self._changed.fire()


@dataclass(frozen=True)
class Reply(Generic[Value]):
    value: Value | None = None
    error: str = ""
    busy: bool = False


class Answers(Generic[Value]):
    """A slow function's results, for a page to show. A *question* is the function's arguments.

    A page asks its question each time it is drawn, and is drawn again when the answer comes. A new question cancels
    the work on the one before. If the function is a generator, each value that it yields is shown meanwhile.
    """

    def __init__(self, function: Callable[..., Value] | Callable[..., Iterator[Value]], keep: int = 4) -> None:
        self.latest: tuple[Question, Value] | None = None  # to show until the next answer comes
        self._function, self._keep = function, keep
        self._work, self._changed, self._lock = Background(), Signal(), Lock()
        self._replies: dict[Question, Reply[Value]] = {}
        self._asked: Question | None = None

    def ask(self, *question: Hashable) -> Reply[Value]:
        self._changed.watch()
        with self._lock:
            reply = self._replies.get(question, Reply(busy=True))
            if question != self._asked:
                self._asked = question
                self._work.cancel()
                if reply.busy:
                    self._work.start(partial(self._answer, question))
            if reply.value is not None:
                self.latest = question, reply.value
        return reply

    def known(self, *question: Hashable) -> Value | None:
        """The answer if it is at hand. Starts no work."""
        return self._replies.get(question, Reply()).value

    def cancel(self) -> None:
        """Stop the work until the question is asked again."""
        with self._lock:
            self._asked = None
            self._work.cancel()

    def _answer(self, question: Question) -> None:
        value, message = None, ""
        try:
            found = self._function(*question)
            if isgenerator(found):
                for value in found:
                    self._publish(question, Reply(value, busy=True))
            else:
                value = found
        except Exception as error:
            checkpoint()
            message = explain(error)
        self._publish(question, Reply(value, message))

    def _publish(self, question: Question, reply: Reply) -> None:
        with self._lock:
            others = [each for each in self._replies if each not in (question, self._asked)]
            for old in others[: max(0, len(others) - self._keep)]:
                del self._replies[old]
            self._replies[question] = reply
            if reply.value is not None:
                self.latest = question, reply.value
        self._changed.fire()


def explain(error: Exception) -> str:
    if isinstance(error, PursuitError):
        return plainly(error)
    logging.getLogger("pursuit_mesa").error("the dashboard's work failed", exc_info=error)
    return f"{type(error).__name__}: {error}"  # such as a fault in a user's own learner
