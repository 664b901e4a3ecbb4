import gc
import warnings
import weakref

import mesa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mesa.space import MultiGrid
from pandas.testing import assert_frame_equal
from strategies import any_rules, random_policy, seeds

from pursuit_mesa import (
    Board,
    EpisodeBatch,
    Outcome,
    Policy,
    PursuitError,
    PursuitModel,
    Rules,
    collect,
    evaluate,
    plan,
)
from pursuit_mesa.simulation.film import play_episode, replay_episode
from pursuit_mesa.simulation.playback import Playback


def transitions(model):
    return model.datacollector.get_table_dataframe("transitions")


def frames(model):
    log = model.datacollector
    return transitions(model), log.get_model_vars_dataframe(), log.get_agent_vars_dataframe()


def test_fig6_by_hand(rules):
    model = PursuitModel(rules, start="fig6", rng=0)
    assert isinstance(model.grid, MultiGrid)
    assert model.grid.torus
    model.step_agent("up")
    assert model.grid.get_cell_list_contents([(3, 2)]) == [model.hunters[0]]
    model.step_agent("right")
    assert model.outcome
    assert (model.outcome, model.tally["success"]) == ("success", 1)
    rows = transitions(model)[["round", "hunter", "hunter1_y", "action", "reward", "outcome"]]
    assert rows.to_numpy().tolist() == [[1, 1, 1, "up", 100, "success"], [1, 2, 2, "right", 100, "success"]]
    model.step_agent("stay")
    assert (model.episode, model.round, model.board) == (1, 1, Board((3, 1), (2, 4), (3, 3), 1))


def test_reporters_are_the_same_by_round_and_by_agent(rules):
    by_round, by_agent = PursuitModel(rules, rng=1), PursuitModel(rules, rng=1)
    for _ in range(5):
        by_round.step()
    for _ in range(15):
        by_agent.step_agent()
    for ours, theirs in zip(frames(by_round), frames(by_agent), strict=True):
        assert_frame_equal(ours, theirs)
    _, variables, agents = frames(by_round)
    assert variables["round"].to_dict() == {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 5: 5}
    assert agents.index.names == ["Step", "AgentID"]
    assert tuple(map(tuple, agents.loc[5, ["x", "y"]].to_numpy())) == by_round.board.cells


def test_mesas_own_ways_to_run():
    rules = Rules(max_rounds=4)
    model = PursuitModel(rules, rng=0, episodes=3)
    model.run_model()
    assert_frame_equal(transitions(model), collect(rules, 3, 0).to_frame())
    with warnings.catch_warnings(action="ignore"):  # of its own arguments, which differ between versions
        rows = mesa.batch_run(
            PursuitModel, {"rules": [rules]}, max_steps=2, data_collection_period=1, display_progress=False
        )
    assert [(row["x"], row["y"]) for row in rows if row["Step"] == 0] == [(0, 6), (6, 0), (3, 3)]
    assert {row["round"] for row in rows if row["Step"] == 1} == {1}


def test_arguments_of_the_wrong_type_are_named(rules):
    frame = Policy.random(rules).to_frame()
    for slip in (lambda: PursuitModel(Policy.random(rules)), lambda: evaluate(rules, frame), lambda: plan(frame)):
        with pytest.raises(PursuitError, match="should be of type"):
            slip()


def test_boards_of_two_sizes_can_be_edited(rules):
    playback = Playback([Policy.random(Rules(size=5)), Policy.random(rules)], 0)
    playback.place(0, (6, 6), lane=1)
    assert [lane.model.board.hunter1 for lane in playback.lanes] == [(0, 4), (6, 6)]


def test_a_timeout_pays_nothing_and_keeps_its_next_views():
    model = PursuitModel(Rules(max_rounds=1, view=7), rng=0)
    assert model.finish_episode() is Outcome.TIMEOUT
    log = transitions(model)
    assert log["outcome"].tolist() == ["timeout"] * 2
    assert log["reward"].tolist() == [0, 0]
    assert log["next_prey_dx"].notna().all()


def test_refused_actions_change_nothing(rules):
    model = PursuitModel(rules, start=Board((3, 2), (0, 0), (3, 3), 2))
    for action, words in (("left", "has to flee up"), ("jump", "unknown action")):
        with pytest.raises(PursuitError, match=words):
            model.step_agent(action)
    assert (model.board, model.history, model.prey.action) == (model.start, [], None)


def test_rewinding_leaves_the_log_of_a_model_that_never_went_on(rules):
    model, plain = PursuitModel(rules, rng=0), PursuitModel(rules, rng=0)
    for each in (model, plain):
        each.finish_episode()
    model.finish_episode()
    model.rewind(10)
    for _ in range(10):
        plain.step_agent()
    assert (model.board, model.tally) == (plain.board, plain.tally)
    for ours, theirs in zip(frames(model), frames(plain), strict=True):
        assert_frame_equal(ours, theirs)


def test_learning_needs_a_table_and_cannot_rewind(rules):
    with pytest.raises(PursuitError, match="QTable"):
        PursuitModel(rules, Policy.random(rules), learn=True)
    with pytest.raises(PursuitError, match="cannot rewind"):
        PursuitModel(rules, learn=True).rewind(0)


def test_the_log_limit_drops_whole_episodes():
    rules = Rules(max_rounds=10)
    model = PursuitModel(rules, rng=0, log_limit=50)
    for _ in range(30):
        model.finish_episode()
    log, variables, agents = frames(model)
    assert 30 < len(log) <= 70
    assert_frame_equal(log, collect(rules, 30, 0)[int(log["episode"][0]) :].to_frame())
    assert set(variables["episode"]) == set(agents["episode"]) == set(log["episode"])


COMMANDS = st.lists(st.tuples(st.sampled_from(["agent", "round", "seek", "place", "next"]), st.integers(0, 48)))


@given(any_rules(sizes=(3, 4, 5), caps=(2, 9)), seeds, COMMANDS.filter(lambda commands: len(commands) > 8))
def test_any_stepping_and_editing_leaves_a_truthful_log(rules, seed, commands):
    playback = Playback([Policy.random(rules), random_policy(rules, seed)], seed)
    for name, number in commands:
        if name == "place":
            before = playback.model.board
            try:
                playback.place(number % 3, (number % rules.size, number // 7 % rules.size))
            except PursuitError:
                assert playback.model.board == before
        elif name == "seek":
            playback.seek(number % 9)
        elif name == "next":
            playback.next_episode()
        else:
            playback.step(whole_round=name == "round")
    for lane in playback.lanes:
        log = lane.transitions()
        assert not log.duplicated(["episode", "round", "hunter"]).any()
        finished = log[log["episode"].isin(log.dropna(subset="outcome")["episode"])].reset_index(drop=True)
        assert_frame_equal(EpisodeBatch.from_frame(log, rules).to_frame(), finished)


def test_seeking_forward_repeats_moves_made_by_hand(rules):
    playback = Playback([Policy.random(rules)], 0)
    for action in ("left", "left", "stay", "up"):
        playback.step(action=action)
    boards = playback.model.boards
    playback.seek(1)
    assert (playback.position(), playback.length()) == (1, 4)
    playback.seek(4)
    assert playback.model.boards == boards
    playback.seek(1)
    playback.step(action="down")
    assert playback.length() == 2


def test_the_endless_chase_is_recognised_and_skipped_truthfully(rules):
    playback = Playback([Policy.from_function(rules, lambda view: [0, 0, 0, 1, 0])], 0)
    playback.set_up(Board((1, 3), (1, 0), (3, 3)))
    for _ in range(20):
        playback.step(whole_round=True)
    assert not playback.is_stuck()
    playback.step(whole_round=True)
    assert playback.lanes[0].chase == (22, pytest.approx(1))
    playback.next_episode()
    assert (playback.model.episode, playback.model.tally) == (1, {Outcome.TIMEOUT: 1})


def test_a_discarded_playback_frees_its_models(rules):
    model = weakref.ref(Playback([Policy.random(rules)], 0).model)
    gc.collect()
    assert model() is None


@given(any_rules(), seeds)
def test_a_stored_episode_replays_as_it_was_played(rules, seed):
    batch = collect(rules, 4, seed)
    played, replayed = play_episode(rules, Policy.random(rules), 3, seed), replay_episode(batch, 3)
    assert (replayed.boards[:-1], replayed.outcome) == (played.boards[:-1], played.outcome)
    assert_frame_equal(transitions(replayed), batch[3].to_frame())


def test_it_shows_itself(rules):
    model = PursuitModel(rules, start="fig6")
    assert "hunter 1 to move; hunters at (3, 1) and (2, 4)" in repr(model)
    assert model._repr_svg_().count("#cfe3fb") == 25
