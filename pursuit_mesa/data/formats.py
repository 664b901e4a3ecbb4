"""Tables on disk, read and written a piece at a time. Rows are labelled with their number in the file."""

import csv
import json
import re
from collections.abc import Generator, Iterable, Iterator
from io import TextIOWrapper
from itertools import chain
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import require_memory
from pursuit_mesa.support.settings import THOUSANDS

FORMATS = ("parquet", "csv")
ROWS_AT_ONCE = 100_000
BYTES_PER_ROW = 80  # at the peak of reading a batch, if its rows have to be sorted
READ_AS_WRITTEN = ("rules_max_rounds", "seed")  # as floats, they would hide a thousands separator or lose digits
SEPARATORS = ",;\t|"
HEADER = re.compile(r"\bprey_dx\b", re.IGNORECASE)  # a column that every kind of table has


def write_table(pieces: Iterable[pd.DataFrame], file: BinaryIO, format_: str) -> None:
    tables = (pa.Table.from_pandas(piece, preserve_index=False) for piece in pieces)
    first = next(tables)
    writer = pyarrow.parquet.ParquetWriter if format_ == "parquet" else pyarrow.csv.CSVWriter
    with writer(file, first.schema) as out:
        for table in chain([first], tables):
            out.write_table(table)


def read_table(file: BinaryIO) -> Generator[pd.DataFrame, None, None]:
    head = file.read(16_384)
    file.seek(0)
    if not head:
        raise PursuitError("the file is empty")
    try:
        yield from _read_parquet(file) if head.startswith(b"PAR1") else _read_csv(file, head)
    except (pa.ArrowException, OSError) as error:
        raise PursuitError(f"the Parquet file is truncated or damaged ({_line(error)})") from None
    except (pd.errors.ParserError, csv.Error) as error:
        raise PursuitError(f"the CSV file is truncated or damaged ({_line(error)})") from None


def _read_parquet(file: BinaryIO) -> Iterator[pd.DataFrame]:
    source, done = pyarrow.parquet.ParquetFile(file), 0
    require_memory(source.metadata.num_rows * BYTES_PER_ROW, f"reading {source.metadata.num_rows:,} rows")
    for piece in source.iter_batches(ROWS_AT_ONCE):
        yield piece.to_pandas(ignore_metadata=True).set_axis(range(done, done + len(piece)))
        done += len(piece)


def _read_csv(file: BinaryIO, head: bytes) -> Iterator[pd.DataFrame]:
    size = file.seek(0, 2)
    require_memory(size / len(head) * head.count(b"\n") * BYTES_PER_ROW, f"reading {size / 1e9:.1f} GB of CSV")
    file.seek(0)
    # UTF-8 or 16. All that matters in a table is ASCII, so a title in another encoding does no harm.
    with TextIOWrapper(file, json.detect_encoding(head), errors="replace") as text:
        line, separator, names = _find_header(text)
        text.seek(0)
        for piece in pd.read_csv(
            text,
            sep=separator,
            skiprows=line - 1,
            dtype={place: str for place, name in enumerate(names) if name.strip().lower() in READ_AS_WRITTEN},
            chunksize=ROWS_AT_ONCE,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
            low_memory=False,
        ):
            for name in piece.select_dtypes(exclude=["number", "bool"]):
                piece[name] = piece[name].astype("category").map(lambda cell: _decimal_point(cell, separator))
            yield piece.set_axis(names, axis=1).set_axis(piece.index + line + 1)


def _find_header(text: TextIOWrapper) -> tuple[int, str, list[str]]:
    """Its line number, its separator and its names."""
    for number in range(1, 101):
        line = text.readline(16_384)
        separator = max(SEPARATORS, key=line.count)
        if HEADER.search(line) and line.count(separator) > 3:
            return number, separator, next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    raise PursuitError("this is not a batch, Q-table or policy in Parquet or CSV: it has no column prey_dx")


def _decimal_point(cell: object, separator: str) -> object:
    """Outside a file with semicolons 1,234 is ambiguous. It stays as it is, to be refused."""
    if not isinstance(cell, str) or (separator != ";" and THOUSANDS.fullmatch(cell)):
        return cell
    return cell.replace(",", ".")


def _line(error: Exception) -> str:
    return " ".join(str(error).split())
