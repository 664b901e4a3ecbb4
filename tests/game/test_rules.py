import math

import pytest
import reference
from hypothesis import given, settings
from hypothesis import strategies as st
from strategies import any_rules

from pursuit_mesa import ACTIONS, Board, Learning, Outcome, PursuitError, Rules, View
from pursuit_mesa.game.lookup import tables
from pursuit_mesa.game.rules import judge, move, prey_options, start_board
from pursuit_mesa.game.views import see, view_numbers

UP, DOWN, LEFT, RIGHT, STAY = range(5)


def test_starts():
    assert start_board(Rules()) == Board((0, 6), (6, 0), (3, 3), 0)
    assert start_board(Rules(size=10)) == Board((0, 9), (9, 0), (5, 5), 0)
    assert start_board(Rules(), "fig6") == Board((3, 1), (2, 4), (3, 3), 0)


def test_counts_of_views_and_states(rules):
    assert len(view_numbers(5)) == 601
    assert tables(rules).states == 2256


def test_in_fig6_the_unseen_partner_decides(rules):
    board = start_board(rules, "fig6")
    assert see(rules, board, 0) == View(prey=(0, 2), partner=None)
    board = move(rules, board, UP)
    assert judge(rules, board) is None
    assert judge(rules, move(rules, board, RIGHT)) is Outcome.SUCCESS
    assert judge(rules, move(rules, board, DOWN)) is Outcome.FAILURE
    assert judge(Rules(success="corner"), move(rules, board, DOWN)) is Outcome.SUCCESS


def test_moves_wrap_and_are_blocked(rules):
    assert move(rules, Board((0, 6), (6, 0), (3, 3)), UP).hunter1 == (0, 0)
    assert move(rules, Board((0, 0), (6, 0), (3, 3)), LEFT).hunter1 == (0, 0)


def test_the_prey_flees_across_the_wrap(rules):
    board = Board((6, 3), (3, 0), (0, 3), 2)
    assert prey_options(rules, board) == [RIGHT]
    assert prey_options(Rules(flee="any"), board) == [UP, DOWN, RIGHT]


@settings(max_examples=400)
@given(any_rules(sizes=(3, 4, 5, 8, 15)), st.data())
def test_rules_agree_with_the_second_implementation(rules, data):
    near = st.sampled_from(sorted({0, 1, 2, rules.size - 1, rules.size // 2}))
    cells = tuple(data.draw(st.lists(st.tuples(near, near), min_size=3, max_size=3, unique=True)))
    for turn in range(3):
        board = Board(*cells, turn)
        for number, action in enumerate(ACTIONS):
            after = move(rules, board, number)
            assert after.cells == reference.moved(cells, turn, action, rules.size)
            assert judge(rules, after) == reference.ending(after.cells, turn, rules)
    for hunter in range(2):
        assert see(rules, board, hunter).columns == reference.view(cells, hunter, rules)
    if len(reference.sides(cells, rules.size)) < 2:
        assert [ACTIONS[each] for each in prey_options(rules, board)] == reference.prey_moves(cells, rules)


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Rules(view=4), "view = 4 .* odd"),
        (lambda: Rules(view=9), r"view = 9 .* at most the size \(7\)"),
        (lambda: Rules(size=16), "size = 16 .* 15"),
        (lambda: Rules(flee="away"), "flee .* 'straight' or 'any'"),
        (lambda: Rules(failure_reward=math.nan), "failure_reward = nan .* finite"),
        (lambda: Rules(sise=5), "did you mean 'size'"),
        (lambda: Learning(tau=0), "tau = 0 .* greater than 0"),
        (lambda: Learning(alpha=math.nan), "alpha = nan"),
        (lambda: Learning(decay=0.3), "decay .* 0.2"),
        (lambda: Learning(ratio="9:x"), "ratio .* 9:1"),
        (lambda: start_board(Rules(), Board((1, 1), (1, 1), (3, 3))), "start .* a cell of its own"),
        (lambda: start_board(Rules(), Board((7, 1), (1, 1), (3, 3))), "hunter 1 .* 0 to 6"),
        (lambda: start_board(Rules(), Board((3, 2), (3, 4), (3, 3))), "already over"),
        (lambda: start_board(Rules(), "fig7"), "did you mean 'fig6'"),
    ],
)
def test_bad_settings_get_one_line(make, words):
    with pytest.raises(PursuitError, match=words) as error:
        make()
    assert "\n" not in str(error.value)


def test_a_ratio_can_be_odds():
    assert Learning(ratio="3:1").ratio == 0.75
