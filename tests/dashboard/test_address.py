"""A place has an address, and a dropped connection is survived."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.using import (
    FIG6,
    alert,
    click,
    expect_board,
    expect_status,
    field,
    pick,
    type_in,
)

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


def test_a_bad_link_gets_a_message_and_the_rest_of_it_is_used(visit):
    page = visit("policy=random&size=5&tau=<b>hot</b>")
    expect(alert(page)).to_contain_text("Part of this link was left out: tau = '<b>hot</b>'")
    expect(page.locator("[data-cell]")).to_have_count(25)
    expect(page).to_have_url(re.compile(r"\?size=5&policy=random$"))
    click(page, "Dismiss")
    expect(alert(page)).to_have_count(0)


def test_play_tells_of_a_dropped_connection_and_goes_on_when_it_returns(visit):
    line = {"up": True}

    def relay(socket):
        line["socket"], server = socket, socket.connect_to_server()
        socket.on_message(lambda message: line["up"] and server.send(message))

    page = visit("policy=random", prepare=lambda page: page.route_web_socket(re.compile("kernels"), relay))
    click(page, "Play")
    expect_status(page, re.compile("round [2-9]"))
    line["up"] = False
    expect(page.locator(".offline")).to_contain_text("The server is not answering")
    frozen = page.locator(".status").inner_text()
    line["up"] = True
    page.evaluate("solara.debug.dropConnection()")
    expect(page.locator(".status")).not_to_have_text(frozen)
    expect(page.locator(".offline")).to_have_count(0)
    expect(page.locator(".play")).to_have_text("Pause")
