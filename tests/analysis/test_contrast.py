import any_game
import pytest
from any_game import Drawn
from strategies import random_policy

from pursuit_mesa import (
    BatchTrainer,
    Policy,
    PursuitError,
    Rules,
    View,
    contrast,
    evaluate,
    game_named,
    plot_contrast,
    predict,
)
from pursuit_mesa.figures.render import render


def test_each_gain_is_that_of_swapping_one_view():
    game = Drawn(number=7, team=2, options=3, memory=True, max_rounds=5)
    a, b = random_policy(game, 0), random_policy(game, 1, shared=False)
    found = contrast(game, a, b)
    assert len(found) == len(game.views)
    assert found["gain"].abs().is_monotonic_decreasing
    for number, gain in found["gain"].items():

        def swapped(view, player, number=number):
            return (b if view == game.views[number] else a).at(view, player)

        assert gain == pytest.approx(any_game.exact(game, swapped)[0] - any_game.exact(game, a.at)[0], abs=1e-12)
    assert render(plot_contrast(game, a, b, found, views=2))


def test_a_shortlist_finds_the_views_of_the_chase_and_scores_them_exactly(rules):
    pn, np_ = (predict(rules, order, 10_000) for order in ("PN", "NP"))
    found = contrast(rules, pn, np_, shortlist=12)
    ahead = {View(prey, None) for prey in ((0, 2), (0, -2), (2, 0), (-2, 0))}
    assert ({rules.views[each] for each in found.index[:4]}, (found["gain"].abs() > 0).sum()) == (ahead, 12)
    swapped = pn.copy()
    swapped.array[found.index[0]] = np_.array[found.index[0]]
    assert found["gain"].iloc[0] == pytest.approx(evaluate(rules, swapped).success - evaluate(rules, pn).success)
    assert render(plot_contrast(rules, pn, np_.policy(), found))


def test_a_team_takes_each_players_own_table():
    game = game_named("climbing")()
    first, second = (
        Policy.from_function(game, lambda _, a=a: a, lambda _, b=b: b)
        for a, b in (([0, 1, 0], [1, 0, 0]), ([1, 0, 0], [0, 0, 1]))
    )
    assert [evaluate(game, Policy.team(*each)).reward for each in ((first, second), (second, first))] == [6, 11]
    with pytest.raises(PursuitError, match="one policy for each player"):
        Policy.team(first)
    with pytest.raises(PursuitError, match="game = pursuit, not climbing"):
        Policy.team(first, Policy.random(Rules()))


def test_separate_tables_never_guess_the_hunter(rules, batch):
    policy = BatchTrainer(rules, shared=False).train(batch, "PN", 1000).policy()
    with pytest.raises(PursuitError, match="say whose"):
        Policy.from_function(rules, policy.at, policy.at)
    again = Policy.from_function(rules, lambda view: policy.at(view, 0), lambda view: policy.at(view, 1))
    assert evaluate(rules, again) == evaluate(rules, policy)
