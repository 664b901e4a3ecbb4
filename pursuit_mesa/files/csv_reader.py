"""Reading a CSV file as people save it, in pieces whose rows are labelled with their line number."""

import csv
import json
import math
from collections.abc import Generator
from io import TextIOWrapper
from typing import BinaryIO

import pandas as pd

from pursuit_mesa.data.columns import number, require_memory_to_read
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import THOUSANDS

ROWS_AT_ONCE = 100_000
SEPARATORS = ",;\t|"
LONGEST_LINE = 16_384
PLAIN = str.maketrans(",−", ".-")  # the decimal comma and the minus sign of some locales


def read_csv(file: BinaryIO, telltale: str) -> Generator[pd.DataFrame, None, None]:
    """Cells stay text, each distinct one stored once. As floats they would lose digits, or hide that 2 was 2.000."""
    head = file.read(LONGEST_LINE)
    require_memory_to_read(file.seek(0, 2) * head.count(b"\n") // len(head))
    file.seek(0)
    # UTF-8 or 16. All that matters in a table is ASCII, so a title in another encoding does no harm.
    with TextIOWrapper(file, json.detect_encoding(head), errors="replace") as text:
        try:
            line, separator, names = _find_header(text, telltale)
            text.seek(0)
            for piece in pd.read_csv(
                text,
                sep=separator,
                skiprows=line - 1,
                dtype="category",
                decimal="\a",  # no such mark occurs, which keeps pandas 3.1 from making numbers of the categories
                chunksize=ROWS_AT_ONCE,
                skip_blank_lines=False,
                skipinitialspace=True,
                index_col=False,
                low_memory=False,
            ):
                columns = {name: _with_plain_numbers(column.array, separator) for name, column in piece.items()}
                yield pd.DataFrame(columns, piece.index + line + 1, copy=False).set_axis(names, axis=1)
        except (pd.errors.ParserError, csv.Error) as error:
            raise PursuitError(f"the CSV file is truncated or damaged ({' '.join(str(error).split())})") from None


def _find_header(text: TextIOWrapper, telltale: str) -> tuple[int, str, list[str]]:
    """Its line number, its separator and its names."""
    for line_number in range(1, 101):
        line = text.readline(LONGEST_LINE)
        separator = max(SEPARATORS, key=line.count)
        names = next(csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True), [])
        if len(names) > 2 and telltale in (name.strip().lower() for name in names):
            return line_number, separator, names
    raise PursuitError(f"this is not a table of ours in Parquet or CSV: it has no column {telltale}")


def _is_number(cell: str, separator: str) -> bool:
    """Outside a file with semicolons 1,234 is ambiguous. It stays as it is, to be refused."""
    return math.isfinite(number(cell.translate(PLAIN))) and (separator == ";" or not THOUSANDS.fullmatch(cell))


def _with_plain_numbers(column: pd.Categorical, separator: str) -> pd.Categorical:
    cells = [str(cell) for cell in column.categories.tolist()]
    written = [cell.translate(PLAIN) if _is_number(cell, separator) else cell for cell in cells]
    return column if written == cells else pd.Categorical(written).take(column.codes, allow_fill=True)
