"""A real Chromium. Any script error, console error or CSP violation fails the test."""

import asyncio
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.services import missing

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_PROGRAMS = ["chromium", "chromium-browser", "google-chrome"]

expect.set_options(timeout=15_000)


class Browser:
    """Playwright's sync API marks its loop as running in this thread, which Django's ORM and
    asyncio.run refuse. So the mark is there only while a test uses the browser."""

    def __init__(self, chromium):
        self.chromium = chromium
        self._loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)

    @contextmanager
    def in_use(self):
        asyncio._set_running_loop(self._loop)
        try:
            yield self.chromium
        finally:
            asyncio._set_running_loop(None)


@pytest.fixture(scope="session")
def browser():
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None) or missing("Chromium")
    playwright = sync_playwright().start()
    running = Browser(playwright.chromium.launch(executable_path=program, args=_QUIET))
    yield running
    with running.in_use() as chromium:
        chromium.close()
        playwright.stop()


@pytest.fixture
def expected_errors():
    """Append a part of each console error that the test means to cause, such as "403"."""
    return []


@pytest.fixture
def new_page(browser, expected_errors):
    """`new_page(**context_options)` gives a page with cookies of its own."""
    errors, contexts = [], []

    def note(message):
        if message.type == "error":  # Chromium reports CSP violations here too
            errors.append(message.text)

    def make(**options):
        context = chromium.new_context(**{"viewport": {"width": 1440, "height": 900}} | options)
        context.on("console", note)
        context.on("weberror", lambda problem: errors.append(str(problem.error)))
        contexts.append(context)
        return context.new_page()

    with browser.in_use() as chromium:
        yield make
        for context in contexts:
            context.close()
    assert [text for text in errors if not any(part in text for part in expected_errors)] == []


@pytest.fixture
def page(new_page):
    return new_page()


@pytest.fixture
def visit(new_page):
    """`visit(team, member, path)` gives a page signed in as `member`, at /teams/TEAM/PATH."""

    def sign_in(team, member="owner", path="", **options):
        page = new_page(**options)
        assert page.request.get(team.login_link(member), max_redirects=0).status == 302
        page.goto(f"{team.server.url}/teams/{team.name}/{path}")
        return page

    return sign_in
