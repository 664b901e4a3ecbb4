"""Batches, Q-tables and policies as files.

A file is the object's frame plus *stamp* columns, the same on every row, that say what it was made under.
Unlike metadata or a comment line, columns survive filtering and re-saving in pandas and spreadsheets.
"""

from collections.abc import Iterator, Mapping
from contextlib import closing
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from pursuit_mesa.data import transitions_reader
from pursuit_mesa.data.columns import RULES_PREFIX, Columns
from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.formats import FORMATS, read_table, write_table
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.support.atomic import atomic
from pursuit_mesa.support.errors import PursuitError

FORMAT_VERSION = 1

Saved = EpisodeBatch | QTable | Policy
KINDS: dict[type, str] = {EpisodeBatch: "a batch of episodes", QTable: "a Q-table", Policy: "a policy"}
TELLTALE_COLUMNS: dict[str, type] = {"round": EpisodeBatch, "value": QTable, "probability": Policy}


def save(thing: Saved, path: str | Path, force: bool = False) -> None:
    """Write a .parquet or .csv file. An existing one is replaced only with `force`."""
    format_ = format_of(Path(path))
    with atomic(Path(path), force) as temporary, temporary.open("wb") as file:
        write_table(stamped_frames(thing), file, format_)


def load(path: str | Path, rules: Rules | None = None) -> Any:
    """The batch, Q-table or policy in a file. `rules` must agree with the file's, or stand in if it has none."""
    with Path(path).open("rb") as file:
        return read(file, str(path), tuple(KINDS), rules, rules)


def read(
    file: BinaryIO,
    name: str,
    kinds: tuple[type, ...],
    expected: Rules | None = None,
    assumed: Rules | None = None,
) -> Any:
    """Like `load`, for an open file that should hold one of `kinds`. `assumed` serves if it states no rules."""
    try:
        with closing(read_table(file)) as pieces:
            return _read(pieces, kinds, expected, assumed)
    except PursuitError as error:
        raise PursuitError(f"{name}: {error}") from None


def format_of(path: Path) -> str:
    if (format_ := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise PursuitError(f"{path} should end in .parquet or .csv")
    return format_


def stamped_frames(thing: Saved) -> Iterator[pd.DataFrame]:
    learning = (
        thing.learning.model_dump(
            include={"alpha", "gamma", "tau", "learner", "ratio", "passes", "decay", "hysteresis"}
        )
        if isinstance(thing, QTable)
        else {}
    )
    for frame in thing.frames() if isinstance(thing, EpisodeBatch) else [thing.to_frame()]:
        yield stamp(frame, thing.rules, thing.seed, learning)


def stamp(frame: pd.DataFrame, rules: Rules, seed: int | None, more: Mapping[str, Any] | None = None) -> pd.DataFrame:
    """The format version comes last, so that a CSV cut anywhere in a row lacks it."""
    stamps = {RULES_PREFIX + name: value for name, value in list(rules)[:8]} | {**(more or {}), "seed": seed}
    stamps["format_version"] = FORMAT_VERSION
    codes = np.zeros(len(frame), np.int8)
    return frame.assign(
        **{
            name: pd.Categorical.from_codes(codes, [value]) if isinstance(value, str) else value
            for name, value in stamps.items()
            if value is not None
        }
    )


def _read(
    pieces: Iterator[pd.DataFrame], kinds: tuple[type, ...], expected: Rules | None, assumed: Rules | None
) -> Saved:
    first = Columns(next(pieces, pd.DataFrame()))
    if first.frame.empty:
        raise PursuitError("the table has no rows")
    stamped = _check_version(first)
    found = [kind for column, kind in TELLTALE_COLUMNS.items() if column in first]
    if (kind := next((each for each in found if each in kinds), None)) is None:
        holds = KINDS[found[0]] if found else f"none of the columns {', '.join(TELLTALE_COLUMNS)}"
        raise PursuitError(f"this should be {' or '.join(KINDS[each] for each in kinds)}, but the file holds {holds}")
    if (rules := first.stated_rules() or assumed) is None:
        raise PursuitError(
            "the file does not say what rules it was made under; "
            "state them with --assume-rules and the rule flags (in Python, rules=)"
        )
    first.require_rules(expected or rules)
    frames, seed = chain([first.frame], map(_checked, pieces)), _seed(first)
    if kind is EpisodeBatch:
        return EpisodeBatch(rules, transitions_reader.read(rules, frames, not stamped), seed)
    table = (QTable if kind is QTable else Policy).from_frame(pd.concat(frames), rules)
    table.seed = seed
    return table


def _checked(piece: pd.DataFrame) -> pd.DataFrame:
    _check_version(columns := Columns(piece))
    return columns.frame


def _check_version(columns: Columns) -> bool:
    """Whether the table states its format version, which must be one that this release reads."""
    if columns.constant("format_version") is None:
        return False
    if (version := columns.whole_numbers("format_version", 1, 10**6)[0]) > FORMAT_VERSION:
        raise PursuitError(
            f"the file has format version {version}, newer than this release reads ({FORMAT_VERSION}); "
            "upgrade pursuit-mesa"
        )
    return True


def _seed(columns: Columns) -> int | None:
    """The seed, if all rows share one: episodes from several seeds may have been put together."""
    if "seed" not in columns or len(np.unique(seeds := columns.numbers("seed", optional=True))) > 1:
        return None
    return None if np.isnan(seeds[0]) else int(Decimal(str(columns["seed"].iloc[0])))
