import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from strategies import any_rules, seeds

from pursuit_mesa import (
    TERMINAL,
    BatchTrainer,
    Board,
    EpisodeBatch,
    PursuitError,
    PursuitModel,
    Rules,
    View,
    add_learner,
    collect,
    evaluate,
)
from pursuit_mesa.learning.learners import BUILT_IN_LEARNERS, added_learners

LEARNERS = [*BUILT_IN_LEARNERS, "fitted"]
FAR, NEAR, PARTNER = View(None, None), View((0, 2), None), View((1, -1), (1, -2))
UP, DOWN, LEFT, RIGHT, STAY = range(5)


@pytest.fixture(scope="module")
def by_hand(rules):
    """Two episodes of two rounds. Hunter 1 goes up twice; hunter 2 waits, then succeeds or fails."""
    model = PursuitModel(rules, start=Board((3, 0), (2, 4), (3, 3)))
    for last in ("right", "down"):
        for action in ("up", "stay", "stay", "up", last):
            model.step_agent(action)
    return EpisodeBatch.from_frame(model.datacollector.get_table_dataframe("transitions"), rules)


@pytest.mark.parametrize(
    ("learner", "far_up", "near_up", "wait", "right", "down"),
    [
        # near_up: 50, then 50 + (-1 - 50)/2. far_up learns only in the second episode: 0.9·50/2.
        ("forward", 22.5, 24.5, 22.5, 50, -0.5),
        # far_up: 0.9·50/2 = 22.5, then 22.5 + (0.9·24.5 - 22.5)/2. wait: 22.5, then 22.5 + (45 - 22.5)/2.
        ("backward", 22.275, 24.5, 33.75, 50, -0.5),
        # far_up and wait: 90/2 = 45, then 45 + (-0.9 - 45)/2.
        ("monte-carlo", 22.05, 24.5, 22.05, 50, -0.5),
        # 100 - 1 for a last move, and a fifth of that for the one before.
        ("profit-sharing", 19.8, 99, 19.8, 100, -1),
        # Bad news takes a step of 0.05: near_up is 50 - 0.05·51.
        ("hysteretic", 22.5, 47.45, 22.5, 50, -0.05),
        # near_up is the mean of 100 and -1; far_up is 0.9 of that, and wait 0.9 of right.
        ("fitted", 44.55, 49.5, 90, 100, -1),
    ],
)
def test_numbers_worked_out_by_hand(rules, by_hand, learner, far_up, near_up, wait, right, down):
    q = BatchTrainer(rules, learner=learner, alpha=0.5, gamma=0.9, ratio=0.5).train(by_hand, "PN", 2)
    waiting = View((1, -1), None)
    found = q.at(FAR)[UP], q.at(NEAR)[UP], q.at(waiting)[STAY], q.at(PARTNER)[RIGHT], q.at(PARTNER)[DOWN]
    assert found == pytest.approx((far_up, near_up, wait, right, down))
    assert np.count_nonzero(q.array) == 5


@given(any_rules(), seeds, st.booleans())
def test_replay_agrees_with_the_second_implementation_timeouts_included(rules, seed, shared):
    batch = collect(rules, 25, seed)
    q = BatchTrainer(rules, alpha=0.3, gamma=0.8, shared=shared).replay(batch)
    assert reference.as_dict(q.to_frame()) == pytest.approx(reference.replay(batch.to_frame(), 0.3, 0.8, shared))


def test_order_cannot_affect_fitted_q_but_affects_forward(rules, batch):
    def tables(learner):
        trainer = BatchTrainer(rules, learner=learner)
        return {trainer.train(batch, order, 300).array.tobytes() for order in ("PN", "NP", "mixed", "NPN")}

    assert len(tables("fitted")) == 1
    assert len(tables("forward")) == 4


def test_monte_carlo_learns_nothing_from_a_timeout(rules, by_hand):
    short = Rules(max_rounds=2)
    ended = EpisodeBatch.from_frame(by_hand.to_frame(), short)
    trainer = BatchTrainer(short, learner="monte-carlo")
    np.testing.assert_array_equal(
        trainer.replay(ended + collect(short, 9, 0).timeouts).array, trainer.replay(ended).array
    )


@pytest.mark.parametrize("learner", LEARNERS)
@pytest.mark.parametrize("extreme", [{"tau": 1e-9, "gamma": 1, "alpha": 1}, {"gamma": 0, "tau": 1e9}])
def test_extreme_values_give_no_nan(learner, extreme):
    rules = Rules(size=5, view=3, success_reward=1e6, failure_reward=-1e6)
    q = BatchTrainer(rules, learner=learner, **extreme).train(collect(rules, 400, 0), "PN", 60)
    score = evaluate(rules, q)
    assert np.isfinite(q.policy().array).all()
    assert score.success + score.failure + score.timeout == pytest.approx(1)


def test_a_users_learner(rules, by_hand, monkeypatch):
    monkeypatch.setitem(added_learners, "count_endings", None)

    @add_learner
    def count_endings(q, steps, settings):
        for step in steps:
            if step.next_row == TERMINAL:
                q[step.row, step.action] += settings.alpha

    q = BatchTrainer(rules, learner="count_endings", alpha=0.25).replay(by_hand)
    assert (q.at(NEAR)[UP], q.array.sum()) == (0.5, 1)


def test_a_users_faulty_learners_get_errors(rules, by_hand, monkeypatch):
    def misspelt(q, steps, settings):
        q[0, 0] = settings.alfa

    def overflowing(q, steps, settings):
        q[0, 0] = np.inf

    def outside(q, steps, settings):
        q[len(q), 0] = 1

    for rule, error, words in (
        (misspelt, PursuitError, "alfa"),
        (overflowing, PursuitError, "not finite"),
        (outside, PursuitError, "out of bounds"),
    ):
        monkeypatch.setitem(added_learners, rule.__name__, None)
        with pytest.raises(error, match=words):
            BatchTrainer(rules, learner=add_learner(rule).__name__).replay(by_hand)


def test_an_unknown_learner(rules):
    with pytest.raises(PursuitError, match="did you mean 'monte-carlo'"):
        BatchTrainer(rules, learner="montecarlo")
