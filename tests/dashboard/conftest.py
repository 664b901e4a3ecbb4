import os
import re
import shlex
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from scripts.browser import DASHBOARD, find_chromium, launch, serving, wait_until_listening

PATIENCE = 90_000  # milliseconds
expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        if not find_chromium(playwright):
            pytest.skip("no Chromium: run make browser")
        yield launch(playwright)


@pytest.fixture(scope="package")
def server():
    """$DASHBOARD_COMMAND points the tests at another installation, such as the wheel's."""
    with serving(shlex.split(os.environ.get("DASHBOARD_COMMAND", "")) or DASHBOARD, HOST="0.0.0.0") as started:
        yield started


@pytest.fixture
def serve():
    """Starts a server for one test, and gives its address."""
    with ExitStack() as servers:

        def serve_(command, folder=None, **variables):
            url, _ = servers.enter_context(serving(command, folder, **variables))
            wait_until_listening(url)
            return url

        yield serve_


@pytest.fixture
def open_tab(browser, serve):
    """Opens a tab with a window to itself. Any page error or request to another host fails the test.

    Asking for `serve` closes the tabs before the servers: a kernel that is stopped can send half a message.
    """
    contexts, faults = [], []

    def refuse(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    def open_(url, prepare=lambda page: None, **device):
        contexts.append(context := browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | device))
        context.set_default_timeout(PATIENCE)
        context.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), refuse)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(f"page error: {error}"))
        page.on("console", lambda message: "[Vue warn]" in message.text and faults.append(message.text))
        prepare(page)
        page.goto(url)
        return page

    yield open_
    for context in contexts:
        context.close()
    # Play may tick once more after its page has been closed or replaced, and that message has nowhere to go.
    assert [each for each in faults if each != "page error: Cannot send"] == []


@pytest.fixture
def visit(server, open_tab):
    """Opens the dashboard at a query. A traceback or a warning on the server fails the test."""
    url, log = server
    before = len(log.read_text())

    def visit_(query="", **options):
        page = open_tab(f"{url}/?{query}", **options)
        expect(page.locator(".intro")).to_be_visible()
        return page

    yield visit_
    if re.search("Traceback|Warning", printed := log.read_text()[before:]):
        pytest.fail(f"the server printed:\n{printed}", pytrace=False)


@pytest.fixture
def page(visit):
    return visit()
