"""Writing files so that a kill or a full disk leaves the old ones whole."""

import os
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from operator import methodcaller
from pathlib import Path
from typing import BinaryIO

from pursuit_mesa.support.errors import PursuitError

Writer = Callable[[BinaryIO], object]


def require_free(paths: Iterable[Path], force: bool, inputs: Collection[Path] = ()) -> None:
    """Refuse, before any work is done, what could not be written or would be overwritten. `inputs` never may be."""
    for path in paths:
        if path.is_dir():
            raise PursuitError(f"{path} is a folder, not a file")
        target = path.resolve()  # "new/../a" is "a" once the folder is made
        for source in inputs:
            if target.exists() and source.exists() and target.samefile(source):
                raise PursuitError(f"writing {path} would overwrite the input {source}; choose another place")
        if target.exists() and not force:
            raise PursuitError(f"{path} exists; choose another place, or overwrite it with --force (force=True)")
        folder = next(each for each in path.absolute().parents if each.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise PursuitError(f"cannot write {path}: {folder} is not a writable folder")


def write_files(folder: Path, contents: Mapping[str, bytes | Writer], force: bool, stale: Iterable[str] = ()) -> None:
    """None of the files is put in place until all are written. A content may be a function that fills an open file.

    `stale` names what an earlier run may have left. Those not written now are removed last, which takes `force` too.
    """
    paths = {folder / name: content for name, content in contents.items()}
    leftovers = [folder / name for name in stale if name not in contents and (folder / name).is_file()]
    require_free([*paths, *leftovers], force)
    with ExitStack() as stack:
        drafts = {path: stack.enter_context(_draft(path, content)) for path, content in paths.items()}
        require_free(paths, force)
        for path, draft in drafts.items():
            draft.replace(path)
    for path in leftovers:
        path.unlink(missing_ok=True)


@contextmanager
def _draft(path: Path, content: bytes | Writer) -> Iterator[Path]:
    """A hidden file beside `path`, with the content safely on disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex[:12]}.part")
    try:
        _write(draft, content if callable(content) else methodcaller("write", content), path)
        yield draft
    finally:
        draft.unlink(missing_ok=True)


def _write(draft: Path, writer: Writer, path: Path) -> None:
    try:
        with draft.open("wb") as file:
            writer(file)
            file.flush()
            os.fsync(file)
    except OSError as error:  # which names no file, or one that the user has never heard of
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
