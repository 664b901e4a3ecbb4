"""Telling the page that something changed."""

from itertools import count

import solara


class Signal:
    """A component that calls `watch` is drawn again after each `fire`."""

    def __init__(self) -> None:
        self._numbers, self._latest = count(1), solara.reactive(0)

    def watch(self) -> int:
        return self._latest.value

    def fire(self) -> None:
        self._latest.value = next(self._numbers)
