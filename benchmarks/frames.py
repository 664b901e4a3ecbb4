"""Boards drawn a second in Chromium at top speed, a round of random play to a frame."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks.measure import Ratio
from scripts.browser import DASHBOARD, launch, serving, wait_until_listening

STOCK = [sys.executable, "-m", "solara", "run", str(Path(__file__).with_name("stock_app.py")), "--production"]
STOCK += ["--no-open", "--no-check-version", "--host", "127.0.0.1", "--port", "0"]
STOCK_VARIABLES = {"SOLARA_TELEMETRY_MIXPANEL_ENABLE": "False"}
SECONDS = 8
COUNT_REPAINTS = """([selector, seconds]) => new Promise((done) => {
    let last, frames = 0;
    const end = performance.now() + 1000 * seconds;
    (function look() {
        const now = document.querySelector(selector)?.outerHTML ?? last;
        frames += last !== undefined && now !== last;
        last = now;
        performance.now() < end ? requestAnimationFrame(look) : done(frames / seconds);
    })();
})"""


def ratios() -> Iterator[Ratio]:
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport={"width": 1280, "height": 720})
        page.route(re.compile("katex|mermaid"), lambda route: route.abort())  # Solara would fetch them from outside
        with serving(DASHBOARD) as (url, _):
            page.goto(url)
            page.get_by_label("policy", exact=True).select_option("random")
            expect(page.locator(".board h3")).to_contain_text("random")
            page.get_by_label("speed").fill("6")
            ours = _rate(page, "Play", ".picture")
        with serving(STOCK, None, **STOCK_VARIABLES) as (url, _):
            wait_until_listening(url)
            page.goto(url)
            theirs = _rate(page, "▶", "img")
    yield Ratio("frame rate / stock SolaraViz", ours / theirs, 10, True, f"{ours:.1f} and {theirs:.1f} frames/s")


def _rate(page: Page, play: str, board: str) -> float:
    page.get_by_role("button", name=play, exact=True).click()
    page.wait_for_timeout(2000)
    rate = page.evaluate(COUNT_REPAINTS, [board, SECONDS])
    page.goto("about:blank")
    return rate
