"""Seconds from a server's command to a moving board in Chromium: on the very first start, and on later ones."""

import re
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from playwright.sync_api import Browser, sync_playwright

from benchmarks.frames import STOCK, STOCK_VARIABLES
from benchmarks.measure import Ratio
from scripts.browser import DASHBOARD, launch, serving, wait_until_listening

REPEATS = 3
HAS_CHANGED = "([selector, before]) => (document.querySelector(selector)?.outerHTML ?? before) !== before"


def ratios() -> Iterator[Ratio]:
    with sync_playwright() as playwright, TemporaryDirectory() as cache:
        browser = launch(playwright)
        first, *later = (
            _seconds(browser, DASHBOARD, "Play", ".picture", NUMBA_CACHE_DIR=cache) for _ in range(1 + REPEATS)
        )
        stock = min(_seconds(browser, STOCK, "▶", "img", **STOCK_VARIABLES) for _ in range(REPEATS))
    for name, ours, target in (("first", first, 3), ("later", min(later), 1.2)):
        what = f"{name} start to a moving board / stock SolaraViz, which trains nothing"
        yield Ratio(what, ours / stock, target, False, f"{ours:.1f} and {stock:.1f} s")


def _seconds(browser: Browser, command: list[str], play: str, board: str, **variables: str) -> float:
    with browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.route(re.compile("katex|mermaid"), lambda route: route.abort())  # Solara would fetch them from outside
        began = time.perf_counter()
        with serving(command, None, **variables) as (url, _):
            wait_until_listening(url)
            page.goto(url)
            before = page.locator(board).evaluate("each => each.outerHTML")
            page.get_by_role("button", name=play, exact=True).click()
            page.wait_for_function(HAS_CHANGED, arg=[board, before])
            return time.perf_counter() - began
