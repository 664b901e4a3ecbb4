"""Means, medians, intervals and tests. The unit is always the trial, never the episode."""

import math
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy  # which loads scipy.stats, slow to import, on first use

CONFIDENCE = 0.95
ROUNDING = 1e-7  # differences below this are within the error of an exact score
HUGE = 1e9  # as the capture time of a policy that all but never succeeds can be
CERTAIN_FROM = 10  # equal values; fewer may be equal by chance, and give no interval


class Measure(NamedTuple):
    """What kind of figure a column of trials holds: by default a share, of which less is better."""

    label: str
    lowest: float = 0
    highest: float = 1
    more_is_better: bool = False
    heavy_tailed: bool = False  # summarised by its median
    unit: str = ""  # of a time, such as "rounds". Times are drawn on a log scale.

    @property
    def is_share(self) -> bool:
        return (self.lowest, self.highest) == (0, 1)

    @property
    def title(self) -> str:
        return f"{self.label}, {self.unit}" if self.unit else self.label

    def text(self, value: float, sign: str = "", like: float | None = None) -> str:
        """A figure for reading. A share is in percent. Other figures get the decimals that give `like` three digits."""
        if not abs(value) < HUGE:
            return f"{value:{sign}.2g}".replace("inf", "∞")
        size = abs(value if like is None else like)
        is_small = not self.is_share and not self.unit and ROUNDING < size < 9.995
        decimals = 2 - math.floor(math.log10(size * 1.0005)) if is_small else 1
        return f"{value * (100 if self.is_share else 1):{sign},.{decimals}f}"


def summarise(trials: pd.DataFrame, by: Sequence[str], measures: Mapping[str, Measure]) -> pd.DataFrame:
    """A row for each group of trials and each measure.

    Its columns are `mean`, `sd`, the `estimate` (the mean or the median, as `statistic` says), the estimate's interval
    from `low` to `high`, the number of `trials`, and how many are `missing` the figure, as steps are without a success.
    """
    long = trials[[*by, *measures]].melt(list(by), var_name="measure", value_name="the figure")
    groups = long.groupby([*by, "measure"], sort=False, dropna=False)["the figure"]
    with np.errstate(invalid="ignore", over="ignore"):  # of infinite or huge values
        summary = groups.agg(mean="mean", sd="std", count="count", trials="size").reset_index()
    count = summary.pop("count")
    reach = scipy.stats.t.ppf((1 + CONFIDENCE) / 2, count - 1) * summary["sd"] / np.sqrt(count)
    reach = reach.mask((summary["sd"] < ROUNDING) & (count < CERTAIN_FROM))
    found = np.array([summary["mean"], summary["mean"] - reach, summary["mean"] + reach]).T
    kinds = pd.DataFrame([measures[name] for name in summary["measure"]], columns=Measure._fields)
    for row, positions in enumerate(long.groupby(groups.ngroup()).indices.values()):
        if kinds["heavy_tailed"].iat[row]:
            found[row] = _median(long["the figure"].to_numpy()[positions])
    low, high = found[:, 1:].T.clip(kinds["lowest"].to_numpy(float), kinds["highest"].to_numpy(float))
    summary.insert(len(by) + 3, "low", low)
    summary.insert(len(by) + 4, "high", high)
    statistic = np.where(kinds["heavy_tailed"], "median", "mean")
    return summary.assign(missing=summary["trials"] - count, statistic=statistic, estimate=found[:, 0])


class Comparison(NamedTuple):
    difference: float
    low: float
    high: float
    effect_size: float  # Cohen's d: the difference in standard deviations (of the differences, if paired)
    p: float
    test: str
    missing: int  # figures left out because a trial has none


def compare(
    first: pd.Series, second: pd.Series | float, measure: Measure, paired: bool = False, same: bool = False
) -> Comparison:
    """`first` minus `second`: figures indexed by trial, or a known value. They may be the `same` by construction."""
    if isinstance(second, pd.Series) and not paired:
        samples, tests = [first, second], ("Welch's t", "Mann-Whitney")
    else:
        samples, tests = [_minus(first, second)], ("paired t" if paired else "one-sample t", "sign")
    test, missing = tests[measure.heavy_tailed], sum(int(each.isna().sum()) for each in samples)
    arrays = [each.dropna().to_numpy(float) for each in samples]
    if (fewest := min(map(len, arrays))) == 0:
        return Comparison(math.nan, math.nan, math.nan, math.nan, math.nan, test, missing)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of constant or infinite samples
        difference, low, high, effect_size, p = (_of_medians if measure.heavy_tailed else _of_means)(*arrays)
        if all(np.allclose(each, each[0], rtol=0, atol=ROUNDING) for each in arrays):
            is_certain = fewest >= CERTAIN_FROM or (same and fewest > 1)
            low, high, p = (difference, difference, float(abs(difference) < ROUNDING)) if is_certain else [math.nan] * 3
            effect_size = math.nan
    least, most = (measure.lowest, measure.highest) if isinstance(second, pd.Series) else (second, second)
    low, high = np.clip([low, high], measure.lowest - most, measure.highest - least).tolist()
    return Comparison(difference, low, high, effect_size, p, test, missing)


def chance_of_beating(first: pd.Series, second: pd.Series, measure: Measure, paired: bool) -> float:
    """The share of trials, or if not paired of all pairs of them, in which `first` is better. A tie counts half."""
    leads = _minus(first, second).to_numpy() if paired else _all_differences(first.to_numpy(), second.to_numpy())
    leads = leads[~np.isnan(leads)] * (1 if measure.more_is_better else -1)
    return float(np.mean((leads > ROUNDING) + (abs(leads) <= ROUNDING) / 2)) if len(leads) else math.nan


def _of_means(*samples: Any) -> tuple[float, ...]:
    difference = samples[0].mean() - sum(each.mean() for each in samples[1:])
    if min(map(len, samples)) < 2:
        return difference, *[math.nan] * 4
    result = scipy.stats.ttest_ind(*samples, equal_var=False) if samples[1:] else scipy.stats.ttest_1samp(samples[0], 0)
    spread = np.sqrt(np.mean([each.var(ddof=1) for each in samples]))
    return difference, *result.confidence_interval(CONFIDENCE), difference / spread, result.pvalue


def _of_medians(first: Any, second: Any = None) -> tuple[float, ...]:
    """The median of the differences: of those given, or of all pairs (Hodges and Lehmann)."""
    if second is None:
        above, differing = int((first > ROUNDING).sum()), int((abs(first) > ROUNDING).sum())
        return *_median(first), math.nan, scipy.stats.binomtest(above, differing).pvalue if differing else 1.0
    pairs = np.sort(_all_differences(first, second))
    spread = math.sqrt(len(pairs) * (len(first) + len(second) + 1) / 12)
    outside = math.floor(len(pairs) / 2 - scipy.stats.norm.ppf((1 + CONFIDENCE) / 2) * spread)
    low, high = pairs[[outside - 1, -outside]] if outside > 0 else (math.nan, math.nan)
    return _median(pairs)[0], low, high, math.nan, scipy.stats.mannwhitneyu(first, second).pvalue


def _median(values: Any) -> tuple[float, float, float]:
    """With the interval between two of the values that the sign test gives; under six values have none."""
    values = np.sort(values[~np.isnan(values)])
    if not len(values):
        return math.nan, math.nan, math.nan
    outside = int(scipy.stats.binom.ppf((1 - CONFIDENCE) / 2, len(values), 0.5))
    is_by_chance = len(values) < CERTAIN_FROM and values[0] == values[-1]
    low, high = values[[outside - 1, -outside]] if outside and not is_by_chance else (math.nan, math.nan)
    return (float(values[(len(values) - 1) // 2]) + float(values[len(values) // 2])) / 2, low, high


def _minus(first: pd.Series, second: pd.Series | float) -> pd.Series:
    """Two infinite figures tie."""
    return (first - second).mask(first.eq(second), 0.0)


def _all_differences(first: Any, second: Any) -> Any:
    with np.errstate(invalid="ignore"):
        return np.where(np.equal.outer(first, second), 0.0, np.subtract.outer(first, second)).ravel()
