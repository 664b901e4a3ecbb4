import json
import re
from dataclasses import replace

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from pursuit_mesa import Board, Experiment, Learning, Outcome, PursuitError, Rules, collect, run_experiment
from pursuit_mesa.experiments import inspection
from pursuit_mesa.experiments.recipes import Recipe, trained
from pursuit_mesa.experiments.report import FILES, result_files
from pursuit_mesa.experiments.trial import Stream, Trial
from pursuit_mesa.game.rules import start_board

SMALL = Experiment(budgets=(50, 200), trials=3, evaluation_episodes=50, seed=5)


@pytest.fixture(scope="module")
def results():
    return run_experiment(SMALL, workers=2)


def test_the_trials_table(results):
    assert list(results.trials)[:7] == ["method", "episodes", "trial", "success", "failure", "timeout", "steps"]
    assert len(results.trials) == 6 * 2 * 3
    assert results.trials["steps"].nunique() == 36
    np.testing.assert_allclose(results.trials[["success", "failure", "timeout"]].sum(axis=1), 1)


@pytest.mark.parametrize("workers", [1, 7])
def test_results_do_not_depend_on_the_workers(results, workers):
    assert_frame_equal(run_experiment(SMALL, workers).trials, results.trials, check_exact=True)


def test_a_run_does_not_depend_on_the_others(results):
    alone = run_experiment(SMALL.replace(methods=("QL", "NP"), budgets=(200,), trials=2)).trials
    assert_frame_equal(alone, alone[["method", "episodes", "trial"]].merge(results.trials), check_exact=True)


def test_the_full_protocol_is_near_the_independent_implementations_figures():
    """Its means over 40 trials: N 84.2 ± 0.5% in 501 ± 7 steps; P 43 ± 11%, and always up in Fig. 6."""
    experiment = Experiment(methods=("N", "P"), budgets=(10_000,), trials=8, evaluation_episodes=1)
    means = run_experiment(experiment).trials.groupby("method").mean(numeric_only=True)
    assert means.loc["N", "success"] == pytest.approx(0.842, abs=0.007)
    assert means.loc["N", "steps"] == pytest.approx(501, abs=10)
    assert means.loc["P", "success"] == pytest.approx(0.43, abs=0.15)
    assert means.loc["P", "fig6_up"] > 0.99


def test_budgets_with_a_thousands_separator_are_not_misread():
    assert Experiment(budgets="100,200").budgets == Experiment(budgets=" 200, 100 ").budgets == (100, 200)
    assert Experiment(budgets="1000,2000,10000").budgets == (1000, 2000, 10_000)
    for written in ("1,500", "10,000", "12,500, 25,500", "500 12,500"):
        with pytest.raises(PursuitError, match="ambiguous"):
            Experiment(budgets=written)


def test_the_files(results):
    files = result_files(results)
    assert set(files) == set(FILES)
    settings = json.loads(files["settings.json"])
    assert Experiment(**{name: settings[name] for name in Experiment.model_fields}) == SMALL
    assert {"mesa", "numba", "pursuit-mesa"} <= set(settings["versions"])
    report = files["report.html"].decode()
    assert len(re.findall(r'class="verdict (holds|contradicted|undecided)"', report)) == 7
    assert re.findall(r'(?:src|href)="(.{14})', report) == ["data:image/png"] * 3


def test_policies_that_never_succeed_are_counted():
    results = run_experiment(SMALL.replace(rules=Rules(max_rounds=1), methods=("QL",)))
    assert results.table("steps").loc["QL", "50"] == "no figure (3 of 3 never succeed)"
    assert {claim.verdict for claim in results.claims[:3]} == {"undecided"}
    assert "fig4.png" in result_files(results)


def test_the_smallest_board_and_a_single_trial():
    experiment = SMALL.replace(rules=Rules(size=3, view=3), methods=("PN", "growing", "planner"), trials=1)
    results = run_experiment(experiment)
    assert "fig6.png" not in result_files(results)
    assert "planner (centralised training)" in results.table("success").index


def test_discarded_timeouts_are_counted_and_said():
    experiment = SMALL.replace(rules=Rules(max_rounds=100), methods=("P",), budgets=(50,), trials=1)
    results = run_experiment(experiment)
    row = results.trials.iloc[0]
    played = collect(experiment.rules, int(row["collected"]), Trial([], 5, 0).seeds[Stream.COLLECTING])
    assert (len(played.positive), played.outcomes[-1]) == (50, Outcome.SUCCESS)
    assert f"{len(played.timeouts)} of the {len(played)} collected" in results.notes()[-1]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"rules": Rules(max_rounds=1)}, "0% of random episodes are positive and 100.0% time out"),
        ({"rules": Rules(size=11, max_rounds=6)}, "cannot be had from the limit"),
        ({"methods": ("QL", "planer")}, "did you mean 'planner'"),
        ({"trials": 10_000, "budgets": (1, 2, 3, 4)}, "240,000 runs; the limit is 200,000"),
    ],
)
def test_what_cannot_be_done_is_refused_beforehand(changes, words):
    with pytest.raises(PursuitError, match=words):
        run_experiment(SMALL.replace(**changes))


@pytest.mark.parametrize("method", ["QL", "PN", "mixed"])
def test_a_recipe_repeats_a_trials_policy_and_its_trace_ends_there(results, method):
    policy = trained(Recipe(SMALL.run(method, 200), SMALL.seed, trial=2))
    row = results.trials.set_index(["method", "episodes", "trial"]).loc[method, 200, 2]
    assert policy.score.steps == row["steps"]
    assert policy.trace.episodes[-1] == 200
    np.testing.assert_array_equal(policy.trace.values[-1], policy.table.array.astype(np.float32))
    assert policy.trace.switches == ({180: "negative"} if method == "PN" else {})


def test_visits_are_the_views_rows_in_the_frame(rules, batch):
    recipe = Recipe(SMALL.run("P", 30), given=batch, source="mine")
    frame = batch.positive[:30].to_frame()
    visits = ((frame["prey_dx"] == 0) & (frame["prey_dy"] == 2) & frame["partner_dx"].isna()).sum()
    assert inspection.read(trained(recipe), start_board(rules, "fig6"), 1).visits == visits > 0
    twice = replace(recipe, run=recipe.run.replace(method="NP", learning=Learning(passes=2)))
    assert trained(twice).trace.switches == {3: "positive", 30: "negative", 33: "positive"}


def test_an_empty_batch_is_not_replaced_by_fresh_episodes(batch):
    with pytest.raises(PursuitError, match="the batch has 0 positive"):
        trained(Recipe(SMALL.run("P", 30), given=batch[:0], source="mine"))


def test_what_going_up_leads_to_depends_on_the_unseen_partner(rules):
    places = inspection.hiding_places(rules, start_board(rules, "fig6"))
    assert len(places) == 49 - 25
    found = {cell: ends for cell, board in places.items() if (ends := inspection.endings(rules, board, 0))}
    both, success = {Outcome.SUCCESS, Outcome.FAILURE}, {Outcome.SUCCESS}
    assert found == {(2, 4): both, (4, 4): both, (3, 4): success, (3, 5): success}
    assert inspection.hiding_places(rules, Board((3, 1), (2, 2), (3, 3))) == {}
