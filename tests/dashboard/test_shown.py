"""What is shown is what is used."""

import re
from contextlib import chdir

import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.using import (
    SMALL,
    alert,
    caption,
    click,
    expect_status,
    field,
    type_in,
    upload,
)
from pursuit_mesa import Policy, QTable, Rules, collect, save

pytestmark = pytest.mark.browser


def test_run_takes_what_was_just_typed_and_refusals_come_at_once_and_go(visit):
    page = visit(f"page=experiment&{SMALL}")
    wrong = page.locator(".field.wrong")
    type_in(page, max_rounds=1)
    expect(wrong).to_contain_text("cannot be had")
    click(page, "Run")
    expect(alert(page)).to_contain_text("cannot be had")
    type_in(page, max_rounds="many")
    expect(wrong).to_contain_text("it should be a whole number")
    click(page, "Run")
    expect(alert(page)).to_contain_text("Nothing was run")
    field(page, "max rounds").fill("500")
    click(page, "Run")
    expect(caption(page)).to_contain_text("2 of 2 trials, seed 0, max_rounds = 500")
    expect(alert(page)).to_have_count(0)
    expect(wrong).to_have_count(0)

    type_in(page, budgets=9_000_000)
    expect(wrong.locator("input")).to_have_attribute("aria-label", "budgets")
    type_in(page, budgets="10,500")
    expect(page.locator(".field", has=field(page, "budgets")).locator(".items b")).to_have_text(["10", "500"])


def test_runs_have_their_own_names_and_one_is_never_shown_as_another(visit):
    page = visit("page=experiment&methods=QL&budgets=5000000&trials=1&preset=fit&evaluation_episodes=10")
    click(page, "Run", "Cancel")
    expect(page.locator(".cancelled")).to_contain_text("before its first trial")
    for methods, budget in (("P, NP", 50), ("PN, mixed", 70)):
        type_in(page, methods=methods, budgets=budget, trials=2)
        click(page, "Run")
        expect(caption(page)).to_contain_text(re.compile(f"2 of 2 trials.*; {methods} at {budget} episodes"))
        expect(page.locator(".drawing")).to_be_empty()
    expect(page.locator(".comparison")).to_contain_text("steps to success, moves")
    field(page, "run").select_option("2")
    click(page, "Watch this policy")
    expect(page.locator(".origin")).to_contain_text("50 episodes")


def test_a_file_that_lacks_something_gets_plain_words(visit, tmp_path):
    page, batch = visit("watch.episodes=50"), collect(Rules(), 20, 0)
    save(collect(Rules(max_rounds=1), 3, 0), tmp_path / "unfinished.csv")
    upload(page, tmp_path / "unfinished.csv")
    expect(alert(page)).to_contain_text("has no episode that ended")
    batch.negative.to_frame().to_csv(tmp_path / "failures.csv", index=False)
    upload(page, tmp_path / "failures.csv")
    expect(page.locator(".question")).to_contain_text("does not say under what rules")
    click(page, "Use the Experiment page's rules")
    expect(page.locator(".origin")).to_contain_text(f"{len(batch.negative)} episodes of failures.csv")
    offered = field(page, "policy").locator("option", has_text=".csv")
    expect(offered).to_have_text(["N on failures.csv"])


def test_menus_drop_a_refused_pick_and_keep_the_others(visit):
    page = visit("page=inspect&judge=hunters&board=3.2_3.4_3.3_0")
    field(page, "to move").select_option("hunter 2")
    expect(alert(page)).to_contain_text("already over")
    expect(field(page, "to move")).to_have_value("hunter 1")
    field(page, "colour by").select_option("left")
    click(page, "Export")
    field(page, "table").select_option("agents")
    click(page, "Inspect")
    expect(field(page, "colour by")).to_have_value("left")
    expect(alert(page)).to_have_count(0)
    click(page, "Export")
    expect(field(page, "table")).to_have_value("agents")


def test_beside_a_loaded_table_the_methods_follow_the_settings(visit, tmp_path, capsys):
    page = visit("page=inspect&policy=random&tau=2&seed=3&watch.episodes=100")
    save(Policy.random(Rules(size=5)), tmp_path / "mine.csv")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(page.locator(".beside")).to_contain_text("100 episodes (seed 3, trial 0), size = 5, tau = 2")

    save(QTable(Rules(size=5)), tmp_path / "q.csv")
    pd.read_csv(tmp_path / "q.csv").drop(columns="tau").to_csv(tmp_path / "bare.csv", index=False)
    page.locator("input[type=file]").set_input_files(tmp_path / "bare.csv")
    type_in(page, τ_of_the_table=0.7)
    expect(page.locator(".origin")).to_have_text("Acting: bare.csv; size = 5, tau = 0.7; it does not use tau = 2.0")
    click(page, "in Python")
    with chdir(tmp_path):
        exec(page.locator(".snippet").inner_text(), {})
    assert "bare.csv up 0.0 0.2 " in capsys.readouterr().out


def test_back_returns_to_an_outcome_after_the_next_episode_has_begun(visit):
    page = visit("page=inspect&board=3.2_2.4_3.3_1")
    click(page, "right")
    expect_status(page, "episode 1, round 1: success")
    click(page, "Step agent")
    expect_status(page, re.compile("episode 2"))
    expect(page.locator(".previous")).to_have_text("The episode before: success in round 1.")
    click(page, "Back", "Back")
    expect_status(page, "episode 1, round 1: success")
    click(page, "Back")
    expect(page.locator(".tally")).to_have_text("0 success · 0 failure · 0 timeout")
