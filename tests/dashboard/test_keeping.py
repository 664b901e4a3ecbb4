"""Nothing is lost without being asked."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from dashboard.using import (
    ENDLESS,
    FIG6,
    button,
    caption,
    click,
    download,
    drag,
    expect_board,
    expect_status,
    field,
    type_in,
)

pytestmark = pytest.mark.browser


def test_a_run_is_not_stopped_unasked_and_downloads_and_play_answer_meanwhile(visit, tmp_path):
    page = visit(f"page=experiment&{ENDLESS}")
    click(page, "Run")
    expect(caption(page)).to_contain_text("of 9,000 trials")
    click(page, "Run the paper's experiment", "Let it run", "Export")
    assert download(page, "curves.png", tmp_path).read_bytes().startswith(b"\x89PNG")
    click(page, "Watch", "Play")
    expect_status(page, re.compile("round [2-9]"))
    click(page, "Pause", "Experiment")
    expect(page.locator(".progress-text")).to_contain_text("of 9,000 trials")

    click(page, "Run the paper's experiment", "Stop it and run this one")
    expect(caption(page)).to_contain_text("of 40 trials, seed 0, default settings")
    click(page, "Cancel")
    expect(button(page, "Run")).to_be_enabled()
    field(page, "run").select_option("1")
    expect(caption(page)).to_contain_text("of 9,000 trials")
    done = int(re.search(r"(\d+) of", caption(page).inner_text())[1])
    click(page, "Export")
    expect(page.locator(".command")).to_contain_text(f"--trials {done} ")
    field(page, "table").select_option("trials")
    assert pd.read_csv(download(page, "trials.csv", tmp_path))["trial"].tolist() == list(range(done))

    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    assert asked == ["beforeunload"]


def test_logs_outlive_edits_and_new_policies_and_a_board_outlives_training(page, tmp_path):
    click(page, "Step round", "Step round", "Step round", "Inspect", "Fig. 6", "Watch")
    expect_board(page, FIG6)
    field(page, "policy").select_option("random")
    expect(page.locator(".board h3")).to_contain_text("random")
    expect_board(page, FIG6)

    type_in(page, episodes=3000)
    field(page, "policy").select_option("QL")
    drag(page, "2,4", "6,6")  # most likely while QL trains
    expect(page.locator(".origin")).to_contain_text("3,000 episodes")
    expect_board(page, "hunter 1 at (3, 1), hunter 2 at (6, 6)")

    click(page, "Export")
    field(page, "log").select_option("earlier log 1: PN")
    log = pd.read_csv(download(page, "transitions.csv", tmp_path))
    assert log["round"].tolist()[:5] == [1, 1, 2, 2, 3]


def test_leaving_while_a_link_opens_prints_nothing(server, visit, open_tab):
    page = open_tab(f"{server[0]}/?page=maze&maze.step=1000000")
    expect(page.get_by_text("Training the hunters")).to_be_visible()
    page.wait_for_timeout(1000)  # by now it is replaying the maze
    page.goto("about:blank")
    visit()  # which checks what the server has printed
