"""Tables on disk, read and written a piece at a time."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import copy_context
from itertools import chain
from typing import BinaryIO, TypeVar

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from pursuit_mesa.files.csv_reader import read_csv
from pursuit_mesa.files.parquet_reader import read_parquet
from pursuit_mesa.support.errors import PursuitError

FORMATS = ("parquet", "csv")
UNREAD = {  # by their first bytes
    b"PK\x03\x04": "an Excel workbook (.xlsx) or another zip archive; save the sheet as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook (.xls); save the sheet as CSV",
    b"\x1f\x8b": "compressed with gzip (.gz); unpack it first",
}

Piece = TypeVar("Piece")


def write_table(pieces: Iterable[pd.DataFrame], file: BinaryIO, format_: str) -> None:
    tables = (pa.Table.from_pandas(piece, preserve_index=False, nthreads=1) for piece in pieces)
    first = next(tables)
    writer = pyarrow.parquet.ParquetWriter if format_ == "parquet" else pyarrow.csv.CSVWriter
    with writer(file, first.schema) as out, closing(_ahead(tables)) as rest:
        for table in chain([first], rest):
            out.write_table(table)


def read_table(file: BinaryIO, telltale: str = "action") -> Generator[pd.DataFrame, None, None]:
    """Rows are labelled with their number in the file. A CSV's header is the line that names the `telltale` column."""
    head = file.read(4)
    file.seek(0)
    if not head:
        raise PursuitError("the file is empty")
    for signature, what in UNREAD.items():
        if head.startswith(signature):
            raise PursuitError(f"only Parquet and CSV are read, and this file is {what}")
    with closing(read_parquet(file) if head == b"PAR1" else read_csv(file, telltale)) as pieces:
        yield from _ahead(pieces)


def _ahead(pieces: Iterator[Piece]) -> Generator[Piece, None, None]:
    """The same pieces, each made on another core while the one before is used."""
    context = copy_context()  # which holds the signals that cancel work

    def make_next() -> Piece | None:
        return context.run(next, pieces, None)

    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(make_next)
        while (piece := coming.result()) is not None:
            coming = pool.submit(make_next)
            yield piece
