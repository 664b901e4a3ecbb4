import os
import shlex

import pytest
from playwright.sync_api import expect, sync_playwright

from scripts.browser import DASHBOARD, find_chromium, launch, serving

expect.set_options(timeout=90_000)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            pytest.skip("no Chromium: run make browser")
        yield launch(playwright)


@pytest.fixture(scope="package")
def server(browser):
    """$DASHBOARD_COMMAND points the tests at another installation, such as the wheel's."""
    with serving(shlex.split(os.environ.get("DASHBOARD_COMMAND", "")) or DASHBOARD, HOST="0.0.0.0") as started:
        yield started


@pytest.fixture
def open_tab(browser):
    """Opens tabs of one browser session. Any page error or request to another host fails the test."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 720}), []
    context.set_default_timeout(90_000)

    def guard(route):
        if route.request.url.startswith("http://127.0.0.1:"):
            return route.continue_()
        faults.append(f"outside request: {route.request.url}")
        return route.abort()

    def open_(url):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"page error: {error}"))
        page.on("console", lambda message: "[Vue warn]" in message.text and faults.append(message.text))
        page.goto(url)
        return page

    context.route("**/*", guard)
    yield open_
    context.close()
    assert faults == []


@pytest.fixture
def page(server, open_tab):
    url, log = server
    before = len(log.read_text())
    page = open_tab(url)
    expect(page.locator(".status")).to_have_text("episode 0, round 1: hunter 1 to move")
    yield page
    assert "Traceback" not in log.read_text()[before:]
