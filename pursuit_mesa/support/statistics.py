"""Means, intervals and tests. The unit is always the trial, never the episode."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

CONFIDENCE = 0.95
ROUNDING = 1e-7  # differences below this are within the error of an exact score


def summarise(trials: pd.DataFrame, by: Sequence[str], measures: Sequence[str]) -> pd.DataFrame:
    """For each group and measure: `mean`, `sd`, the t interval (`low`, `high`), `trials`, and how many of
    those are `missing` the figure (a policy that never succeeds has no steps)."""
    long = trials.melt(list(by), list(measures), "measure")
    summary = long.groupby([*by, "measure"], sort=False)["value"].agg(["mean", "std", "count", "size"])
    reach = stats.t.ppf((1 + CONFIDENCE) / 2, summary["count"] - 1) * summary["std"] / np.sqrt(summary["count"])
    columns = {
        "mean": summary["mean"],
        "sd": summary["std"],
        "low": summary["mean"] - reach,
        "high": summary["mean"] + reach,
    }
    return pd.DataFrame(
        columns | {"trials": summary["size"], "missing": summary["size"] - summary["count"]}
    ).reset_index()


class Comparison(NamedTuple):
    difference: float
    low: float
    high: float
    effect_size: float  # Cohen's d: the difference in standard deviations (of the differences, if paired)
    p: float
    test: str
    missing: int  # figures left out because a trial has none


def compare(first: pd.Series, second: pd.Series | float, paired: bool = False) -> Comparison:
    """`first` minus `second`: figures indexed by trial, or a known value."""
    if isinstance(second, pd.Series) and not paired:
        samples, test = [first, second], "Welch's t"
    else:
        samples, test = [first - second], "paired t" if paired else "one-sample t"
    missing = sum(int(each.isna().sum()) for each in samples)
    samples = [each.dropna() for each in samples]
    difference = samples[0].mean() - sum(each.mean() for each in samples[1:])
    if min(map(len, samples)) < 2:
        return Comparison(difference, math.nan, math.nan, math.nan, math.nan, test, missing)
    spread = math.sqrt(np.mean([each.var() for each in samples]))
    if spread < ROUNDING:
        return Comparison(
            difference, difference, difference, math.nan, float(abs(difference) < ROUNDING), test, missing
        )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of a sample that is all but constant
        result = stats.ttest_ind(*samples, equal_var=False) if samples[1:] else stats.ttest_1samp(samples[0], 0)
    low, high = result.confidence_interval(CONFIDENCE)
    return Comparison(difference, low, high, difference / spread, result.pvalue, test, missing)
