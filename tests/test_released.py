"""A seed keeps giving the episodes, tables and scores of the first release. Never regenerate `released.json`."""

import hashlib
import json
from pathlib import Path

import pytest

from pursuit_mesa import (
    BatchTrainer,
    Experiment,
    Learning,
    MazeModel,
    PursuitModel,
    Rules,
    collect,
    evaluate,
    plan,
    run_experiment,
    sample,
    train_growing,
    train_online,
)

DEFAULT = Rules()
OTHER = Rules(size=6, view=3, success="corner", flee="any", judge="hunters", max_rounds=60, failure_reward=-3)
LEARNERS = ("forward", "backward", "monte-carlo", "profit-sharing", "hysteretic", "fitted")
MEASURES = ["success", "failure", "timeout", "steps"]


def digest(thing):
    frame = thing.to_frame() if hasattr(thing, "to_frame") else thing
    return hashlib.sha256(frame.to_csv(index=False, lineterminator="\n").encode()).hexdigest()[:16]


def figures(score):
    return [getattr(score, name) for name in MEASURES]


def trained(rules, order="PN", **learning):
    return BatchTrainer(rules, **learning).train(collect(rules, 900, 1), order, 100, rng=3)


def played(model):
    for _ in range(6):
        model.finish_episode()
    return model.datacollector.get_table_dataframe("transitions")


def trials(**settings):
    table = run_experiment(Experiment(budgets=(60, 250), trials=2, evaluation_episodes=40, **settings)).trials
    columns = [*MEASURES, *(f"sampled_{name}" for name in MEASURES), "fig6_up", "collected", "discarded_timeouts"]
    return table[columns].fillna(-1).to_numpy(float).ravel().tolist()


def maze():
    model = MazeModel(rng=2)
    model.run_model()
    return model.lengths


CASES = {
    "episodes": lambda: digest(collect(DEFAULT, 60, 0)),
    "episodes, other rules": lambda: digest(collect(OTHER, 200, 2**62)),
    "episodes, size 15": lambda: digest(collect(Rules(size=15, view=7, max_rounds=50), 20, 5)),
    "episodes of a policy": lambda: digest(collect(OTHER, 100, 4, trained(OTHER, shared=False))),
    "model": lambda: digest(played(PursuitModel(DEFAULT, trained(DEFAULT, "N"), rng=7, start="fig6"))),
    "model that learns": lambda: digest(played(PursuitModel(OTHER, rng=7, learn=True))),
    **{order: lambda order=order: digest(trained(DEFAULT, order)) for order in ("P", "NP", "mixed", "NPN", "P9N4")},
    **{name: lambda name=name: digest(trained(OTHER, learner=name, passes=2)) for name in LEARNERS},
    "with timeouts": lambda: digest(BatchTrainer(OTHER, shared=False).replay(collect(OTHER, 200, 0))),
    "QL": lambda: digest(train_online(DEFAULT, 3000, rng=1)),
    "QL, separate": lambda: digest(train_online(OTHER, 2000, Learning(shared=False, alpha=0.2, tau=1), rng=1)),
    "growing": lambda: digest(train_growing(OTHER, rng=2, m=30, max_iterations=5).q),
    "planner": lambda: figures(evaluate(OTHER, plan(collect(OTHER, 300, 0)))),
    "sampled": lambda: figures(sample(DEFAULT, trained(DEFAULT), 300, rng=8, start="fig6")),
    "trials": lambda: trials(methods=("QL", "P", "N", "PN", "NP", "mixed", "growing"), seed=11),
    "maze": maze,
}


@pytest.mark.parametrize("case", CASES)
def test_a_seed_gives_what_it_did(case):
    expected = json.loads(Path(__file__).with_name("released.json").read_text())[case]
    assert CASES[case]() == (expected if isinstance(expected, str) else pytest.approx(expected, rel=1e-7, abs=1e-9))
