"""Batches, Q-tables and policies as files: the object's frame, with stamps."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd

from pursuit_mesa.data import transitions_reader
from pursuit_mesa.data.columns import Columns
from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.data.seed_column import Seeds
from pursuit_mesa.data.stamps import format_version, require_rules, stamp, stated_learning, stated_rules
from pursuit_mesa.files.formats import FORMATS, read_table, write_table
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.support.atomic import write_files
from pursuit_mesa.support.errors import PursuitError, require_suffix, require_type

Saved = EpisodeBatch | QTable | Policy
KINDS: dict[type, str] = {EpisodeBatch: "a batch of episodes", QTable: "a Q-table", Policy: "a policy"}
TELLTALE_COLUMNS: dict[str, type] = {"round": EpisodeBatch, "value": QTable, "probability": Policy}


def save(thing: Saved, path: str | Path, force: bool = False) -> None:
    """Write a .parquet or .csv file. An existing one is replaced only with `force`."""
    require_type("thing", thing, *KINDS)
    path = Path(path)
    format_ = require_suffix(path, *FORMATS)
    write_files(path.parent, {path.name: lambda file: write_table(stamped_frames(thing), file, format_)}, force)


def load(path: str | Path, rules: Rules | None = None, tau: float | None = None) -> Any:
    """The batch, Q-table or policy in a file.

    `rules`, and a Q-table's `tau`, must agree with the file's, or stand in if it has none.
    """
    with Path(path).open("rb") as file:
        return read(file, str(path), tuple(KINDS), rules, rules, tau)


def read(
    file: BinaryIO,
    name: str,
    kinds: tuple[type, ...],
    expected: Rules | None = None,
    assumed: Rules | None = None,
    tau: float | None = None,
) -> Any:
    """Like `load`, for an open file that should hold one of `kinds`. `assumed` serves if it states no rules."""
    try:
        with closing(read_table(file)) as pieces:
            return _read(pieces, kinds, expected, assumed, tau)
    except PursuitError as error:
        raise PursuitError(f"{name}: {error}", error.setting) from None


def stamped_frames(thing: Saved) -> Iterator[pd.DataFrame]:
    for frame in thing.frames() if isinstance(thing, EpisodeBatch) else [thing.to_frame()]:
        yield stamp(frame, thing.rules, thing.seed, thing.learning if isinstance(thing, QTable) else None)


def _read(
    pieces: Iterator[pd.DataFrame],
    kinds: tuple[type, ...],
    expected: Rules | None,
    assumed: Rules | None,
    tau: float | None,
) -> Saved:
    first = Columns(next(pieces, pd.DataFrame()))
    if first.frame.empty:
        raise PursuitError("the table has no rows")
    is_stamped, kind = format_version(first) is not None, _kind(first, kinds)
    if tau is not None and kind is not QTable:
        raise PursuitError(f"only a Q-table takes a tau, and the file holds {KINDS[kind]}", "tau")
    if (stated := stated_rules(first) or assumed) is None:
        raise PursuitError(
            "the file does not say what rules it was made under; "
            "state them with --assume-rules and the rule flags (in Python, rules=)"
        )
    require_rules(first, rules := expected or stated)
    frames = chain([first.frame], pieces)
    if kind is EpisodeBatch:
        return EpisodeBatch(rules, *transitions_reader.read(rules, frames, may_end_midway=not is_stamped))
    whole, seeds = Columns(pd.concat(Columns(each).frame for each in frames)), Seeds()
    if kind is QTable:
        table: QTable | Policy = QTable.from_frame(whole.frame, rules, stated_learning(whole, tau))
    else:
        table = Policy.from_frame(whole.frame, rules)
    seeds.read(whole)
    table.seed = seeds.shared
    return table


def _kind(columns: Columns, kinds: tuple[type, ...]) -> type:
    """An extra column may be named like another kind's telltale."""
    found = [kind for column, kind in TELLTALE_COLUMNS.items() if column in columns]
    if len(found) > 1:
        found = [EpisodeBatch] if "next_prey_dx" in columns else [each for each in found if each is not EpisodeBatch]
    if len(found) > 1:
        if "tau" not in columns and "format_version" not in columns:
            raise PursuitError("the table has both a Q-table's column value and a policy's probability; drop one")
        found = [QTable if "tau" in columns else Policy]
    if not found or found[0] not in kinds:
        holds = KINDS[found[0]] if found else f"none of the columns {', '.join(TELLTALE_COLUMNS)}"
        raise PursuitError(f"this should be {' or '.join(KINDS[each] for each in kinds)}, but the file holds {holds}")
    return found[0]
