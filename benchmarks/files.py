"""Saving and loading a batch as Parquet, beside the libraries that do so without making or checking its rows."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow.parquet

from benchmarks.measure import Ratio, best_seconds
from pursuit_mesa import Rules, collect, load, save

EPISODES = 10_000


def ratios() -> Iterator[Ratio]:
    batch = collect(Rules(), EPISODES, 0)

    def ratio(what: str, target: float, ours: float, theirs: float) -> Ratio:
        return Ratio(what, ours / theirs, target, False, f"{ours:.2f} and {theirs:.2f} s, {batch.transitions:,} rows")

    with tempfile.TemporaryDirectory() as folder:
        path, other = Path(folder) / "ours.parquet", Path(folder) / "theirs.parquet"
        save(batch, path)
        table = pyarrow.parquet.read_table(path)
        saving = best_seconds(lambda: save(batch, path, force=True), lambda: pyarrow.parquet.write_table(table, other))
        yield ratio("saving Parquet / pyarrow's write_table", 1.4, *saving)
        loading = best_seconds(lambda: load(path), lambda: pd.read_parquet(path), repeats=9)
        yield ratio("loading and checking Parquet / pandas' read_parquet", 2, *loading)
