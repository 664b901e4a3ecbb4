"""Laying a study's runs out for a table or a plot: along one setting, with a line for each value of another."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pandas as pd

from pursuit_mesa.experiments.comparing import one_of
from pursuit_mesa.experiments.study import Point
from pursuit_mesa.experiments.trial import grouped
from pursuit_mesa.support.errors import unknown


class Panel(NamedTuple):
    settings: dict[str, Any]  # its values of the swept settings that are neither `x` nor `lines`
    places: pd.DataFrame  # the number of the `run` at each `line` and `x`


def lay_out(
    points: Sequence[tuple[int, Point]], x: str | None, lines: str, where: Mapping[str, Any]
) -> tuple[str, list[Panel]]:
    """The setting to go along, by default the one with most values, and a panel for each combination of the rest.

    `points` come with their runs' numbers. Only those with the values in `where` are laid out.
    """
    x, lines, where = _name(x) if x else None, _name(lines), {_name(name): value for name, value in where.items()}
    given = [(run, point.swept | point.run.learning.learner_parameters | point.run.settings()) for run, point in points]
    known = dict.fromkeys(name for _, values in given for name in values)
    for name in {x, lines, *where} - {None, *known}:
        raise unknown("setting", name, known)
    for name, wanted in where.items():
        taken = list(dict.fromkeys(values.get(name) for _, values in given))
        chosen = [one_of(name, each, taken) for each in (wanted if isinstance(wanted, list | tuple) else [wanted])]
        given = [(run, values) for run, values in given if values.get(name) in chosen]
    swept = dict.fromkeys(["episodes", "method", *(name for _, point in points for name in point.swept)])
    counts = {name: len({values.get(name) for _, values in given}) for name in swept if name != lines}
    x = x or max((name for name in counts if name != "method"), key=counts.__getitem__, default="method")
    others = [name for name in counts if name != x and counts[name] > 1]
    panels = []
    for group in grouped(given, lambda each: tuple(each[1].get(name) for name in others)):
        runs = {(_shown(values.get(lines)), _shown(values.get(x))): run for run, values in group}
        places = pd.DataFrame(
            [(run, *place) for place, run in runs.items()], columns=["run", "line", "x"], dtype=object
        )
        settings = {name: _shown(group[0][1][name]) for name in others if name in group[0][1]}
        panels.append(Panel(settings, places.astype({"run": int})))
    return x, panels


def _name(setting: str) -> str:
    return {"order": "method", "success_rule": "success"}.get(setting, setting)


def _shown(value: Any) -> Any:
    return "none" if value is None else value
