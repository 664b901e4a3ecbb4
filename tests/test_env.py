import numpy as np
import pytest

from pursuit_mesa import ACTIONS, Rules, collect, evaluate

conformance = pytest.importorskip("pettingzoo.test")

from pursuit_mesa.env import env, to_policy  # noqa: E402


@pytest.mark.parametrize("rules", [None, Rules(size=4, view=3, max_rounds=3, judge="hunters")])
def test_pettingzoos_own_tests(rules):
    conformance.api_test(env(rules), num_cycles=1500)
    conformance.seed_test(lambda: env(rules))
    conformance.render_test(lambda render_mode: env(rules, render_mode))


def test_it_plays_the_same_episodes_as_the_engine():
    rules = Rules(max_rounds=150)
    frame, game, outcomes = collect(rules, 12, rng=3).to_frame(), env(rules), set()
    for episode, rows in frame.groupby("episode"):
        game.reset(seed=None if episode else 3)
        for row in rows.itertuples():
            observation, reward, terminated, truncated, _ = game.last()
            assert (game.agent_selection, reward, terminated, truncated) == (f"hunter_{row.hunter}", 0, False, False)
            prey = (np.argwhere(observation[:, :, 0]) - 2).tolist()
            assert prey == ([[row.prey_dx, row.prey_dy]] if rows["prey_dx"].notna()[row.Index] else [])
            game.step(ACTIONS.index(row.action))
        endings = []
        for _ in game.agent_iter():
            endings.append(game.last()[1:4])
            game.step(None)
        assert endings == [(row.reward, row.outcome != "timeout", row.outcome == "timeout")] * 2
        outcomes.add(row.outcome)
    assert outcomes == {"success", "failure", "timeout"}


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
    for seed in range(600):
        game.reset(seed=seed)
        while not any(game.last()[2:4]):
            game.step(rng.choice(5, p=actor(game.last()[0])))
        timeouts += game.last()[3]
    assert timeouts / 600 == pytest.approx(evaluate(rules, to_policy(rules, actor)).timeout, abs=0.06)
