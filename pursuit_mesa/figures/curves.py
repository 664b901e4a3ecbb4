"""Curves: each measure against a setting, with a line and a 95% band for each method."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import cycle
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, PercentFormatter

from pursuit_mesa.figures import palette
from pursuit_mesa.figures.render import Picture, fitted_legend, tidy
from pursuit_mesa.support.statistics import Measure

FAR = 1e12  # where an interval with no upper end is drawn to
BASELINE_STYLES: dict[str, Any] = {"random play": "--", "all-seeing optimum": ":"}
MARKERS = "os^v<>PhX"  # which tell the lines apart in grey print too
PAPER_MARKER: dict[str, Any] = {"linestyle": "none", "marker": "D", "markerfacecolor": "none", "markersize": 6}
PREDICTED_MARKER: dict[str, Any] = {"marker": "x", "markersize": 6, "linewidth": 1, "linestyle": ":"}


class Curves(NamedTuple):
    """One row of a figure. Each frame has the columns `line` and `x`."""

    title: str
    summary: pd.DataFrame  # as `summarise` gives it, perhaps with `predicted` and `paper` figures
    baselines: Mapping[str, Mapping[str, float]]  # by name, then by measure
    trials: pd.DataFrame | None = None  # to draw as a dot each


def curves(
    rows: Sequence[Curves], measures: Mapping[str, Measure], x: str, label: Callable[[Any], str], title: str
) -> Figure:
    """A column for each measure. The values of the setting `x` are evenly spaced."""
    figure = Picture(max(8.4, 3.6 * len(measures)), 1.3 + 2.9 * len(rows))
    grid = figure.subplots(len(rows), len(measures), squeeze=False, sharey="col")
    colours = method_colours(line for row in rows for line in row.summary["line"])
    for all_axes, row in zip(grid, rows, strict=True):
        for axes, (name, measure) in zip(all_axes, measures.items(), strict=True):
            _draw(axes, row, name, measure, x, colours)
        all_axes[0].set_title(row.title, fontsize=10, loc="left", parse_math=False).set_in_layout(False)
        all_axes[-1].set_title(" " if row.title else "", fontsize=10)  # keeps room for a title that may span the row
    for column, measure in zip(grid.T, measures.values(), strict=True):
        _limit_times(column, measure)
    figure.key(_keys(rows, measures, colours, label))
    figure.heading(title)
    return figure


def curves_into(axes: Axes, row: Curves, name: str, measure: Measure, x: str, label: Callable[[Any], str]) -> None:
    """One measure in the caller's axes. The legend gets room of its own inside them, so no layout can clip it."""
    colours = method_colours(row.summary["line"])
    _draw(axes, row, name, measure, x, colours)
    _limit_times([axes], measure)
    keys = _keys([row], {name: measure}, colours, label)
    legend = fitted_legend(axes, keys, loc="upper center", fontsize="x-small", borderaxespad=0)
    share = min(0.5, 1.15 * legend.get_window_extent().height / axes.bbox.height)
    (bottom, top), scale = axes.get_ylim(), axes.yaxis.get_transform()
    for minor in (False, True):
        axes.set_yticks([tick for tick in axes.get_yticks(minor=minor) if bottom <= tick <= top], minor=minor)
    low, high = scale.transform([bottom, top])
    axes.set_ylim(bottom, scale.inverted().transform([low + (high - low) / (1 - share)])[0])
    axes.spines["left"].set_bounds(bottom, top)
    for band in axes.collections:  # a wide interval stops below the legend
        band.set_clip_path(Rectangle((0, 0), 1, 1 - share, transform=axes.transAxes))


def method_colours(methods: Iterable[Any]) -> dict[Any, str]:
    """The usual methods keep their colours, and others take those left over."""
    present = list(dict.fromkeys(methods))
    taken = {palette.METHOD.get(method) for method in present}
    series = palette.SERIES[:: -1 if any(taken) else 1]
    spare = cycle([colour for colour in series if colour not in taken] or series)
    return {method: palette.METHOD.get(method) or next(spare) for method in present}


def scale_for(axes: Axes, measure: Measure) -> None:
    """Shares in percent, and times on a log scale."""
    if measure.is_share:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif measure.unit:
        axes.update_datalim([(0, 5), (0, 20)], updatex=False)  # something to show where no policy has a figure
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3), numticks=20))
        axes.yaxis.set_major_formatter(
            FuncFormatter(lambda value, _: "" if value < 1 else f"{value:{',.0f' if value < 1e6 else '.0e'}}")
        )
        axes.yaxis.set_minor_formatter(NullFormatter())


def tick_text(value: Any) -> str:
    return f"{value:,.10g}" if _is_number(value) else str(value)


def _draw(axes: Axes, row: Curves, name: str, measure: Measure, x: str, colours: dict[Any, str]) -> None:
    values = list(dict.fromkeys(row.summary["x"]))
    joined = len(values) > 1 and all(map(_is_number, values))
    _frame(axes, measure, x, values)
    for place in () if joined else range(1, len(values), 2):  # tells the groups of dots apart
        axes.axvspan(place - 0.5, place + 0.5, color=palette.LINE, alpha=0.25, linewidth=0)
    for index, ((line, colour), marker) in enumerate(zip(colours.items(), cycle(MARKERS))):
        shift = (0.03 if joined else 0.6 / len(colours)) * (index - (len(colours) - 1) / 2)
        at = {value: place + shift for place, value in enumerate(values)}
        own = row.summary[(row.summary["line"] == line) & (row.summary["measure"] == name)].replace(np.inf, FAR)
        places, low, high = [at[each] for each in own["x"]], own["low"], own["high"]
        estimate = own["estimate"].where(own["estimate"] < FAR)
        axes.plot(places, estimate, marker=marker, linestyle="-" if joined else "none", color=colour, markersize=4)
        if joined:
            axes.fill_between(places, low, high, color=colour, alpha=0.13, linewidth=0)
        axes.vlines(places, low, high, color=colour, alpha=0.45, linewidth=1)
        if "paper" in own:
            axes.plot(places, own["paper"], color=colour, **PAPER_MARKER)
        if "predicted" in own:
            predicted = own["predicted"].where(own["predicted"] < FAR)
            axes.plot(places, predicted, color=colour, **PREDICTED_MARKER)[0].set_linestyle(":" if joined else "none")
        if row.trials is not None:
            dots = row.trials[row.trials["line"] == line]
            axes.plot([at[each] for each in dots["x"]], dots[name], ".", color=colour, alpha=0.35, markersize=4)
    for baseline, figures in row.baselines.items():
        if np.isfinite(figures.get(name, np.nan)):
            axes.axhline(figures[name], color=palette.MUTED, linestyle=BASELINE_STYLES[baseline], linewidth=1.2)


def _keys(
    rows: Sequence[Curves], measures: Mapping[str, Measure], colours: dict[Any, str], label: Callable[[Any], str]
) -> list[Line2D]:
    lines = zip(colours.items(), cycle(MARKERS))
    keys = [
        Line2D([], [], color=colour, marker=marker, markersize=4, label=label(line)) for (line, colour), marker in lines
    ]
    drawn = {name for row in rows for name, figures in row.baselines.items() if figures.keys() & measures.keys()}
    keys += [Line2D([], [], color=palette.MUTED, linestyle=BASELINE_STYLES[name], label=name) for name in sorted(drawn)]
    shown = pd.concat([row.summary[row.summary["measure"].isin(measures)] for row in rows])
    for column, words, style in (("paper", "the paper", PAPER_MARKER), ("predicted", "predicted", PREDICTED_MARKER)):
        if column in shown and shown[column].notna().any():
            keys.append(Line2D([], [], color=palette.MUTED, label=words, **style))
    return keys


def _limit_times(column: Sequence[Axes], measure: Measure) -> None:
    """A log axis takes its limits from the lines alone, because a wide interval should not stretch it."""
    if measure.unit:
        values = np.concatenate([[5, 20], *(line.get_ydata() for axes in column for line in axes.lines)]).astype(float)
        low, high = values[values < FAR].min(), values[values < FAR].max()
        column[0].set_ylim(0.8 * low, 1.6 * high)
        if high > 3000 * low:  # too many decades for two ticks in each
            column[0].yaxis.set_major_locator(LogLocator(numticks=7))


def _frame(axes: Axes, measure: Measure, x: str, values: list[Any]) -> None:
    tidy(axes)
    axes.set(
        xlabel=x,
        ylabel=f"{measure.title} (median)" if measure.heavy_tailed else measure.title,
        xlim=(-0.4, len(values) - 0.6),
    )
    ticks = list(map(tick_text, values))
    crowded = len(ticks) * max(map(len, ticks)) > max(30, 12 * axes.bbox.width / axes.figure.dpi)
    axes.set_xticks(
        range(len(ticks)), ticks, rotation=25 if crowded else 0, ha="right" if crowded else "center", parse_math=False
    )
    scale_for(axes, measure)


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool)
