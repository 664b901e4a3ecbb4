"""Fingers, small screens and the keyboard."""

import pytest
from playwright.sync_api import expect

from dashboard.using import (
    SMALL,
    button,
    cell,
    click,
    expect_board,
    field,
)

pytestmark = pytest.mark.browser

BOXES = "all => all.map(each => each.getBoundingClientRect().toJSON())"


def screen(width, height):
    return {"viewport": {"width": width, "height": height}, "has_touch": width < 1000, "is_mobile": width < 1000}


def test_taps_move_an_agent_and_swipes_scroll(visit):
    page = visit("board=3.1_2.4_3.3_0", **screen(375, 667))
    for at, is_held in (("3,1", True), ("3,1", False), ("3,1", True), ("5,1", False)):
        cell(page, at).tap()
        expect(page.locator(".held")).to_be_visible(visible=is_held)
    expect_board(page, "hunter 1 at (5, 1)")

    box, touch = cell(page, "5,1").bounding_box(), page.context.new_cdp_session(page)
    for kind, rise in (("touchStart", 0), *(("touchMove", each) for each in range(20, 161, 20)), ("touchEnd", None)):
        points = [] if rise is None else [{"x": box["x"] + 20, "y": box["y"] + 20 - rise}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function("scrollY > 50")
    click(page, "Step agent", "Back")
    expect(field(page, "move")).to_have_attribute("max", "1")
    expect_board(page, "hunter 1 at (5, 1)")

    field(page, "seed").fill("5")
    button(page, "Maze").tap()
    page.wait_for_url("**watch.seed=5**")


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (375, 667), (667, 375)])
def test_every_page_fits(visit, width, height):
    page = visit(f"{SMALL}&watch.episodes=500", **screen(width, height))
    markers = {
        "Watch": ".board",
        "Inspect": ".history img",
        "Compose": ".values",
        "Experiment": ".curves",
        "Export": ".preview",
    }
    for name, marker in (markers | {"Maze": ".maze-curve img"}).items():
        click(page, name, *["Run"] * (name == "Experiment"))
        expect(page.locator(marker).first).to_be_visible()
        parts = page.locator(".pursuit :is(button, select, input, .picture, img, .readings table, .legend)")
        assert max(each["right"] for each in parts.evaluate_all(BOXES)) <= width
        if in_play := page.locator(".picture, .transport button").evaluate_all(BOXES):
            assert max(each["bottom"] for each in in_play) <= height, name


def test_on_a_phone_the_buttons_stay_in_sight_results_are_signposted_and_maps_are_legible(visit):
    page = visit(f"beside=P&move=72&{SMALL}", **screen(375, 667))
    expect(page.locator(".chase")).to_be_in_viewport()
    expect(button(page, "Next episode")).to_be_in_viewport(ratio=1)
    click(page, "Experiment", "Run")
    expect(page.locator("img.curves").first).to_be_visible()
    expect(button(page, "See the results ↓")).to_be_in_viewport()
    click(page, "See the results ↓")
    expect(page.locator("img.curves").first).to_be_in_viewport()
    click(page, "Inspect", "maps and loops")
    assert (
        page.locator("img.maps").evaluate("image => image.decode().then(() => image.width / image.naturalWidth)") > 0.75
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_the_keyboards_focus_is_visible(page):
    for name in ("Watch", "Inspect"):
        page.keyboard.press("Tab")
        expect(button(page, name)).to_be_focused()
        expect(button(page, name)).to_have_css("outline-style", "solid")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Inspect · pursuit-mesa")
