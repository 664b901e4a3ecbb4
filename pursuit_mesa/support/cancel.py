"""Stopping and following long work. Compiled loops run in short stretches and call `checkpoint` between them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_signals: ContextVar[tuple[Event, ...]] = ContextVar("signals", default=())
_watcher: ContextVar[Callable[[str, int, int], object] | None] = ContextVar("watcher", default=None)


class Cancelled(Exception):
    """The work was told to stop."""


@contextmanager
def cancellable(signal: Event) -> Iterator[None]:
    """Work inside this block raises `Cancelled` soon after `signal` is set."""
    token = _signals.set((*_signals.get(), signal))
    try:
        yield
    finally:
        _signals.reset(token)


def checkpoint() -> None:
    if any(signal.is_set() for signal in _signals.get()):
        raise Cancelled


@contextmanager
def watching_progress(watcher: Callable[[str, int, int], object]) -> Iterator[None]:
    """Work inside this block that has no `progress` argument tells `watcher` what it is, how much is done and of what."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_progress(work: str, done: int, total: int) -> None:
    if watcher := _watcher.get():
        watcher(work, done, total)
