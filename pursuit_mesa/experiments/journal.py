"""A sweep's folder: which study and which added code it holds, and the runs finished so far."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.study import Study
from pursuit_mesa.experiments.trial import Row
from pursuit_mesa.support.atomic import write_files
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.plugins import PluginError
from pursuit_mesa.support.versions import versions

FORMAT_VERSION = 2
LABEL, RUNS = "study.json", "runs.jsonl"


class Journal:
    """One line of JSON for each finished job. A line cut short by a kill is dropped, and its job redone."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / RUNS
        written = self.path.read_bytes() if self.path.exists() else b""
        self._length = written.rfind(b"\n") + 1
        try:
            rows = [row for line in written[: self._length].splitlines() for row in json.loads(line)]
            self.rows = _latest(rows)
        except (ValueError, KeyError, TypeError) as error:
            raise PursuitError(f"{self.path} is damaged ({error}); delete it to run the study afresh") from None

    @property
    def done(self) -> set[tuple[int, int]]:
        """Without the runs that an earlier release finished with fewer measures."""
        return {key for key, row in self.rows.items() if MEASURES.keys() <= row.keys()}

    def add(self, rows: list[Row]) -> None:
        line = json.dumps(rows).encode() + b"\n"
        try:
            with self.path.open("ab") as file:
                file.truncate(self._length)
                file.write(line)
                file.flush()
                os.fsync(file)
        except OSError as error:
            raise OSError(error.errno, error.strerror, str(self.path)) from None
        self._length += len(line)
        self.rows |= _latest(rows)

    def forget(self, places: set[int]) -> None:
        self.rows = {key: row for key, row in self.rows.items() if row["run"] not in places}
        line = json.dumps(list(self.rows.values())).encode() + b"\n"
        write_files(self.path.parent, {RUNS: line}, force=True)
        self._length = len(line)


@contextmanager
def open_journal(folder: Path, study: Study) -> Iterator[Journal]:
    """Claim a new or empty folder, or one that holds this same study."""
    if not (folder / LABEL).exists() and any(not path.name.startswith(".") for path in folder.glob("*")):
        raise PursuitError(f"{folder} holds other files; choose a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise PursuitError(f"another sweep is running in {folder}") from None
    with lock:
        runs = study.runs()
        added = dict.fromkeys(each for run in runs for each in run.added_code())
        code = {f"{each.kind} {each.name}": each.digest() for each in added}
        label = {"format_version": FORMAT_VERSION, "fingerprint": _fingerprint(study, runs), "code": code}
        label |= {"study": study.model_dump(), "versions": versions()}
        if code:  # what its parameters' defaults were, whatever becomes of that code
            label["columns"] = [run.columns() for run in runs]
        journal = Journal(folder)
        if (folder / LABEL).exists():
            _take_over(folder, study, runs, label, journal)
        _write_label(folder, label)
        try:
            yield journal
        except PluginError:
            _write_label(folder, label | {"code_failed": True})
            raise


def read_label(folder: Path) -> dict[str, Any]:
    try:
        label = json.loads((folder / LABEL).read_bytes())
        version, _, _ = label["format_version"] + 0, label["fingerprint"], label["study"]
    except (ValueError, KeyError, TypeError):
        raise PursuitError(f"{folder / LABEL} is damaged, or is not a sweep's; choose another folder") from None
    if version > FORMAT_VERSION:
        raise PursuitError(f"{folder / LABEL} has a newer format version than this release reads; upgrade pursuit-mesa")
    return label


def _latest(rows: list[Row]) -> dict[tuple[int, int], Row]:
    return {(row["run"], row["trial"]): row for row in rows}


def _take_over(folder: Path, study: Study, runs: list[Run], ours: dict[str, Any], journal: Journal) -> None:
    """Runs of added code that has since changed are never used. They are dropped only if that code had failed."""
    stored = read_label(folder)
    if stored["fingerprint"] != ours["fingerprint"]:
        if "code" in stored or _fingerprint(theirs := Study(**stored["study"]), theirs.runs()) != ours["fingerprint"]:
            raise PursuitError(
                f"{folder} holds another study (other settings, trials or seed: see its {LABEL}); choose another folder"
            )
        if journal.rows:  # format 1 mixed a digest of bytecode into the fingerprint
            raise PursuitError(
                f"{folder} holds runs of added code that this release cannot check; choose another folder"
            )
    if (holdout := stored["study"].get("holdout_seed")) not in (None, study.holdout_seed):
        raise PursuitError(f"{folder} holds this study with holdout_seed = {holdout}; choose another folder")
    changed = {name.split()[1] for name, _ in stored.get("code", {}).items() ^ ours["code"].items()}
    names = ({run.method, run.rules.flee, run.columns()["learner"]} for run in runs)
    outdated = {place for place, used in enumerate(names) if used & changed} & {place for place, _ in journal.rows}
    if outdated and not stored.get("code_failed"):
        raise PursuitError(
            f"{folder} holds runs of {', '.join(sorted(changed))}, whose code has changed since; choose another folder"
        )
    if outdated:
        journal.forget(outdated)


def _write_label(folder: Path, label: dict[str, Any]) -> None:
    """Unless nothing but the versions would change, so that those stay the ones that the sweep began with."""
    content, ignored = json.dumps(label, indent=2, default=str), {"versions": None}
    if not (folder / LABEL).exists() or read_label(folder) | ignored != json.loads(content) | ignored:
        write_files(folder, {LABEL: content.encode()}, force=True)


def _fingerprint(study: Study, runs: list[Run]) -> str:
    """Of the settings that decide the results. Defaults are left out, so that a setting added later changes nothing."""
    decisive = [study.trials, study.seed, [run.model_dump(exclude_defaults=True) for run in runs], []]
    return hashlib.sha256(json.dumps(decisive, sort_keys=True).encode()).hexdigest()
