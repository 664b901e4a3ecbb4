"""A file on its way from the browser."""

from collections.abc import Callable
from functools import partial
from tempfile import TemporaryFile
from typing import Any, BinaryIO

from pursuit_mesa.dashboard.logic.words import plainly
from pursuit_mesa.dashboard.state.background import Background
from pursuit_mesa.dashboard.state.signals import Watched
from pursuit_mesa.files.saved import KINDS, Saved, read
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError

MAX_UPLOAD_BYTES = 2_000_000_000
QUESTIONS = {
    "tau": "does not say at what temperature τ its values are used.",
    "rules": "does not say under what rules it was made.",
}


class Upload:
    """Pieces gather on disk. The browser sends each once `pieces` shows that the one before has come."""

    def __init__(self, loaded: Callable[[str, Saved], None], report: Callable[[str], None]) -> None:
        self.pieces, self.reading = Watched(0), Background(report)
        self.question = Watched[tuple[str, str] | None](None)  # the setting that the file lacks, and the words
        self._loaded, self._report, self._name = loaded, report, ""
        self._file: BinaryIO | None = None
        self._told: dict[str, Any] = {}

    def receive(self, name: str, size: int, offset: int, data: bytes) -> None:
        try:
            if max(size, offset + len(data)) > MAX_UPLOAD_BYTES:
                self._report(f"{name} has {size / 1e9:,.2f} GB; the limit is {MAX_UPLOAD_BYTES / 1e9:g} GB")
            else:
                self._append(name, size, offset, data)
        except OSError as error:
            self.close()
            self._report(f"{name} cannot be stored while it is read: {error.strerror}")
        self.pieces.set(self.pieces.value + 1)

    def read(self, **told: Any) -> None:
        """A file that does not state its rules, or a Q-table's τ, waits to be told them."""
        file, name, self._file = self._file, self._name, None
        self._told = told = self._told | told

        def work(file: BinaryIO) -> None:
            try:
                file.seek(0)
                tau = Learning(tau=told["tau"]).tau if "tau" in told else None
                with open(file.fileno(), "rb", closefd=False) as borrowed:  # reading closes what it is given
                    self._loaded(name, read(borrowed, name, tuple(KINDS), assumed=told.get("rules"), tau=tau))
            except PursuitError as error:
                lacking = error.setting or ""
                if lacking not in QUESTIONS or (lacking == "rules" and lacking in told):
                    raise
                self._file = file
                self.question.set((lacking, plainly(error) if lacking in told else f"{name} {QUESTIONS[lacking]}"))
            finally:
                if self._file is not file:
                    file.close()

        self.question.set(None)
        if file:
            self.reading.start(partial(work, file))

    def close(self) -> None:
        file, self._file, self._told = self._file, None, {}
        self.question.set(None)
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
