import math

import numpy as np
import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import any_rules, random_policy, seeds

from pursuit_mesa import BatchTrainer, Board, Outlook, Policy, PursuitError, Rules, View, evaluate, optimum, sample
from pursuit_mesa.engine import exact
from pursuit_mesa.game.rules import move, start_board


def figures(score):
    return score.success, score.failure, score.timeout, score.steps


def test_reference_values(rules):
    assert figures(evaluate(rules)) == pytest.approx((0.32725375, 0.67264809, 0.00009816, 222.584786), abs=1e-6)
    assert optimum(rules) == pytest.approx(5.3352, abs=1e-4)
    assert optimum(rules, "fig6") == 1


@settings(max_examples=12)
@given(any_rules(sizes=(3, 4), caps=(2, 5)), seeds, st.booleans(), st.integers(0, 2))
def test_agrees_with_the_second_implementation(rules, seed, shared, turn):
    policy, start = random_policy(rules, seed, shared), start_board(rules)._replace(turn=turn)

    def probabilities(who, seen):
        return policy.at(View(*(None if seen[at] is None else seen[at : at + 2] for at in (0, 2))), who)

    expected = reference.exact(rules, probabilities, start.cells, turn)
    assert figures(evaluate(rules, policy, start)) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("order", ["P", "PN", "N"])
@pytest.mark.parametrize("max_rounds", [57, 2000, 5003])
def test_leaping_agrees_with_pushing_every_round(batch, order, max_rounds, monkeypatch):
    rules, q = Rules(max_rounds=max_rounds), BatchTrainer(batch.rules).train(batch, order, 1000)
    leapt = evaluate(rules, q)
    monkeypatch.setattr(exact, "leaps", lambda *arguments: ())
    assert figures(leapt) == pytest.approx(figures(evaluate(rules, q)), rel=1e-8, abs=1e-9)


@pytest.mark.parametrize("start", [None, "fig6", Board((0, 0), (5, 2), (1, 0), 2)])
@pytest.mark.parametrize("changes", [{}, {"flee": "any", "judge": "hunters"}])
def test_agrees_with_sampling(changes, start):
    rules, episodes = Rules(max_rounds=150, **changes), 40_000
    policy = random_policy(rules, 1, shared=False, concentration=0.3)
    true, sampled = evaluate(rules, policy, start), sample(rules, policy, episodes, rng=2, start=start)
    assert figures(sampled)[:3] == pytest.approx(figures(true)[:3], abs=4 * 0.5 / math.sqrt(episodes))
    assert sampled.steps == pytest.approx(true.steps, abs=4 * 75 / math.sqrt(episodes * true.success))


def test_a_policy_that_never_succeeds_has_no_steps():
    """From the start nobody is caught in one round."""
    score = evaluate(Rules(max_rounds=1))
    assert (score.success, score.timeout, score.rounds) == (0, 1, 1)
    assert math.isnan(score.steps)
    assert "no steps figure" in str(score)


def test_hunters_that_stay_put_never_succeed_at_the_longest_cap():
    rules = Rules(max_rounds=100_000)
    score = evaluate(rules, Policy.from_function(rules, lambda view: [0, 0, 0, 0, 1]))
    assert score.success == 0
    assert score.failure + score.timeout == pytest.approx(1)


@pytest.mark.parametrize("turn", [0, 1, 2])
@pytest.mark.parametrize("round_", [1, 33, 59])
def test_the_backward_outlook_agrees_with_the_forward_score(turn, round_):
    rules = Rules(max_rounds=60)
    policy, board = random_policy(rules, 3), start_board(rules, "fig6")._replace(turn=turn)
    rest = Rules(max_rounds=60 - round_ + (turn < 2))
    for action in range(5):
        expected = figures(evaluate(rest, policy, move(rules, board, action)))[:3]
        np.testing.assert_allclose(Outlook(rules, policy).of_action(board, action, round_), expected, atol=1e-10)


def test_the_outlook_of_a_move_that_ends_the_episode(rules):
    outlook, board = Outlook(rules, Policy.random(rules)), Board((3, 2), (2, 4), (3, 3), 1)
    assert [outlook.of_action(board, action) for action in (3, 1)] == [(1, 0, 0), (0, 1, 0)]


def test_a_policy_for_another_view_is_refused(rules):
    with pytest.raises(PursuitError, match="view = 3, not 5"):
        evaluate(rules, Policy.random(Rules(view=3)))
