import pickle

import numpy as np
import pytest
import reference
from strategies import random_policy

from pursuit_mesa import ACTIONS, Board, Learning, Policy, PursuitError, QTable, Rules, View, collect, evaluate

conformance = pytest.importorskip("pettingzoo.test")

import gymnasium  # noqa: E402
from gymnasium.utils.env_checker import check_env  # noqa: E402

from pursuit_mesa.env import env, gym_env, to_policy  # noqa: E402

TEAM = Rules(hunters=3, size=5, view=3, max_rounds=12, placement="random", step_reward=-0.5)


def planes(row, rules, prefix=""):
    """The observation that a row of the transitions frame describes."""
    expected, reach = np.zeros((rules.view, rules.view, 3), int), rules.view // 2
    expected[reach, reach, 2] = 1
    for other, (dx, dy) in enumerate(np.reshape(reference.view_in(row, prefix), (-1, 2))):
        if dx is not None:
            expected[reach + dx, reach + dy, min(other, 1)] = 1
    return expected.tolist()


def marked(state):
    """Each plane's one cell."""
    return [tuple(np.argwhere(plane).reshape(2)) for plane in state.transpose(2, 0, 1)]


@pytest.mark.parametrize("rules", [None, Rules(size=4, view=3, max_rounds=3, judge="hunters"), TEAM])
def test_pettingzoos_own_tests(rules):
    conformance.api_test(env(rules), num_cycles=300)
    conformance.seed_test(lambda: env(rules))
    conformance.render_test(lambda render_mode: env(rules, render_mode))


@pytest.mark.parametrize("rules", [Rules(max_rounds=150), TEAM, TEAM.replace(hunters=4, size=4, max_rounds=3)])
def test_it_plays_and_pays_as_the_engine_does(rules):
    frame, game, outcomes = collect(rules, 20, rng=3).to_frame(), env(rules), set()
    for episode, rows in frame.groupby("episode"):
        game.reset(seed=None if episode else 3)
        owed = dict.fromkeys(game.agents, 0)
        for row in reference.rows_of(rows):
            agent, (observation, *rest) = f"hunter_{row['hunter']}", game.last()
            assert (game.agent_selection, *rest) == (agent, owed[agent], False, False, {})
            assert observation.tolist() == planes(row, rules)
            cells = list(zip(*[iter(list(row.values())[3 : 5 + 2 * rules.hunters])] * 2, strict=True))
            assert marked(game.state()) == [*cells, cells[row["hunter"] - 1]]
            assert game.state() in game.state_space
            game.step(ACTIONS.index(row["action"]))
            owed[agent] = row["reward"]
        endings, outcome = [], row["outcome"]
        for _ in game.agent_iter():
            endings.append(game.last()[1:])
            game.step(None)
        ending = row["reward"], outcome != "timeout", outcome == "timeout", {"outcome": outcome}
        assert endings == [ending] * rules.hunters
        outcomes.add(outcome)
    assert outcomes == {"success", "failure", "timeout"}


def test_a_start_holds_for_one_episode():
    game = env()
    game.reset(seed=0, options={"start": "fig6"})
    assert marked(game.state()) == [(3, 1), (2, 4), (3, 3), (3, 1)]
    game.step(0)
    game.step(3)
    assert game.last()[1:3] == (100, True)
    game.reset(options={"start": Board((3, 2), (0, 0), (3, 3), turn=2)})
    assert (game.agent_selection, game.unwrapped.model.prey.pos) == ("hunter_1", (3, 4))
    game.reset()
    assert game.unwrapped.model.board.cells == ((0, 6), (6, 0), (3, 3))


def test_each_reset_draws_a_start():
    game, boards = env(TEAM), set()
    for seed in (0, None, None, None):
        game.reset(seed=seed)
        boards.add(game.unwrapped.model.board)
    assert len(boards) == 4


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: env().reset(options={"strat": "fig6"}), "did you mean 'start'"),
        (lambda: env(TEAM).reset(options={"start": "fig6"}), "two hunters"),
        (lambda: env(render_mode="svg"), "unknown render_mode"),
        (lambda: gym_env(agent="hunter_3"), "unknown agent"),
        (lambda: gym_env(TEAM, QTable(Rules(view=3))), "hunters = 2, not 3"),
        (lambda: gym_env().step(0), "call reset"),
        (lambda: to_policy(TEAM, len, len), "one for each of the 3"),
    ],
)
def test_slips_are_named(slip, words):
    with pytest.raises(PursuitError, match=words):
        slip()


def test_pickled_copies_play_on_identically():
    def rest(game):
        for _ in range(2):
            for _ in game.agent_iter(30):
                yield game.state().tolist(), game.last()[1:]
                game.step(None if any(game.last()[2:4]) else 2)
            game.reset()

    team, single = env(TEAM, "rgb_array"), gym_env(TEAM, random_policy(TEAM, 0))
    for game in (team, single):
        game.reset(seed=1)
        game.step(0)
    picture = team.render()
    team_copy, single_copy = pickle.loads(pickle.dumps((team, single)))
    np.testing.assert_array_equal(team_copy.render(), picture)
    assert list(rest(team_copy)) == list(rest(team))
    np.testing.assert_equal(*([game.step(1), game.reset(), game.state()] for game in (single_copy, single)))


def test_gymnasiums_own_checks():
    check_env(gym_env())
    check_env(gym_env(TEAM, QTable(TEAM, Learning(shared=False)), "hunter_3"), skip_render_check=True)
    made = gymnasium.make("pursuit_mesa/Hunter-v0", rules=TEAM)
    np.testing.assert_equal(made.reset(seed=4), gym_env(TEAM).reset(seed=4))


@pytest.mark.parametrize("hunter", [1, 3])
def test_one_hunter_meets_its_rows_of_the_engines_episodes(hunter):
    policy = random_policy(TEAM, 0, shared=False)
    frame, game = collect(TEAM, 60, 5, policy).to_frame(), gym_env(policy=policy, agent=f"hunter_{hunter}")
    own = frame[frame["hunter"] == hunter]
    assert own["episode"].nunique() == 60 if hunter == 1 else own["episode"].nunique() < 60
    for index, (_, rows) in enumerate(own.groupby("episode")):
        observation, _ = game.reset(seed=None if index else 5)
        for row in reference.rows_of(rows):
            assert observation.tolist() == planes(row, TEAM)
            observation, reward, terminated, truncated, info = game.step(ACTIONS.index(row["action"]))
            assert (reward, info.get("outcome")) == (row["reward"], row["outcome"])
            assert (terminated, truncated) == (row["outcome"] in ("success", "failure"), row["outcome"] == "timeout")
            assert terminated or observation.tolist() == planes(row, TEAM, "next_")


def test_a_start_that_leaves_the_hunter_no_move_is_refused(rules):
    game = gym_env(rules, Policy.from_function(rules, lambda view: [1, 0, 0, 0, 0]), "hunter_2")
    with pytest.raises(PursuitError, match="ended before hunter_2 moved"):
        game.reset(options={"start": Board((3, 1), (3, 4), (3, 3))})


def test_each_hunter_of_a_team_can_have_its_own_actor():
    policy = to_policy(TEAM, *(lambda observation, action=action: np.eye(5)[action] for action in (4, 0, 2)))
    assert [policy.at(View(None, None, None), hunter).argmax() for hunter in range(3)] == [4, 0, 2]


def test_rendering():
    text, picture = env(Rules(size=3, view=3), "ansi"), env(render_mode="rgb_array")
    for game in (text, picture):
        game.reset(seed=0)
    assert text.render() == "1 . .\n. P .\n. . 2"
    before = picture.render()
    picture.step(1)
    assert before.shape == (420, 400, 3)
    assert (picture.render() != before).any()


def test_an_outside_policy_is_scored_as_it_plays():
    def actor(observation):
        return [0.6, 0.1, 0.1, 0.1, 0.1] if observation[2, 3:, 0].any() else [0.1, 0.1, 0.3, 0.2, 0.3]

    rules, rng, timeouts = Rules(size=5, max_rounds=15), np.random.default_rng(0), 0
    game = env(rules)
    for seed in range(400):
        game.reset(seed=seed)
        while not any(game.last()[2:4]):
            game.step(rng.choice(5, p=actor(game.last()[0])))
        timeouts += game.last()[3]
    assert timeouts / 400 == pytest.approx(evaluate(rules, to_policy(rules, actor)).timeout, abs=0.07)
