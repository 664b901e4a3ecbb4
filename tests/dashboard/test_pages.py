"""Each page's main path, in real Chromium."""

import re
import shlex

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from PIL import Image
from playwright.sync_api import expect

from dashboard.using import (
    alert,
    button,
    caption,
    click,
    download,
    drag,
    expect_board,
    expect_status,
    field,
    pick,
    type_in,
)
from pursuit_mesa import Board, EpisodeBatch, Experiment, Policy, Rules, collect, evaluate, load, save
from pursuit_mesa.cli.main import run
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import trained

pytestmark = pytest.mark.browser


def test_watch_step_back_and_keys(page):
    assert page.locator('[data-cell][fill="#cfe3fb"]').count() == 25
    click(page, "Step agent")
    expect_status(page, "episode 1, round 1: hunter 2 to move")
    click(page, "Step round", "Step round")
    expect_status(page, "episode 1, round 3: hunter 1 to move")
    third_round = page.locator(".picture > svg").get_attribute("aria-label")
    click(page, "Back")
    expect_status(page, "episode 1, round 2: prey to move")
    page.keyboard.press("ArrowLeft")
    expect_status(page, "episode 1, round 2: hunter 2 to move")
    field(page, "move").fill("0")
    expect_board(page, "hunter 1 at (0, 6), hunter 2 at (6, 0), prey at (3, 3)")
    field(page, "move").fill("6")
    expect_board(page, third_round)
    click(page, "Reset")
    expect_status(page, "episode 1, round 1: hunter 1 to move")
    page.keyboard.press("Space")
    expect_status(page, re.compile("round [2-9]"))
    page.keyboard.press("Space")
    page.keyboard.press("r")
    page.keyboard.press("ArrowRight")
    expect_status(page, "episode 1, round 1: hunter 2 to move")
    expect(page.locator(".play")).to_have_text("Play")


def test_the_first_screen_explains_itself(visit):
    page = visit("policy=NP&success=corner&watch.episodes=300")
    score = evaluate(Rules(success="corner"), Experiment(success="corner").train("NP", 300))
    widths = page.locator(".bar i").evaluate_all(
        "all => all.map(each => each.offsetWidth / each.parentNode.offsetWidth)"
    )
    assert widths == pytest.approx([score.success, score.failure, score.timeout], abs=0.005)
    expect(page.locator(".board h3")).to_have_text("NP failures, then successes")
    expect(page.locator(".glossary b")).to_have_text(["P", "N", "PN", "NP", "mixed", "QL"])
    expect(page.locator(".board-legend")).to_contain_text(re.compile("whose turn.*four rounds.*hunter 1 sees", re.S))
    expect(page.locator(".endings figure").first.get_by_role("img")).to_have_attribute("aria-label", "success: corner")
    click(page, "Next episode")
    expect_status(page, "episode 2, round 1: hunter 1 to move")
    assert sum(map(int, re.findall(r"\d+", page.locator(".tally").inner_text()))) == 1


def test_inspect_fig6_then_export_a_truthful_log(page, tmp_path):
    click(page, "Inspect", "Fig. 6")
    expect(page.locator(".situation")).to_contain_text("sees the prey 2 up and no partner")
    expect(page.locator(".readings caption")).to_have_text(
        [re.compile(f"^{each}\\s") for each in ("P", "PN", "NP", "QL")]
    )
    expect(page.locator(".patch")).to_have_count(24)
    expect(page.locator(".patch", has_text="✗")).to_have_count(2)
    expect(page.locator(".history:not(.stale) img")).to_be_visible()
    assert page.locator(".arrow").count() > 0
    policy = trained(Recipe(Experiment(), "NP", 10_000)).policy
    after_down = evaluate(Rules(), policy, Board((3, 0), (2, 4), (3, 3), 1))
    shown = page.locator('[data-action="down"] .chances').nth(2).get_attribute("title")
    assert shown.startswith(f"success {after_down.success:.6f}, failure {after_down.failure:.6f}")
    field(page, "result").select_option("in the end")
    expect(page.locator(".patch", has_text="%")).to_have_count(24)

    click(page, "up", "down")
    expect_status(page, "episode 1, round 1: failure")
    click(page, "Back", "right")
    expect_status(page, "episode 1, round 1: success")
    click(page, "Fig. 6", "Step round")
    expect_status(page, re.compile("episode 2, round (2: |1: (succ|fail))"))
    click(page, "Fig. 6")
    expect_status(page, "episode 3, round 1: hunter 1 to move")
    drag(page, "2,4", "3,3")
    expect(alert(page)).to_contain_text("a cell of its own")
    drag(page, "2,4", "2,2")
    expect(page.locator(".situation")).to_contain_text("the partner 1 left, 1 up")

    click(page, "Export")
    expect(page.locator("code").first).to_have_text('pd.read_csv("transitions.csv")')
    log = pd.read_csv(download(page, "transitions.csv", tmp_path))
    assert log[log["episode"] == 0][["action", "reward"]].to_numpy().tolist() == [["up", 100], ["right", 100]]
    batch = load(download(page, "transitions.parquet", tmp_path))
    assert_frame_equal(batch.to_frame(), EpisodeBatch.from_frame(log, Rules()).to_frame())
    for table, column, rows in (("model", "successes", 3), ("agents", "x", 9), ("q-table", "value", 3005)):
        field(page, "table").select_option(table)
        for format_, read in (("csv", pd.read_csv), ("parquet", pd.read_parquet)):
            assert read(download(page, f"{table}.{format_}", tmp_path))[column].count() == rows
    assert b"<svg" in download(page, "q-values.svg", tmp_path).read_bytes()


def test_export_keeps_the_last_view_and_episode_and_opens_on_the_latest_log(visit, tmp_path):
    page = visit("page=inspect&watch.episodes=200&evaluation_tau=2&evaluation_rounds=50")
    click(page, "Play")
    expect_status(page, re.compile("round [2-9]"))
    click(page, "Fig. 6")
    expect(page.locator(".play")).to_have_text("Play")
    expect_status(page, re.compile("round 1: hunter 1 to move"))
    expect(page.locator(".history:not(.stale) img")).to_be_visible()
    click(page, "up", "right", "Next episode", "Export")
    with Image.open(download(page, "episode.gif", tmp_path)) as gif:
        assert gif.n_frames == 3
    assert b"<svg" in download(page, "q-values.svg", tmp_path).read_bytes()

    field(page, "table").select_option("q-table")
    table = load(download(page, "q-table.csv", tmp_path))
    click(page, "Watch")
    expect(page.locator(".bar")).to_have_attribute("aria-label", str(evaluate(table.rules, table)))
    pick(page, "NP")
    click(page, "Export")
    field(page, "log").select_option("earlier log 1: PN")
    expect(page.locator(".rows")).to_contain_text("of PN")
    click(page, "Watch", "Step round", "Export")
    expect(page.locator(".rows")).to_contain_text("of NP")


def test_experiment_to_policy_to_command_line(page, tmp_path):
    click(page, "Experiment")
    type_in(page, budgets="100, 300", trials=3, view=4, α=0)
    expect(page.locator(".field.wrong")).to_have_text([re.compile("view.*odd", re.S), re.compile("greater than 0")])
    expect(field(page, "view")).to_have_value("4")
    type_in(page, view=3, α="", τ=0.2)
    click(page, "Run")
    expect(caption(page)).to_contain_text("Results: 3 of 3 trials, seed 0, view = 3, tau = 0.2; QL, P, N")
    expect(page.locator(".verdict")).to_have_count(7)
    plain = page.locator("img.curves").get_attribute("src")
    field(page, "curves").select_option("single trials too")
    expect(page.locator("img.curves")).not_to_have_attribute("src", plain)
    type_in(page, τ=5)
    expect(caption(page)).to_contain_text(re.compile(r"tau = 0.2;.* \(not the settings above\)"))

    field(page, "method").select_option("NP")
    field(page, "trial").select_option("2")
    click(page, "Watch this policy")
    expect(page.locator(".origin")).to_have_text(
        "300 episodes (seed 0, trial 2), view = 3, tau = 0.2; it does not use tau = 5.0"
    )
    watched = page.locator(".bar").get_attribute("aria-label")
    click(page, "Experiment", "Inspect this policy")
    expect_board(page, "hunter 1 at (3, 1), hunter 2 at (2, 4)")

    click(page, "Export")
    field(page, "table").select_option("trials")
    trials = pd.read_parquet(download(page, "trials.parquet", tmp_path))
    assert f"success {trials.set_index(['method', 'episodes', 'trial']).loc[('NP', 300, 2), 'success']:.1%}" in watched
    assert download(page, "curves.png", tmp_path).read_bytes().startswith(b"\x89PNG")
    assert run([*shlex.split(page.locator(".command").inner_text())[1:], "--out", str(tmp_path / "cli")]) == 0
    assert_frame_equal(pd.read_csv(tmp_path / "cli/trials.csv").astype(trials.dtypes), trials)


def test_state_is_kept_across_pages_and_not_across_tabs(page, server):
    type_in(page, seed=7, episodes=200)
    expect(page.locator(".origin")).to_contain_text("200 episodes")
    click(page, "Step round", "Maze", "Watch")
    expect_status(page, "episode 1, round 2: hunter 1 to move")
    other = page.context.new_page()
    other.goto(server[0])
    expect_status(other, "episode 1, round 1: hunter 1 to move")
    expect(field(other, "seed")).to_have_value("0")
    page.bring_to_front()

    click(page, "Experiment")
    type_in(page, sampled_episodes=5)
    click(page, "Watch", "Step round")
    expect_status(page, "episode 1, round 3: hunter 1 to move")
    click(page, "Experiment")
    type_in(page, size=5)
    click(page, "Watch")
    expect(page.locator("[data-cell]")).to_have_count(25)
    click(page, "Reset", "Play")
    expect_status(page, re.compile("round [2-9]"))
    expect(field(page, "seed")).to_have_value("7")
    expect(other.locator("[data-cell]")).to_have_count(49)


def test_files_load_and_their_names_stay_text(page, tmp_path):
    rules, chooser = Rules(size=5, view=3), page.locator("input[type=file]")
    save(Policy.random(rules), policy := tmp_path / "<img src=x onerror=boom()>{{1+1}}.csv")
    chooser.set_input_files(policy)
    expect(page.locator(".board h3")).to_have_text(policy.name)
    expect(page.locator(".bar")).to_have_attribute("aria-label", str(evaluate(rules)))
    click(page, "Inspect")
    expect(page.locator(".readings caption").last).to_have_text(policy.name)
    click(page, "Watch")

    save(collect(Rules(), 150, 0), tmp_path / "batch.csv")
    assert (tmp_path / "batch.csv").stat().st_size > 4_000_000  # several pieces
    chooser.set_input_files(tmp_path / "batch.csv")
    expect(page.locator(".origin")).to_contain_text("episodes of batch.csv")
    field(page, "policy").select_option("planner on batch.csv")
    expect(page.locator(".board h3")).to_contain_text("centralised training")

    for size, words in ((0, "empty"), (2_100_000_000, "the limit is 2 GB")):
        with (tmp_path / "bad.csv").open("wb") as file:
            file.truncate(size)
        chooser.set_input_files(tmp_path / "bad.csv")
        expect(alert(page)).to_contain_text(words)
        expect(button(page, "Load a file")).to_be_enabled()
    click(page, "Inspect")
    expect(alert(page)).to_have_count(0)


def test_inspect_follows_the_policy_and_keeps_the_board(page, tmp_path):
    click(page, "Inspect", "Fig. 6")
    plot = page.locator(".history:not(.stale) img")
    expect(plot).to_be_visible()
    field(page, "policy").select_option("planner")
    expect(page.locator(".origin")).to_contain_text("Acting: planner")
    field(page, "policy").select_option("PN")
    expect(page.locator(".readings caption")).to_have_count(4)
    click(page, "Experiment")
    type_in(page, τ=2)
    click(page, "Inspect")
    expect(page.locator(".origin")).to_contain_text("tau = 2")
    expect_board(page, "hunter 1 at (3, 1), hunter 2 at (2, 4)")
    earlier = plot.get_attribute("src")

    click(page, "Watch")
    save(collect(Rules(), 30, 0).positive, tmp_path / "positive.parquet")
    page.locator("input[type=file]").set_input_files(tmp_path / "positive.parquet")
    expect(page.locator(".origin")).to_contain_text("episodes of positive.parquet")
    expect(field(page, "episodes")).to_have_value("10000")
    click(page, "Inspect")
    expect(page.locator(".left-out")).to_contain_text("0 negative")
    expect(page.locator(".readings caption")).to_have_count(2)
    expect(plot).not_to_have_attribute("src", earlier)


def test_maze(page, tmp_path):
    click(page, "Maze")
    expect(page.get_by_role("button", name="left", exact=True)).to_be_disabled()
    click(page, "up", "right", "up", "right")
    expect_status(page, "episode 1, step 4: reached GOAL")
    expect(page).to_have_url(re.compile(r"maze.step=4&maze.hand=1.up_2.right_3.up_4.right$"))
    page.reload()
    expect_status(page, "episode 1, step 4: reached GOAL")
    expect(page.locator(".by-hand button:enabled")).to_have_count(0)
    click(page, "Step")
    expect_board(page, "learner in cell 0")
    expect(page.locator(".by-hand button:enabled")).to_have_text(["up", "right"])
    field(page, "speed").fill("6")
    click(page, "Play")
    expect_status(page, "episode 100, step 4: reached GOAL")
    expect(page.locator(".trained")).to_contain_text("Training has ended after 100 episodes")
    expect(page.locator(".play")).to_have_text("Play")
    assert page.locator(".best").count() == 8
    steps = pd.read_csv(download(page, "episodes.csv", tmp_path))["steps"]
    assert (len(steps), steps.sum()) == (100, len(pd.read_csv(download(page, "maze-steps.csv", tmp_path))))
    type_in(page, size=5)
    expect(page.locator(".best")).to_have_count(24)
    type_in(page, max_steps=3)
    click(page, "Step episode")
    expect_status(page, "episode 1, step 3: given up")

    type_in(page, max_steps="", size=15)
    expect(page.locator(".best")).to_have_count(224)
    click(page, "Train to the end")
    expect_status(page, "episode 100, step 232: reached GOAL")
    expect(page.locator(".trained")).to_contain_text("took a longer way")
    passages = [page.locator(each).get_attribute("d").count("M") for each in (".shortest", ".route")]
    assert 34 == passages[0] < passages[1]
