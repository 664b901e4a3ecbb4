from dataclasses import replace

import numpy as np
import pytest

from pursuit_mesa import Board, Experiment, Learning, Outcome, PursuitError, run_experiment
from pursuit_mesa.dashboard.logic import inspection
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import trained
from pursuit_mesa.game.rules import start_board

SMALL = Experiment(methods=("QL", "PN", "mixed"), budgets=(50, 200), trials=3, evaluation_episodes=50, seed=5)


@pytest.fixture(scope="module")
def results():
    return run_experiment(SMALL, workers=2)


@pytest.mark.parametrize("method", ["QL", "PN", "mixed"])
def test_a_recipe_repeats_a_trials_policy_and_its_trace_ends_there(results, method):
    policy = trained(Recipe.of(SMALL, method, 200, trial=2))
    row = results.trials.set_index(["method", "episodes", "trial"]).loc[method, 200, 2]
    assert policy.score.steps == row["steps"]
    assert policy.trace.episodes[-1] == 200
    np.testing.assert_array_equal(policy.trace.values[-1], policy.table.array.astype(np.float32))
    assert policy.trace.switches == ({180: "negative"} if method == "PN" else {})


def test_visits_are_the_views_rows_in_the_frame(rules, batch):
    recipe = Recipe(SMALL, "P", 30, given=batch, source="mine")
    frame = batch.positive[:30].to_frame()
    visits = ((frame["prey_dx"] == 0) & (frame["prey_dy"] == 2) & frame["partner_dx"].isna()).sum()
    assert inspection.read(trained(recipe), start_board(rules, "fig6"), 1).visits == visits > 0
    twice = replace(recipe, method="NP", experiment=SMALL.replace(learning=Learning(passes=2)))
    assert trained(twice).trace.switches == {3: "positive", 30: "negative", 33: "positive"}


def test_an_empty_batch_is_not_replaced_by_fresh_episodes(batch):
    with pytest.raises(PursuitError, match="the batch has 0 positive"):
        trained(Recipe(SMALL, "P", 30, given=batch[:0], source="mine"))


def test_what_going_up_leads_to_depends_on_the_unseen_partner(rules):
    places = inspection.hiding_places(rules, start_board(rules, "fig6"))
    assert len(places) == 49 - 25
    found = {cell: ends for cell, board in places.items() if (ends := inspection.endings(rules, board, 0))}
    both, success = {Outcome.SUCCESS, Outcome.FAILURE}, {Outcome.SUCCESS}
    assert found == {(2, 4): both, (4, 4): both, (3, 4): success, (3, 5): success}
    assert inspection.hiding_places(rules, Board((3, 1), (2, 2), (3, 3))) == {}
