"""Stopping long work. Compiled loops run in short stretches and call `checkpoint` between them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event

_signals: ContextVar[tuple[Event, ...]] = ContextVar("signals", default=())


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
