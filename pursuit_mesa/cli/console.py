"""The terminal: results go to stdout, and progress and errors to stderr. Text is never read as markup."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table

output = Console(width=None if sys.stdout.isatty() else 120, markup=False, highlight=False, emoji=False, soft_wrap=True)
errors = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


@contextmanager
def progress_bar(unit: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the amount done and the total."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=errors, redirect_stdout=False) as bar:
        task = bar.add_task(unit, visible=False)
        yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)


def print_table(title: str, frame: Any) -> None:
    table = Table(frame.columns.name, title=title, title_justify="left", box=box.SIMPLE_HEAD, pad_edge=False)
    for name in frame.columns:
        table.add_column(name, justify="right")
    for name, *cells in frame.itertuples():
        table.add_row(name, *cells, style="dim" if name.endswith(", paper") else None)
    output.print(table, soft_wrap=False)


def print_json(figures: Any) -> None:
    """A missing or infinite figure is null."""
    print(json.dumps(_finite(figures), indent=2))


def print_result(as_json: bool, text: str, figures: dict[str, Any]) -> None:
    if as_json:
        print_json(figures)
    else:
        output.print(text)


def _finite(value: Any) -> Any:
    if hasattr(value, "to_dict"):  # a frame
        return _finite(value.to_dict("records"))
    if isinstance(value, dict):
        return {name: _finite(each) for name, each in value.items()}
    if isinstance(value, list):
        return [_finite(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
