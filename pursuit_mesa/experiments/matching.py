"""Finding the runs of different methods that can be compared."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from pursuit_mesa.experiments.run import Run, column_name
from pursuit_mesa.experiments.trial import grouped


class Match(NamedTuple):
    settings: dict[str, Any]  # all that the runs use, but for the method and the budget
    runs: list[Run]


def agreeing(runs: Sequence[Run], methods: Collection[str]) -> Iterator[list[Run]]:
    """Each largest set of runs that has all these methods, and in which no two use different values of a setting."""
    singles = [Match(_used_settings(run), [run]) for run in runs if run.method in methods]
    common = [name for name in singles[0].settings if all(name in each.settings for each in singles)] if singles else []
    for alike in grouped(singles, lambda each: tuple(each.settings[name] for name in common)):  # spares most pairs
        matches = [Match({}, [])]
        for method in dict.fromkeys(methods):
            its = (each for each in alike if each.runs[0].method == method)
            by_settings = grouped(its, lambda each: frozenset(each.settings.items()))
            matches = [
                Match(match.settings | budgets[0].settings, match.runs + [each.runs[0] for each in budgets])
                for match in matches
                for budgets in by_settings
                if all(match.settings.get(name, value) == value for name, value in budgets[0].settings.items())
            ]
        yield from (match.runs for match in matches)


def _used_settings(run: Run) -> dict[str, Any]:
    columns = run.columns()
    return {name: columns.get(column_name(name)) for name in run.used - {"method", "episodes"}}
