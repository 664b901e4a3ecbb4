"""A file on its way from the browser."""

from collections.abc import Callable
from contextlib import closing
from tempfile import TemporaryFile
from typing import BinaryIO

import solara

from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.files.saved import KINDS, Saved, read

MAX_UPLOAD_BYTES = 2_000_000_000


class Upload:
    """Pieces gather on disk. The browser sends each once `pieces` shows that the one before has come."""

    def __init__(self, loaded: Callable[[str, Saved], None], report: Callable[[str], None]) -> None:
        self.pieces, self.reading = solara.reactive(0), Background(report)
        self._loaded, self._report = loaded, report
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

    def close(self) -> None:
        file, self._file = self._file, None
        if file:
            file.close()

    def _append(self, name: str, size: int, offset: int, data: bytes) -> None:
        if offset == 0:
            self.close()
            self._report("")
            self._file = TemporaryFile()  # noqa: SIM115
        if (file := self._file) is None:
            return
        file.seek(offset)  # a piece may be sent twice
        file.write(data)

        def work() -> None:
            with closing(file):
                self._loaded(name, read(file, name, tuple(KINDS)))

        if file.tell() >= size:
            file.seek(0)
            self._file = None
            self.reading.start(work)
