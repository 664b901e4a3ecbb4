import math

import numpy as np
import pandas as pd
import pytest

from pursuit_mesa.paper.claims import judge_claims, verdict
from pursuit_mesa.support.statistics import Comparison, compare, summarise


def test_a_summary_by_hand():
    """t(0.975, 2) = 4.3027."""
    trials = pd.DataFrame({"method": "P", "steps": [1, 2, 3, math.nan]})
    row = summarise(trials, ["method"], ["steps"]).iloc[0]
    assert (row["mean"], row["sd"], row["trials"], row["missing"]) == (2, 1, 4, 1)
    assert row["high"] == pytest.approx(2 + 4.3027 / math.sqrt(3), abs=1e-4)


def test_a_paired_comparison_by_hand():
    """The differences are 1, 2 and 3: t = 2·√3, and with 2 degrees of freedom p = 1 − t/√(t² + 2)."""
    found = compare(pd.Series([11, 22, 33, math.nan]), pd.Series([10, 20, 30, 40]), paired=True)
    assert (found.difference, found.effect_size, found.missing) == (2, 2, 1)
    assert found.p == pytest.approx(1 - math.sqrt(12 / 14))


def test_the_papers_own_table_does_not_show_p_to_differ_from_ql_in_steps():
    def five_trials(mean, sd):
        return pd.Series(mean + sd * np.array([-1, -1, 0, 1, 1]))

    found = compare(five_trials(98, 5.8), five_trials(169, 94.8))
    assert found.p == pytest.approx(0.169, abs=0.001)
    assert verdict(found, "≠") == "undecided"


def test_constant_and_single_figures():
    same = pd.Series([100.0] * 3)
    assert verdict(compare(same, same), ">") == "contradicted"
    assert verdict(compare(same, 50.0), ">") == "holds"
    assert verdict(compare(same[:1], 50.0), ">") == "undecided"


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(1, 2, "hchh"), (-2, -1, "chch"), (-1, 1, "uuuu"), (1e-9, 2e-9, "cchc"), (math.nan, math.nan, "uuuu")],
)
def test_verdicts(low, high, expected):
    found = Comparison(0, low, high, 0, 0, "", 0)
    assert "".join(verdict(found, relation)[0] for relation in "><≥≠") == expected


def made_up_trials(steps, success, up, ql_earlier):
    noise, rows = np.random.default_rng(0), []
    for trial in range(10):
        for method in steps:
            others = dict.fromkeys(["fig6_down", "fig6_left", "fig6_right", "fig6_stay"], (1 - up[method]) / 4)
            row = {"method": method, "episodes": 10_000, "trial": trial, "fig6_up": up[method], **others}
            rows.append(
                row | {"steps": noise.normal(steps[method], 2), "success": noise.normal(success[method], 0.002)}
            )
        rows.append(rows[-len(steps)] | {"episodes": 5000, "success": ql_earlier})
    return pd.DataFrame(rows)


def test_every_claim_can_hold_and_can_be_contradicted(rules):
    methods = ["QL", "P", "N", "PN", "NP"]

    def verdicts(*columns, ql_earlier):
        trials = made_up_trials(*(dict(zip(methods, each, strict=True)) for each in columns), ql_earlier)
        return [claim.verdict for claim in judge_claims(trials, rules)]

    as_claimed = [169, 98, 400, 348, 95], [0.57, 0.74, 0.3, 0.78, 0.76], [0.5, 1, 0.2, 0.2, 1]
    assert verdicts(*as_claimed, ql_earlier=0.75) == ["holds"] * 7
    reversed_ = [20, 98, 100, 50, 95], [0.9, 0.78, 0.3, 0.74, 0.76], [0.5, 1, 0.2, 0, 1]
    assert verdicts(*reversed_, ql_earlier=0.75) == ["contradicted"] * 6 + ["holds"]
    assert verdicts(*as_claimed, ql_earlier=0.5)[4] == "contradicted"
