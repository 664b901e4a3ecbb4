import math

import numpy as np
import pandas as pd
import pytest

from pursuit_mesa.support.statistics import Measure, chance_of_beating, compare, summarise

SHARE, TIME = Measure("share", more_is_better=True), Measure("time", 1, math.inf)
HEAVY = TIME._replace(heavy_tailed=True)


def summary(values, measure):
    return summarise(pd.DataFrame({"method": "P", "x": values}), ["method"], {"x": measure}).iloc[0]


def test_a_summary_by_hand():
    """t(0.975, 2) = 4.3027, which reaches below the one round that an episode takes at least."""
    row = summary([1, 2, 3, math.nan], TIME)
    assert (row["mean"], row["estimate"], row["sd"], row["trials"], row["missing"], row["low"]) == (2, 2, 1, 4, 1, 1)
    assert row["high"] == pytest.approx(2 + 4.3027 / math.sqrt(3), abs=1e-4)


def test_intervals_stay_within_the_range_and_need_more_than_a_few_equal_values():
    assert summary([0.2, 0.99, 1], SHARE)[["low", "high"]].tolist() == [0, 1]
    assert summary([1.0] * 9, SHARE)[["low", "high"]].isna().all()
    assert summary([1.0] * 10, SHARE)[["low", "high"]].tolist() == [1, 1]
    assert compare(pd.Series([1, 0.1]), pd.Series([0, 0.9]), SHARE)[1:3] == (-1, 1)
    assert compare(pd.Series([1, 0.1]), 0.25, SHARE)[1:3] == (-0.25, 0.75)


def test_a_median_by_hand():
    """Of ten values, the second and the ninth enclose the median with a chance of 1 − 2·11/1024, the least over 95%."""
    row = summary([*range(1, 10), math.inf], HEAVY)
    assert row[["statistic", "estimate", "low", "high"]].tolist() == ["median", 5.5, 2, 9]
    assert summary([1, 2, 3, 4, 5], HEAVY)[["low", "high"]].isna().all()


def test_a_paired_comparison_by_hand():
    """The differences are 1, 2 and 3: t = 2·√3, and with 2 degrees of freedom p = 1 − t/√(t² + 2)."""
    found = compare(pd.Series([11, 22, 33, math.nan]), pd.Series([10, 20, 30, 40]), TIME, paired=True)
    assert (found.difference, found.effect_size, found.missing) == (2, 2, 1)
    assert found.p == pytest.approx(1 - math.sqrt(12 / 14))


def test_a_robust_comparison_by_hand_with_infinite_times():
    """The differences are 1 to 5, ∞, and a tie: six of six above 0 has p = 2/64."""
    first, second = pd.Series([11, 12, 13, 14, 15, math.inf, math.inf]), pd.Series([10] * 6 + [math.inf])
    found = compare(first, second, HEAVY, paired=True)
    assert (found.difference, found.low, found.high, found.test, found.missing) == (3, 0, math.inf, "sign", 0)
    assert found.p == pytest.approx(2 / 64)
    assert chance_of_beating(first, second, HEAVY, paired=True) == 0.5 / 7
    assert chance_of_beating(first, second, HEAVY, paired=False) == (5 + 2 * 0.5) / 49


@pytest.mark.parametrize("paired", [True, False])
def test_robust_intervals_cover_a_known_shift(paired):
    random, covered = np.random.default_rng(0), 0
    for _ in range(300):
        first, second = (pd.Series(random.lognormal(3, 2, 12)) for _ in range(2))
        found = compare(first + 50, second, HEAVY, paired)
        covered += found.low <= 50 <= found.high
    assert 0.92 <= covered / 300 <= 0.99
