"""Finding the runs of different methods that can be compared."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any, NamedTuple

from pursuit_mesa.experiments.run import Run, column_name
from pursuit_mesa.experiments.trial import grouped


class Match(NamedTuple):
    settings: dict[str, Any]  # all that the runs use, but for the method and the budget
    places: list[int]


def agreeing(runs: Mapping[int, Run], methods: Collection[str]) -> Iterator[Match]:
    """Each largest set of runs that has all these methods, and in which no two use different values of a setting."""
    used = {place: _used_settings(run) for place, run in runs.items() if run.method in methods}
    common = [name for name in next(iter(used.values()), {}) if all(name in each for each in used.values())]
    for alike in grouped(used, lambda place: tuple(used[place][name] for name in common)):  # spares most pairs
        matches = [Match({}, [])]
        for method in dict.fromkeys(methods):
            its = (place for place in alike if runs[place].method == method)
            groups = [Match(used[each[0]], each) for each in grouped(its, lambda place: frozenset(used[place].items()))]
            matches = [
                Match(match.settings | group.settings, match.places + group.places)
                for match in matches
                for group in groups
                if all(match.settings.get(name, value) == value for name, value in group.settings.items())
            ]
        yield from matches


def _used_settings(run: Run) -> dict[str, Any]:
    columns = run.columns()
    return {name: columns.get(column_name(name)) for name in run.used - {"method", "episodes"}}
