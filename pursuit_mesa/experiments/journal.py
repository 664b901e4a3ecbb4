"""A sweep's folder: which study it holds, and the runs finished so far."""

import hashlib
import inspect
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pursuit_mesa.experiments.jobs import Row
from pursuit_mesa.experiments.report import versions
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.learning.learners import added_learners
from pursuit_mesa.training.orders import added_orders
from pursuit_mesa.support.atomic import write_files
from pursuit_mesa.support.errors import PursuitError

FORMAT_VERSION = 1


class Journal:
    """One line of JSON for each finished job. A line cut short by a kill is dropped, and its job redone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        path.touch()
        written = path.read_bytes()
        whole = written[: written.rfind(b"\n") + 1]
        try:
            self.rows: list[Row] = [row for line in whole.splitlines() for row in json.loads(line)]
        except ValueError as error:
            raise PursuitError(f"{path} is damaged ({error}); delete it to run the study afresh") from None
        os.truncate(path, len(whole))

    def add(self, rows: list[Row]) -> None:
        with self.path.open("a") as file:
            file.write(json.dumps(rows) + "\n")
            file.flush()
            os.fsync(file)
        self.rows += rows


@contextmanager
def open_journal(folder: Path, study: Study) -> Iterator[Journal]:
    """Claim a new or empty folder, or one that holds this same study."""
    label, fingerprint = folder / "study.json", _fingerprint(study)
    if not label.exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise PursuitError(f"{folder} holds other files; choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise PursuitError(f"another sweep is running in {folder}") from None
    with lock:
        if not label.exists():
            about = {
                "format_version": FORMAT_VERSION,
                "fingerprint": fingerprint,
                "study": study.model_dump(),
            }
            write_files(
                folder,
                {label.name: json.dumps(about | {"versions": versions()}, indent=2, default=str).encode()},
                False,
            )
        elif _stored_fingerprint(label) != fingerprint:
            raise PursuitError(
                f"{folder} holds another study (other settings, trials or seed, or other code in an added learner "
                "or order: see its study.json); choose another folder"
            )
        yield Journal(folder / "runs.jsonl")


def _stored_fingerprint(label: Path) -> Any:
    try:
        about = json.loads(label.read_bytes())
        if about["format_version"] > FORMAT_VERSION:
            raise PursuitError(f"{label} has a newer format version than this release reads; upgrade pursuit-mesa")
        return about["fingerprint"]
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError):
        return None


def _fingerprint(study: Study) -> str:
    """Of all that decides the results. Defaults are left out, so that a setting added later does not change it."""
    runs = study.runs()
    added = [added_orders.get(run.method) for run in runs]
    added += [getattr(added_learners.get(run.learning.learner), "py_func", None) for run in runs]
    code = [_code_of(function) for function in dict.fromkeys(added) if function]
    decisive = [study.trials, study.seed, [run.model_dump(exclude_defaults=True) for run in runs], code]
    return hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()


def _code_of(function: Any) -> list[str]:
    """What a function does: its instructions, its constants and the plain values that it refers to."""
    codes, parts = [function.__code__], [repr(function.__defaults__)]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
        referred = [function.__globals__.get(name) for name in code.co_names]
        values = [*code.co_consts, *referred, *inspect.getclosurevars(function).nonlocals.values()]
        parts += [code.co_code.hex(), *code.co_names]
        parts += [repr(value) for value in values if isinstance(value, int | float | str | tuple)]
    return parts
