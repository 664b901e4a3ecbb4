"""A user's methods, orders and learners get the same care as ours."""

import random
from random import shuffle

import numba
import numpy as np
import numpy.random as npr
import pytest
from pandas.testing import assert_frame_equal

from pursuit_mesa import (
    BatchTrainer,
    Demand,
    Experiment,
    Method,
    Policy,
    PursuitError,
    Snapshot,
    add_learner,
    add_method,
    add_order,
    run_experiment,
)

SMALL = Experiment(budgets=(30,), trials=3, evaluation_episodes=5, size=5)


class LikeP(Method):
    def demand(self, episodes, learning):
        return Demand(positive=episodes)

    def snapshots(self, given, stops):
        sequence = self.shuffled(given.batch.positive[: given.episodes])
        yield Snapshot(given.episodes, BatchTrainer(given.rules, given.learning).replay(sequence), sequence)

    def shuffled(self, batch):
        return batch


def test_a_method_that_does_not_name_random_hunters_still_gets_them():
    add_method(type("Mine", (LikeP,), {"uses": lambda self, learning: ["alpha", "gamma", "tau"]}))
    trials = run_experiment(SMALL.replace(methods=("P", "Mine"), preset="fit")).trials.set_index("method")
    assert trials.loc["Mine", "steps"].tolist() == trials.loc["P", "steps"].tolist()
    assert set(trials["random_hunters"]) == {1}


def no_episodes(self, given, stops):
    yield Snapshot(1, Policy.random(given.rules), None)


@pytest.mark.parametrize(
    ("members", "words"),
    [
        ({"demand": lambda self, episodes, learning: 1 / 0}, r"test_added_code.py, line \d+: ZeroDivisionError"),
        ({"demand": lambda self, episodes, learning: Demand(episodes / 4)}, "positive = .* should be a whole number"),
        ({"demand": lambda self, episodes, learning: episodes}, "should be of type Demand"),
        ({"uses": lambda self, learning: {"alfa"}}, "did you mean 'alpha'"),
        ({"continues": lambda self, learning: learning.nothing}, "AttributeError"),
        ({"snapshots": no_episodes}, "latest should be of type EpisodeBatch"),
    ],
)
def test_a_fault_in_any_part_of_a_method_is_one_line(members, words):
    add_method(type("Mine", (LikeP,), members))
    with pytest.raises(PursuitError, match=f"method 'Mine' failed: .*{words}"):
        run_experiment(SMALL.replace(methods=("Mine",)))


def by_numpy(positive, negative, rng):
    return positive[np.random.permutation(len(positive))]


def by_python(positive, negative, rng):
    shuffle(places := list(range(len(positive))))
    return positive[places]


def by_alias(positive, negative, rng):
    return positive[npr.permutation(len(positive))]


@numba.njit
def lots(count):
    return np.random.permutation(count)


def by_numba(positive, negative, rng):
    return positive[lots(len(positive))]


def by_experiment(positive, negative, rng):
    run_experiment(SMALL.replace(methods=("by_numpy",)))
    return by_numpy(positive, negative, rng)


ORDERS = (by_numpy, by_python, by_alias, by_numba, by_experiment)


class Noisy:
    def __init__(self, q):
        self.q = q

    def feed(self, batch):
        self.q.array[:] += np.random.rand(*self.q.array.shape) * random.random()


@pytest.mark.parametrize(
    ("method", "learner"), [*((each.__name__, "forward") for each in ORDERS), ("Mine", "forward"), ("P", "Noisy")]
)
def test_the_global_generators_are_seeded_on_any_number_of_workers_and_left_as_they_were(method, learner):
    for order in ORDERS:
        add_order(order)
    add_learner(Noisy)
    add_method(type("Mine", (LikeP,), {"shuffled": lambda self, batch: by_numpy(batch, None, None)}))
    experiment, found = SMALL.replace(methods=(method,), learner=learner), []
    for workers in (1, 3):
        np.random.seed(workers), random.seed(workers)
        found.append(run_experiment(experiment, workers).trials)
        assert np.random.rand() == np.random.RandomState(workers).rand()
        assert random.random() == random.Random(workers).random()
    assert_frame_equal(*found)
    assert found[0]["success"].nunique() == 3


def test_a_parameter_cannot_be_named_like_a_setting_of_the_stopping_rule():
    with pytest.raises(PursuitError, match="cannot have a parameter 'patience'"):
        add_learner(lambda q, steps, settings, patience=1: None, name="patient")


def test_an_unknown_learner_is_refused_even_where_none_is_used():
    with pytest.raises(PursuitError, match="unknown learner 'nonsense'"):
        SMALL.replace(learner="nonsense").train("QL", 5)
