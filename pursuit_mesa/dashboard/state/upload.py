"""A file on its way from the browser."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryFile
from typing import BinaryIO

import solara

from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.files.saved import KINDS, Saved, read
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError

MAX_UPLOAD_BYTES = 2_000_000_000


class Upload:
    """Pieces gather on disk. The browser sends each once `pieces` shows that the one before has come."""

    def __init__(self, loaded: Callable[[str, Saved], None], report: Callable[[str], None]) -> None:
        self.pieces, self.reading = solara.reactive(0), Background(report)
        self.question = solara.reactive("")
        self._loaded, self._report, self._name = loaded, report, ""
        self._file: BinaryIO | None = None

    def receive(self, name: str, size: int, offset: int, data: bytes) -> None:
        try:
            if max(size, offset + len(data)) > MAX_UPLOAD_BYTES:
                self._report(f"{name} has {size / 1e9:,.2f} GB; the limit is {MAX_UPLOAD_BYTES / 1e9:g} GB")
            else:
                self._append(name, size, offset, data)
        except OSError as error:
            self.close()
            self._report(f"{name} cannot be stored while it is read: {error.strerror}")
        self.pieces.value += 1

    def read(self, tau: str = "") -> None:
        """A Q-table that does not state its τ waits to be told it."""
        file, name, self._file = self._file, self._name, None

        def work(file: BinaryIO) -> None:
            try:
                file.seek(0)
                with open(file.fileno(), "rb", closefd=False) as borrowed:  # reading closes what it is given
                    self._loaded(name, read(borrowed, name, tuple(KINDS), tau=Learning(tau=tau).tau if tau else None))
            except PursuitError as error:
                if error.setting != "tau":
                    raise
                self._file = file
                self.question.set(
                    str(error) if tau else f"{name} does not say at what temperature τ its values are used."
                )
            finally:
                if self._file is not file:
                    file.close()

        self.question.set("")
        if file:
            self.reading.start(partial(work, file))

    def close(self) -> None:
        file, self._file = self._file, None
        self.question.set("")
        if file:
            file.close()

    def _append(self, name: str, size: int, offset: int, data: bytes) -> None:
        if offset == 0:
            self.close()
            self._report("")
            self._file = TemporaryFile(buffering=0)  # noqa: SIM115
        if (file := self._file) is None:
            return
        file.seek(offset)  # a piece may be sent twice
        file.write(data)
        if file.tell() >= size:
            self._name = name
            self.read()
