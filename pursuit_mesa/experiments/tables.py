"""Figures as text, for the terminal, the report and the dashboard."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pursuit_mesa.experiments.measures import all_measures
from pursuit_mesa.support.statistics import HUGE, Measure


def title_of(measure: Measure, intervals: bool = False, predicted: bool = False) -> str:
    """What the cells of a measure's table hold."""
    cells = "median (95% interval)" if measure.heavy_tailed else "mean (95% interval)" if intervals else "mean ± SD"
    title = measure.title[0].upper() + measure.title[1:] + ", %" * measure.is_share
    return f"{title}: {'predicted' if predicted else cells}"


def cell(row: Any, measure: Measure, intervals: bool) -> str:
    """One row of a summary: its mean ± SD, or its estimate with the interval."""

    def text(value: float) -> str:
        is_whole = measure.heavy_tailed and measure.unit and row.estimate >= 10 and value < HUGE
        return f"{value:,.0f}" if is_whole else measure.text(value, like=max(abs(row.estimate), row.sd))

    if pd.isna(row.estimate):
        figure = "no figure"
    elif intervals or measure.heavy_tailed:
        between = " to " if row.low < 0 else "–"
        figure = text(row.estimate) + ("" if pd.isna(row.low) else f" ({text(row.low)}{between}{text(row.high)})")
    else:
        figure = text(row.mean) + ("" if pd.isna(row.sd) else f" ± {text(row.sd)}")
    why = "never succeed" if row.measure == "steps" else "have none"
    return figure + (f" ({row.missing} of {row.trials} {why})" if row.missing else "")


def comparison_text(comparison: pd.DataFrame, measures: Mapping[str, Measure] | None = None) -> pd.DataFrame:
    """One comparison of two runs, with a row for each measure. Shares are in points."""
    rows = {}
    for row in comparison.itertuples():
        measure = (measures or all_measures())[row.measure]

        def text(value: float, measure: Measure = measure, row: Any = row) -> str:
            return "–" if pd.isna(value) else measure.text(value, "+", max(abs(row.difference), row.high - row.low))

        rows[measure.title + ", points" * measure.is_share] = {
            "difference": f"{text(row.difference)} ({row.statistic})",
            "95% interval": "none" if pd.isna(row.low) else f"{text(row.low)} to {text(row.high)}",
            **({"predicted": text(row.predicted)} if "predicted" in comparison else {}),
            "chance of being better": "–" if pd.isna(row.chance_better) else f"{row.chance_better:.0%}",
            "test": row.test + (f", {row.missing} without a figure" if row.missing else ""),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measure", axis=1)


def cross_play_text(summary: pd.DataFrame, measure: Measure) -> pd.DataFrame:
    rows: dict[str, dict[str, str]] = {}
    for row in summary.itertuples():
        rows.setdefault(row.first, {})[f"{row.partners}, {row.partners_from}"] = cell(row, measure, intervals=True)
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("first player \\ partners", axis=1)
