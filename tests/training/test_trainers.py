import numpy as np
import pytest
import reference

from pursuit_mesa import (
    BatchTrainer,
    Board,
    Learning,
    Policy,
    PursuitError,
    Rules,
    add_order,
    collect,
    evaluate,
    plan,
    train_growing,
)
from pursuit_mesa.game.lookup import state_of
from pursuit_mesa.learning import planner
from pursuit_mesa.training.orders import added_orders
from pursuit_mesa.support.seeds import derive_seed


def letters(sequence):
    return "".join(("P" if outcome == "success" else "N") for outcome in sequence.outcomes)


def numbers(sequence):
    return sequence.moves.episodes["number"].tolist()


@pytest.mark.parametrize(
    ("order", "ratio", "expected"),
    [
        ("P", 0.9, "PPPPPPPPPP"),
        ("N", 0.9, "NNNNNNNNNN"),
        ("PN", 0.9, "PPPPPPPPPN"),
        ("NP", 0.9, "NPPPPPPPPP"),
        ("NP", "1:1", "NNNNNPPPPP"),
        ("NPN", 0.6, "NNPPPPPPNN"),
        ("P3N1", 0.9, "PPPNPPPNPP"),
        ("N2P100", 0.9, "NNPPPPPPPP"),
    ],
)
def test_schedules_take_each_classs_first_episodes(rules, batch, order, ratio, expected):
    sequence = BatchTrainer(rules, ratio=ratio).arrange(batch, order, 10)
    assert letters(sequence) == expected
    assert numbers(sequence.positive) == numbers(batch.positive[: expected.count("P")])
    assert numbers(sequence.negative) == numbers(batch.negative[: expected.count("N")])


def test_mixed_shuffles_the_episodes_of_pn_by_seed(rules, batch):
    arrange = BatchTrainer(rules).arrange
    ordered, shuffled = numbers(arrange(batch, "PN", 100)), numbers(arrange(batch, "mixed", 100, rng=1))
    assert sorted(shuffled) == sorted(ordered)
    assert ordered != shuffled == numbers(arrange(batch, "mixed", 100, rng=1)) != numbers(arrange(batch, "mixed", 100))


def test_training_and_passes_agree_with_the_second_implementation(rules, batch):
    sequence = batch.negative[:2] + batch.positive[:18]
    q = BatchTrainer(rules, passes=2).train(batch, "NP", 20)
    assert reference.as_dict(q.to_frame()) == pytest.approx(reference.replay((sequence + sequence).to_frame()))


def test_errors(rules, batch):
    counts = f"needs 9,000 positive and 1,000 negative; the batch has {len(batch.positive):,} positive"
    with pytest.raises(PursuitError, match=counts):
        BatchTrainer(rules).train(batch, "PN", 10_000)
    with pytest.raises(PursuitError, match=r"unknown order 'pn' .*'PN'.* P, N, PN, NP, mixed"):
        BatchTrainer(rules).train(batch, "pn", 10)
    with pytest.raises(PursuitError, match="other rules: flee = straight, not any"):
        BatchTrainer(Rules(flee="any")).train(batch, "P", 10)


def test_a_users_order(rules, batch, monkeypatch):
    monkeypatch.setitem(added_orders, "shortest_last", None)

    @add_order
    def shortest_last(positive, negative, rng):
        both = positive + negative
        return both[np.argsort(-both.rounds)]

    sequence = BatchTrainer(rules).arrange(batch, "shortest_last", 50)
    assert letters(sequence).count("N") == 5
    assert sequence.rounds.tolist() == sorted(sequence.rounds, reverse=True)


@pytest.mark.parametrize("name", ["PN", "mixed", "QL", "=HYPERLINK()", "<b>"])
def test_names_that_clash_or_would_not_stay_text_are_refused(name):
    def order(positive, negative, rng):
        return positive

    order.__name__ = name
    with pytest.raises(PursuitError, match="cannot be called"):
        add_order(order)


def test_the_growing_batch_plays_with_the_table_it_has(rules):
    trainer, result = BatchTrainer(rules), train_growing(rules, rng=7, m=20, max_iterations=2)
    first = collect(rules, 20, derive_seed(7, 0))
    second = collect(rules, 20, derive_seed(7, 1), trainer.replay(first))
    np.testing.assert_array_equal(result.q.array, trainer.replay(first + second).array)
    assert (result.converged, result.iterations) == (False, 2)


def test_the_growing_batch_converges_but_not_on_timeouts_alone():
    result = train_growing(Rules(size=3, view=3), Learning(alpha=0.1), rng=0, tolerance=5, m=20)
    assert result.converged
    assert result.changes[-1] <= 5 < min(result.changes[:-1])
    assert not train_growing(Rules(max_rounds=1), rng=0, max_iterations=3).converged


@pytest.mark.parametrize("seed", range(10))
def test_the_planner_from_a_thousand_random_episodes(rules, seed):
    score = evaluate(rules, plan(collect(rules, 1000, seed)))
    assert score.success >= 0.999
    assert score.steps <= 7.5


def test_the_planners_model_is_counted_from_the_episodes(rules):
    """Hunters that always stay leave every other move unknown, though the rules know it."""
    batch = collect(Rules(max_rounds=1), 5, 0, Policy.from_function(rules, lambda view: [0, 0, 0, 0, 1]))
    model = planner.count_model(batch)
    start = state_of(Board((0, 6), (6, 0), (3, 3)), 7)
    assert model.starts[start] == 1
    assert dict(model.moves[0].todok()) == {(5 * start + 4, start): pytest.approx(5 / (5 + planner.CAUTION))}
    assert model.moves[1].nnz == 0
    with pytest.raises(PursuitError, match="needs a successful episode"):
        plan(batch)
