"""One training's exact score, episode by episode."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from pursuit_mesa.figures import palette
from pursuit_mesa.figures.curves import scale_for
from pursuit_mesa.figures.render import Picture, tidy
from pursuit_mesa.support.statistics import Measure


def training_curve(curve: pd.DataFrame, measures: Mapping[str, Measure], title: str) -> Figure:
    """All of a learning curve and, beside it, the episodes one by one after its first change of class."""
    switches, parts = curve.dropna(subset="switch"), {"all of the training": curve}
    if len(switches):
        after = curve[curve["episodes"] >= switches["episodes"].iloc[0]]
        one_by_one = after[after["episodes"] - after["episodes"].iloc[0] == np.arange(len(after))]
        if len(one_by_one) > 1:  # a predicted curve has no such scores
            parts[f"as the {switches['switch'].iloc[0]} episodes begin"] = one_by_one
    scales = {name: "share" if kind.is_share else kind.unit or name for name, kind in measures.items()}
    rows = list(dict.fromkeys(scales.values()))  # measures on one scale share their axes
    figure = Picture(9.6, 1 + 2.2 * len(rows))
    grid = figure.subplots(len(rows), len(parts), sharex="col", sharey="row", squeeze=False)
    colours = dict(zip(measures, cycle(palette.SERIES[::-1]))) | palette.OUTCOME
    for column, (name, part) in zip(grid.T, parts.items(), strict=True):
        for measure, kind in measures.items():
            axes = column[rows.index(scales[measure])]
            axes.plot(part["episodes"], part[measure].replace(np.inf, np.nan), color=colours[measure], label=kind.title)
            scale_for(axes, kind)
        for axes in column:
            tidy(axes)
            for at in switches["episodes"][switches["episodes"].isin(part["episodes"])]:
                axes.axvline(at, color=palette.INK, linestyle="--", linewidth=1)
        column[0].set_title(name, size=10)
        column[-1].set_xlabel("episodes learned from")
        column[-1].xaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=StrMethodFormatter("{x:,.0f}"))
    keys = [line for axes in grid[:, 0] for line in axes.get_legend_handles_labels()[0]]
    figure.key(keys)
    figure.heading(title)
    return figure
