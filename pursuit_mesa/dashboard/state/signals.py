"""Telling the page that something changed."""

from contextvars import Context
from itertools import count
from typing import Generic, TypeVar

import solara

Value = TypeVar("Value")


class Signal:
    """A component that calls `watch` is drawn again after each `fire`."""

    def __init__(self) -> None:
        self._numbers, self._latest = count(1), solara.reactive(0)

    def watch(self) -> int:
        return self._latest.value

    def fire(self) -> None:
        """Solara draws the page in the thread that fires. A new context keeps that drawing from being cancelled
        along with the thread's own work."""
        Context().run(self._latest.set, next(self._numbers))


class Watched(Generic[Value]):
    """A component that reads `value` is drawn again after each `set` that changes it."""

    def __init__(self, value: Value) -> None:
        self._value, self._changed = value, Signal()

    @property
    def value(self) -> Value:
        self._changed.watch()
        return self._value

    def set(self, value: Value) -> None:
        if value != self._value:
            self._value = value
            self._changed.fire()
