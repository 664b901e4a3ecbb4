"""Reading a Parquet file in pieces, whose rows are labelled with their position from 0."""

from collections.abc import Generator
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from pursuit_mesa.data.columns import require_memory_to_read
from pursuit_mesa.support.errors import PursuitError

ROWS_AT_ONCE = 500_000


def read_parquet(file: BinaryIO) -> Generator[pd.DataFrame, None, None]:
    try:
        source, done = pyarrow.parquet.ParquetFile(file), 0
        require_memory_to_read(source.metadata.num_rows)
        constants = _constants(source.metadata)
        varying = [name for name in source.schema_arrow.names if name not in constants]
        groups = range(source.num_row_groups)
        for piece in (each for group in groups for each in source.iter_batches(ROWS_AT_ONCE, [group], varying)):
            codes = np.zeros(len(piece), np.int8)
            columns = {name: _array(column) for name, column in zip(piece.schema.names, piece.columns, strict=True)}
            columns |= {name: pd.Categorical.from_codes(codes, dtype=each) for name, each in constants.items()}
            yield pd.DataFrame(columns, range(done, done + len(piece)), copy=False)
            done += len(piece)
    except (pa.ArrowException, OSError) as error:
        raise PursuitError(f"the Parquet file is truncated or damaged ({' '.join(str(error).split())})") from None


def _array(column: pa.Array) -> Any:
    if column.null_count and pa.types.is_integer(column.type):  # which numpy would turn into floats
        return pd.arrays.ArrowExtensionArray(column)
    return column.to_pandas().array


def _constants(metadata: pyarrow.parquet.FileMetaData) -> dict[str, pd.CategoricalDtype]:
    """The columns that hold one value by the file's own statistics, as stamps do, and so need not be decoded."""
    groups, constants = [metadata.row_group(each) for each in range(metadata.num_row_groups)], {}
    for place, column in enumerate(metadata.schema):
        statistics = [group.column(place).statistics for group in groups]
        is_float = column.physical_type in ("FLOAT", "DOUBLE")  # whose statistics pass over NaN
        is_known = all(each is not None and each.has_min_max and each.null_count == 0 for each in statistics)
        if is_known and not is_float and len(ends := {end for each in statistics for end in (each.min, each.max)}) == 1:
            constants[column.path] = pd.CategoricalDtype(list(ends))
    return constants
