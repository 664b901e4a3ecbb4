"""A place has an address, and a dropped connection is survived."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.using import (
    ENDLESS,
    FIG6,
    alert,
    boards,
    button,
    caption,
    click,
    expect_board,
    expect_status,
    field,
    pick,
    type_in,
)
from pursuit_mesa import Experiment, Rules, collect
from scripts.browser import DASHBOARD, serving

pytestmark = pytest.mark.browser


def test_a_reload_restores_the_place_and_back_and_forward_move_between_pages(page):
    expect(page).to_have_title("Watch · pursuit-mesa")
    type_in(page, episodes=200, seed=7)
    pick(page, "NP")
    click(page, "Experiment")
    type_in(page, τ=0.5)
    click(page, "Inspect", "Fig. 6")
    link = "?page=inspect&tau=0.5&watch.episodes=200&watch.seed=7&policy=NP&board=3.1_2.4_3.3_0"
    expect(page).to_have_url(re.compile(re.escape(link) + "$"))
    for go, name in ((page.go_back, "Experiment"), (page.go_back, "Watch"), (page.go_forward, "Experiment")):
        go()
        expect(page).to_have_title(f"{name} · pursuit-mesa")
    expect(field(page, "τ")).to_have_value("0.5")
    page.go_forward()
    expect(page).to_have_url(re.compile(re.escape(link) + "$"))
    page.reload()
    expect(page.locator(".origin")).to_have_text("Acting: NP; 200 episodes (seed 0, trial 0), tau = 0.5")
    expect_board(page, FIG6)


def test_a_link_holds_the_episode_the_move_the_tally_and_what_was_done_by_hand(visit):
    page = visit("beside=P")
    field(page, "speed").fill("5")
    click(page, "Play")
    expect(page).to_have_url(re.compile("move="))  # while it plays
    expect(page.locator(".chase")).to_contain_text("From round 25, P times out")
    expect(page.locator(".play")).to_have_text("Play")
    expect(page).to_have_url(re.compile("move=72$"))
    other = visit(page.url.split("?")[1])
    expect(other.locator(".chase")).to_contain_text("From round 25")
    assert boards(other) == boards(page)
    pick(other, "NP")
    expect_board(other, "hunter 1 at (0, 6), hunter 2 at (6, 0), prey at (3, 3)")

    click(page, "Next episode", "Step round", "Inspect", "Fig. 6", "up", "Watch")
    expect(page).to_have_url(re.compile("episode=3&move=1&cut.2=3&board=3.1_2.4_3.3_0&hand=1.up$"))
    played = collect(Rules(), 1, 0, Experiment().train("P", 10_000).policy())
    expect(page.locator(".tally").last).to_have_text(f"0 success · 0 failure · {len(played.timeouts)} timeout")
    before = boards(page)
    page.reload()
    expect(page.locator(".board")).to_have_count(2)
    assert boards(page) == before
    click(page, "Reset")
    expect_status(page, "episode 1, round 1: hunter 1 to move")
    expect_board(page, FIG6)
    click(page, "Usual start")
    expect(page).to_have_url(re.compile(r"\?beside=P$"))


def test_a_bad_link_gets_a_message_and_the_rest_of_it_is_used(visit):
    page = visit("policy=random&size=5&tau=<b>hot</b>&show.view_of=me")
    expect(alert(page)).to_contain_text("Part of this link was left out: τ cannot be “<b>hot</b>”")
    expect(alert(page)).to_contain_text("“view of” has no “me”")
    expect(page.locator("[data-cell]")).to_have_count(25)
    expect(page).to_have_url(re.compile(r"\?size=5&policy=random$"))
    click(page, "Dismiss")
    expect(alert(page)).to_have_count(0)


def test_play_and_a_run_go_on_when_a_dropped_connection_returns(visit):
    line = {"up": True}

    def relay(socket):
        line["socket"], server = socket, socket.connect_to_server()
        socket.on_message(lambda message: line["up"] and server.send(message))

    page = visit(
        f"page=experiment&policy=random&{ENDLESS}",
        prepare=lambda page: page.route_web_socket(re.compile("kernels"), relay),
    )
    click(page, "Run", "Watch", "Play")
    expect_status(page, re.compile("round [2-9]"))
    line["up"] = False
    expect(page.locator(".offline")).to_contain_text("The server is not answering")
    frozen = page.locator(".status").inner_text()
    line["up"] = True
    page.evaluate("solara.debug.dropConnection()")
    expect(page.locator(".status")).not_to_have_text(frozen)
    expect(page.locator(".offline")).to_have_count(0)
    expect(page.locator(".play")).to_have_text("Pause")

    click(page, "Pause", "Experiment")
    page.evaluate("solara.debug.dropConnection()")
    page.wait_for_function("solara.debug.reconnectCount >= 2")
    expect(caption(page)).not_to_have_text(caption(page).inner_text())
    click(page, "Cancel")
    expect(button(page, "Run")).to_be_enabled()


def test_after_a_server_restart_the_page_can_be_refreshed(serve, open_tab):
    with serving(DASHBOARD) as (url, _):
        page = open_tab(f"{url}/?policy=random&board=fig6")
        click(page, "Step round")
        expect(page).to_have_url(re.compile("move=3"))
    serve([*DASHBOARD[:-1], url.rsplit(":", 1)[1]])
    with page.expect_navigation():
        click(page, "Refresh now")
    expect_status(page, "episode 1, round 2: hunter 1 to move")
