"""Composing an order by hand."""

import re

import pytest
from playwright.sync_api import expect

from dashboard.test_phone import screen
from dashboard.using import FIG6, caption, click, expect_board, field, type_in
from pursuit_mesa import Experiment, Rules, View, evaluate
from pursuit_mesa.analysis.prediction import predict

pytestmark = pytest.mark.browser

QUICK = "page=compose&budgets=1000&trials=2&evaluation_episodes=10"


def expect_order(page, order):
    expect(page.locator(".current-score:not(.stale) h3")).to_have_text(re.compile(f"^{order} "))


def expect_score(page, order, episodes, trial=0):
    expect_order(page, order)
    score = evaluate(Rules(), Experiment().train(order, episodes, trial))
    expect(page.locator(".current-score .bar")).to_have_attribute("aria-label", str(score))


def middle(part):
    box = part.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_blocks_are_edited_by_mouse_and_keyboard_and_each_order_gets_its_exact_score(visit):
    page = visit(f"{QUICK}&order=P900N300")
    expect_score(page, "P900N300", 1200)
    blocks = page.locator(".block")
    blocks.last.focus()
    for key in ("ArrowRight", "ArrowRight", "Shift+ArrowLeft", "ArrowLeft"):
        page.keyboard.press(key)
    expect_order(page, "N310P900")
    click(page, "+ failures")
    page.get_by_role("group", name="block 3").get_by_label("size").fill("50")
    page.get_by_role("group", name="block 1").get_by_label("remove").click()
    type_in(page, trial=2)
    expect_score(page, "P900N50", 950, trial=2)

    expect(page.locator(".tried .name").nth(2)).to_have_text("P900N50")
    listed = page.locator(".tried .name").all_inner_texts()
    x, y = middle(page.locator(".edge").first)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x - blocks.first.bounding_box()["width"] / 3, y, steps=30)
    expect_order(page, "P600N50")  # before the button is let go
    page.mouse.up()
    expect(page.locator(".tried .name")).to_have_text(["PN", "NP", "P600N50", *listed[2:]])
    blocks.last.drag_to(blocks.first, target_position={"x": 5, "y": 20})
    expect_order(page, "N50P600")
    expect(page).to_have_url(re.compile("order=N50P600"))
    click(page, "NP: failures, then successes")
    expect(blocks).to_have_text([re.compile("N 100"), re.compile("P 900")])
    expect_score(page, "NP", 1000, trial=2)


def test_the_charts_fill_in_and_a_tried_order_is_one_click_from_the_other_pages(visit):
    page = visit(f"{QUICK}&order=P900N300")
    expect(page.locator(".scores .key")).to_contain_text("range of 8 trials")
    q, predicted = Experiment().train("P900N300", 1200), predict(Rules(), "P900N300", 1200)
    expect(page.locator(".scores .key")).to_contain_text(f"predicted {evaluate(Rules(), predicted).success:.1%}")
    expect(page.locator(".scores .key")).to_contain_text(f"trial 0 {evaluate(Rules(), q).success:.1%}")
    for view, words in ((View((0, 2), None), "Fig. 6"), (View((1, 1), None), "the prey 1 right, 1 up and no partner")):
        field(page, "values in").select_option(field(page, "values in").get_by_text(words).get_attribute("value"))
        shown = f"up {predicted.at(view)[0]:.3g}"
        expect(page.locator(".values .key")).to_contain_text(shown)

    row = page.locator(".tried .row", has_text="P900N300")
    row.get_by_role("button", name="Inspect").click()
    expect(page.locator(".origin")).to_contain_text("Acting: P900N300; 1,200 episodes")
    expect_board(page, FIG6)
    click(page, "Compose")
    row.get_by_role("button", name="Run").click()
    expect(caption(page)).to_contain_text(re.compile("2 of 2 trials.*P900N300, PN, NP at 1,200 episodes"))


def test_a_finger_resizes_a_block(visit):
    page = visit(f"{QUICK}&order=P500N500", **screen(375, 667))
    expect_order(page, "P500N500")
    page.locator(".strip").scroll_into_view_if_needed()
    (x, y), touch = middle(page.locator(".edge").first), page.context.new_cdp_session(page)
    reach = page.locator(".block").first.bounding_box()["width"] / 2
    for kind, share in (("touchStart", 0), *(("touchMove", each / 5) for each in range(1, 6))):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x - share * reach, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page).to_have_url(re.compile("order=P250N500"))
