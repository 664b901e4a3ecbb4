"""Beyond the paper's experiment: the fit, comparisons, explanations, teams and a user's own code."""

import re
from statistics import mean

import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.using import SMALL, alert, caption, click, download, expect_board, expect_status, field, type_in
from pursuit_mesa import Experiment, Rules, diagnose, evaluate, load

pytestmark = pytest.mark.browser


def test_the_fit_is_one_click_away_and_its_random_hunter_is_named(page, tmp_path):
    click(page, "Run the fit")
    expect(caption(page)).to_contain_text("of 40 trials, seed 0, the fit (success = corner, random_hunters = 1)")
    click(page, "Cancel")
    expect(page.locator(".distance")).to_contain_text("points")
    field(page, "method").select_option("PN")
    click(page, "Inspect this policy")
    expect(page.locator(".origin")).to_contain_text("Acting: PN; 10,000 episodes (seed 0, trial 0), the fit")
    expect(page.locator(".situation")).not_to_contain_text("random")
    click(page, "stay")
    expect(page.locator(".situation")).to_contain_text("It is a random hunter")
    expect(page.locator(".readings .picks")).to_have_text(["20%"] * 20)
    click(page, "Export")
    expect(page.locator(".command")).to_contain_text("--preset fit")
    assert download(page, "beside-the-paper.png", tmp_path).read_bytes().startswith(b"\x89PNG")


def test_a_learners_own_field_expertise_and_a_comparison(visit):
    page = visit(f"page=experiment&{SMALL}")
    type_in(page, ε=0.1)
    expect(page.locator(".unused")).to_have_text("None of these methods uses ε, so Run leaves that out.")
    type_in(page, expertise=0.5)
    field(page, "learner").select_option("traces")
    page.get_by_role("region", name="learner").locator("input").fill("0.25")
    click(page, "Run")
    expect(caption(page)).to_contain_text(re.compile(r"2 of 2 trials.*expertise = 0.5.*learner = traces.* = 0.25"))
    expect(caption(page)).not_to_contain_text("epsilon")
    settings = dict(each.split(" = ") for each in caption(page).inner_text().split(";")[0].split(", ")[2:])
    ours, theirs = (
        mean(evaluate(Rules(), Experiment(**settings).train(method, 50, trial)).success for trial in (0, 1))
        for method in ("P", "NP")
    )
    expect(page.locator(".comparison tr", has_text="success, points")).to_contain_text(f"{100 * (ours - theirs):+.1f}")


def test_a_loop_is_one_click_from_playing_and_the_learning_curve_is_drawn(visit, tmp_path):
    page = visit("page=inspect&policy=NP&watch.episodes=2000")
    loops = diagnose(Rules(), Experiment().train("NP", 2000)).loops
    click(page, "maps and loops")
    expect(page.locator(".loop p")).to_have_text([str(each) for each in loops])
    expect(page.locator("img.maps")).to_be_visible()
    click(page, "Watch loop 1")
    expect_status(page, re.compile("round [2-9]"))
    field(page, "move").fill("0")
    expect_board(page, "hunter 1 at {}, hunter 2 at {}, prey at {}".format(*loops[0].board.cells))
    click(page, "learning curve")
    expect(page.locator("img.learning-curve")).to_be_visible()
    click(page, "in Python")
    expect(page.locator(".snippet")).to_contain_text("experiment.train('NP', 2000, trial=0)")
    click(page, "Export")
    assert b"<svg" in download(page, "maps-and-loops.svg", tmp_path).read_bytes()


def test_a_team_from_random_starts_on_every_page(visit, tmp_path):
    page = visit(f"page=experiment&{SMALL}&watch.episodes=50")
    type_in(page, hunters=4)
    expect(page.locator(".field.wrong")).to_contain_text("size 6 would fit")
    type_in(page, hunters=3, size=5, view=3)
    field(page, "placement").select_option("random")
    click(page, "Run")
    expect(page.get_by_text("belong to two hunters")).to_be_visible()
    expect(page.locator(".verdict")).to_have_count(0)
    click(page, "Inspect this policy")
    expect_board(page, "hunter 3 at")
    expect(page.locator(".readings .chances")).to_have_count(20)
    click(page, "Fig. 6")
    expect(alert(page)).to_contain_text("That board cannot be used: it belongs to two hunters")
    field(page, "to move").select_option("hunter 3")
    expect(page.locator(".situation")).to_contain_text("Hunter 3 sees")
    click(page, "Watch", "Next episode", "Next episode")
    expect(field(page, "view of").locator("option")).to_have_count(4)
    expect_status(page, re.compile("episode 3"))
    click(page, "Export")
    log = download(page, "transitions.csv", tmp_path)
    assert set(pd.read_csv(log)["hunter"]) == {1, 2, 3}
    assert load(log).rules == Rules(size=5, view=3, hunters=3, placement="random")
