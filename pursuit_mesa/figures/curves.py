"""Learning curves: each measure against a setting, with a line and a 95% band for each method."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter, StrMethodFormatter

from pursuit_mesa.figures import palette
from pursuit_mesa.figures.render import Picture, tidy
from pursuit_mesa.support.statistics import Measure

Baselines = Mapping[str, Mapping[str, float]]  # by name, then by measure
Panel = tuple[str, pd.DataFrame, Baselines]  # a row's title, its summary and its baselines

FAR = 1e12  # where an interval with no upper end is drawn to
BASELINE_STYLES: dict[str, Any] = {"random play": "--", "all-seeing optimum": ":"}
PAPER_MARKER: dict[str, Any] = {
    "linestyle": "none",
    "marker": "D",
    "markerfacecolor": "none",
    "markersize": 6,
}


def curves(
    panels: Sequence[Panel],
    measures: Mapping[str, Measure],
    x: str,
    *,
    label: Callable[[str], str] = str,
    title: str = "",
    paper: pd.DataFrame | None = None,
    trials: pd.DataFrame | None = None,
) -> Figure:
    """The values of `x` are evenly spaced. `paper` adds the paper's means, and `trials` a dot for each trial."""
    figure = Picture(max(8.4, 3.6 * len(measures)), 1.3 + 2.9 * len(panels))
    grid = figure.subplots(len(panels), len(measures), squeeze=False, sharey="col")
    colours = method_colours(method for _, summary, _ in panels for method in summary["method"])
    for row, (name, summary, baselines) in zip(grid, panels, strict=True):
        places = {value: place for place, value in enumerate(summary[x].unique())}
        joined = pd.api.types.is_any_real_numeric_dtype(summary[x]) and len(places) > 1
        for axes, measure in zip(row, measures, strict=True):
            _frame(axes, measures[measure], x, list(places))
            for place in () if joined else range(1, len(places), 2):  # tells the groups of dots apart
                axes.axvspan(place - 0.5, place + 0.5, color=palette.LINE, alpha=0.25, linewidth=0)
            for index, (method, colour) in enumerate(colours.items()):
                shift = (0.03 if joined else 0.6 / len(colours)) * (index - (len(colours) - 1) / 2)
                at = {value: place + shift for value, place in places.items()}
                _line(axes, _select(summary, method, measure), at, x, colour, joined)
                if paper is not None:
                    points = _select(paper, method, measure)
                    axes.plot(points[x].map(at), points["mean"], color=colour, **PAPER_MARKER)
                if trials is not None:
                    points = trials[trials["method"] == method]
                    axes.plot(points[x].map(at), points[measure], ".", color=colour, alpha=0.35, markersize=4)
            for baseline, values in baselines.items():
                if np.isfinite(values.get(measure, np.nan)):
                    axes.axhline(
                        values[measure],
                        color=palette.MUTED,
                        linestyle=BASELINE_STYLES[baseline],
                        linewidth=1.2,
                    )
        row[0].set_title(name, fontsize=10, loc="left", parse_math=False).set_in_layout(False)
        row[-1].set_title(" " * bool(name), fontsize=10)  # keeps room for the row's title, which may span the row

    for column, kind in zip(grid.T, measures.values(), strict=True):
        if not kind.is_share:
            column[0].set_ylim(_limits([line.get_ydata() for axes in column for line in axes.lines]))
    keys = [Line2D([], [], color=colour, marker="o", label=label(method)) for method, colour in colours.items()]
    drawn = {name for *_, baselines in panels for name, values in baselines.items() if set(values) & set(measures)}
    keys += [Line2D([], [], color=palette.MUTED, linestyle=BASELINE_STYLES[name], label=name) for name in sorted(drawn)]
    if paper is not None and len(paper):
        keys.append(Line2D([], [], color=palette.MUTED, label="the paper", **PAPER_MARKER))
    figure.legend(handles=keys, loc="outside lower center", ncols=max(4, 2 * len(measures)), frameon=False)
    figure.heading(title)
    return figure


def method_colours(methods: Iterable[str]) -> dict[str, str]:
    """The usual methods keep their colours, and others take those left over."""
    present = list(dict.fromkeys(methods))
    taken = {palette.METHOD.get(method) for method in present}
    spare = cycle([colour for colour in reversed(palette.SERIES) if colour not in taken] or palette.SERIES)
    return {method: palette.METHOD.get(method) or next(spare) for method in present}


def _select(summary: pd.DataFrame, method: str, measure: str) -> pd.DataFrame:
    return summary[(summary["method"] == method) & (summary["measure"] == measure)]


def scale_for(axes: Axes, measure: Measure) -> None:
    """Shares in percent, and times on a log scale."""
    if measure.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    else:
        axes.update_datalim([(0, 5), (0, 20)], updatex=False)  # something to show where no policy has a figure
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=20))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.yaxis.set_minor_formatter(NullFormatter())


def _limits(drawn: list[Any]) -> tuple[float, float]:
    """Of a log axis, from its lines alone: a wide interval should not stretch it."""
    values = np.concatenate([[5, 20], *drawn]).astype(float)
    return 0.8 * values[np.isfinite(values)].min(), 1.6 * values[np.isfinite(values)].max()


def _line(axes: Axes, rows: pd.DataFrame, at: dict[Any, float], x: str, colour: str, joined: bool) -> None:
    places, low, high = rows[x].map(at), rows["low"].clip(upper=FAR), rows["high"].clip(upper=FAR)
    axes.plot(places, rows["estimate"].replace(np.inf, np.nan), "o-" if joined else "o", color=colour, markersize=4)
    if joined:
        axes.fill_between(places, low, high, color=colour, alpha=0.13, linewidth=0)
    axes.vlines(places, low, high, color=colour, alpha=0.45, linewidth=1)


def _frame(axes: Axes, measure: Measure, x: str, values: list[Any]) -> None:
    tidy(axes)
    axes.set(xlabel=x, ylabel=measure.label + " (median)" * measure.heavy_tailed, xlim=(-0.4, len(values) - 0.6))
    ticks = [f"{each:,.10g}" if isinstance(each, Real) and not isinstance(each, bool) else str(each) for each in values]
    crowded = sum(map(len, ticks)) > 36
    axes.set_xticks(
        range(len(values)),
        ticks,
        rotation=25 * crowded,
        ha="right" if crowded else "center",
        parse_math=False,
    )
    scale_for(axes, measure)
