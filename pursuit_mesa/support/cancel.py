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
    """Long work inside this block tells `watcher` what it is, how much of it is done, and how much there is."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report_progress(work: str, done: int, total: int) -> bool:
    """Returns whether anyone is watching."""
    if watcher := _watcher.get():
        watcher(work, done, total)
    return watcher is not None
