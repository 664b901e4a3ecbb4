"""Files on their way to the browser. They belong to the tab, so nothing that happens on a page can lose one."""

from collections.abc import Callable
from itertools import count
from typing import NamedTuple

from pursuit_mesa.dashboard.state.signals import Watched


class Download(NamedTuple):
    number: int
    name: str
    content: Callable[[], bytes]


class Downloads:
    def __init__(self) -> None:
        self.waiting = Watched[tuple[Download, ...]](())
        self._numbers = count()

    def ask(self, name: str, content: Callable[[], bytes]) -> None:
        self.waiting.set((*self.waiting.value, Download(next(self._numbers), name, content)))

    def finish(self, download: Download) -> None:
        self.waiting.set(tuple(each for each in self.waiting.value if each is not download))
