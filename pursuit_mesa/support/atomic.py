"""Writing files so that a kill or a full disk leaves the old ones whole."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from pursuit_mesa.support.errors import PursuitError


def require_free(paths: Iterable[Path], force: bool) -> None:
    """Refuse, before any work is done, what could not be written or would be overwritten."""
    for path in paths:
        if path.is_dir():
            raise PursuitError(f"{path} is a folder, not a file")
        if path.exists() and not force:
            raise PursuitError(f"{path} exists; choose another place, or overwrite it with --force (force=True)")
        folder = next(each for each in path.absolute().parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise PursuitError(f"cannot write {path}: {folder} is not a writable folder")


@contextmanager
def atomic(path: Path, force: bool) -> Iterator[Path]:
    """A temporary file to write, which takes the place of `path` only once it is complete."""
    require_free([path], force)
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file)
        require_free([path], force)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_files(folder: Path, contents: Mapping[str, bytes], force: bool) -> None:
    """None of the files is put in place until all are written."""
    with ExitStack() as stack:
        for name, content in contents.items():
            stack.enter_context(atomic(folder / name, force)).write_bytes(content)
