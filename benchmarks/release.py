"""Whole commands, against the first release. Each runs in a fresh process, after one that compiles."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.measure import Ratio, best_seconds, seconds

FIRST_RELEASE = "4b2aff9"
ROOT = Path(__file__).parents[1]
BUILD = """
import time
from pursuit_mesa import Rules
from pursuit_mesa.games.pursuit.{module} import tables, view_table
began = time.perf_counter()
tables(Rules(size=15)), view_table(Rules(size=15))
print(time.perf_counter() - began)
"""


def ratios() -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as folder:
        earlier = Path(folder, "earlier")
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, earlier], check=True)
        subprocess.run(["git", "-C", earlier, "checkout", "--quiet", FIRST_RELEASE], check=True)

        def python(source: Path, *arguments: str) -> bytes:
            environment = os.environ | {"PYTHONPATH": str(source)}
            return subprocess.check_output(
                [sys.executable, *arguments], cwd=folder, env=environment, stderr=subprocess.DEVNULL
            )

        def reproduce(source: Path, *flags: str) -> None:
            python(source, "-m", "pursuit_mesa", "reproduce", "--force", *flags)

        ours, theirs = best_seconds(partial(reproduce, ROOT), partial(reproduce, earlier), repeats=2)
        yield Ratio(
            "pursuit reproduce / the first release", ours / theirs, 0.5, False, f"{ours:.1f} and {theirs:.1f} s"
        )
        alone = seconds(partial(reproduce, ROOT, "--workers", "1"))
        yield Ratio(
            "pursuit reproduce on all cores / on one", ours / alone, 0.7, False, f"{ours:.1f} and {alone:.1f} s"
        )
        ours, theirs = (
            min(float(python(source, "-c", BUILD.format(module=module))) for _ in range(3))
            for source, module in ((ROOT, "lookup"), (earlier, "tables"))
        )
        yield Ratio(
            "tables at size 15 / the first release", ours / theirs, 0.1, False, f"{ours:.3f} and {theirs:.2f} s"
        )
