"""For one seed, the engine and the Mesa model play the same episodes and learn the same table."""

from itertools import product
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import reference
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from strategies import any_rules, random_policy, seeds

from pursuit_mesa import Learning, Policy, PursuitError, PursuitModel, QTable, Rules, collect, train_online
from pursuit_mesa.engine import play
from pursuit_mesa.support.cancel import Cancelled, cancellable

READINGS = [
    {"success": success, "flee": flee, "judge": judge}
    for success, flee, judge in product(("pincer", "corner"), ("straight", "any"), ("always", "hunters"))
]


def log_of(model, episodes):
    for _ in range(episodes):
        model.finish_episode()
    return model.datacollector.get_table_dataframe("transitions")


@pytest.mark.parametrize("reading", READINGS, ids=str)
@pytest.mark.parametrize("shared", [True, False])
def test_every_reading(reading, shared):
    rules, learning = Rules(max_rounds=120, **reading), Learning(alpha=0.3, shared=shared)
    assert_frame_equal(log_of(PursuitModel(rules, rng=4), 8), collect(rules, 8, rng=4).to_frame())
    model = PursuitModel(rules, QTable(rules, learning), rng=4, learn=True)
    log = log_of(model, 20)
    np.testing.assert_array_equal(model.q.array, train_online(rules, 20, learning, rng=4).array)
    assert reference.as_dict(model.q.to_frame()) == pytest.approx(reference.replay(log, 0.3, shared=shared))
    assert model.q.array.any()


@given(any_rules(), seeds, st.booleans())
def test_any_rules_and_seed(rules, seed, shared):
    for policy in (None, random_policy(rules, seed, shared)):
        assert_frame_equal(log_of(PursuitModel(rules, policy, rng=seed), 6), collect(rules, 6, seed, policy).to_frame())
    learning = Learning(alpha=0.5, shared=shared)
    model = PursuitModel(rules, QTable(rules, learning), rng=seed, learn=True)
    log_of(model, 12)
    np.testing.assert_array_equal(model.q.array, train_online(rules, 12, learning, seed).array)


def test_the_largest_board():
    rules = Rules(size=15, view=7, max_rounds=300)
    assert_frame_equal(log_of(PursuitModel(rules, rng=1), 5), collect(rules, 5, rng=1).to_frame())


def test_both_loops_play_the_same_episodes_over_many_stretches(rules):
    fast, plain = collect(rules, 10_000, 3), collect(rules, 10_000, 3, Policy.random(rules))
    np.testing.assert_array_equal(fast.rounds, plain.rounds)
    assert_frame_equal(fast[::500].to_frame(), plain[::500].to_frame())


def test_episodes_do_not_depend_on_how_many_are_collected_or_on_the_room(rules, batch, monkeypatch):
    monkeypatch.setattr(play, "_room", lambda *arguments: 10)
    assert_frame_equal(collect(rules, 200, 0).to_frame(), batch[:200].to_frame())


def test_a_fresh_seed_is_recorded(rules):
    first = collect(rules, 5)
    assert_frame_equal(collect(rules, 5, first.seed).to_frame(), first.to_frame())


@pytest.mark.parametrize(("episodes", "seed"), [(0, 0), (10**7 + 1, 0), (2.5, 0), (5, -1), (5, "a")])
def test_bad_counts_and_seeds(rules, episodes, seed):
    with pytest.raises(PursuitError, match="whole number from"):
        collect(rules, episodes, seed)


def test_a_job_too_large_for_memory_is_refused_with_the_figure(rules, monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=2e9))
    with pytest.raises(PursuitError, match=r"needs about 14\.\d GB of memory; 2\.0 GB is free"):
        collect(rules, 10**7, 0)


def test_compiled_loops_can_be_cancelled(rules):
    (stop := Event()).set()
    for work in (lambda: collect(rules, 1000, 0), lambda: train_online(rules, 10**6, rng=0)):
        with pytest.raises(Cancelled), cancellable(stop):
            work()
