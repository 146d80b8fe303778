"""Every page that the demo links to, as a whole."""

import re
from contextlib import ExitStack

import httpx
import pytest

from tests.browser.axe import accessibility_violations
from tests.support.crawl import crawl
from tests.support.server import Team
from tests.support.services import eventually

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module")
def demo(new_server):
    with ExitStack() as stack:
        yield Team(new_server(stack).start("--demo"), "demo", {})


@pytest.fixture(scope="module")
def paths(demo):
    with httpx.Client(base_url=demo.server.url, trust_env=False, follow_redirects=True) as browser:
        browser.get(demo.server.manage("loginlink", "demo", "visitor").stdout.strip())
        eventually(lambda: {"run", "pilot"} <= crawl(browser.get, "demo").keys(), timeout=120)
        found = crawl(browser.get, "demo")
    assert len(found) > 40
    return list(found.values())


def opened(page, demo, paths):
    for path in paths:
        page.goto(demo.server.url + path)
        page.wait_for_selector("body[data-link=live]")
        yield path


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_no_page_has_an_accessibility_violation_or_scrolls_sideways(
    visit, demo, paths, scheme, width
):
    size = {"width": width, "height": 900}
    page = visit(demo, "visitor", color_scheme=scheme, viewport=size, reduced_motion="reduce")
    violations = {}
    for path in opened(page, demo, paths):
        too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
        if found := accessibility_violations(page) + ["scrolls sideways"] * too_wide:
            violations[path] = found
    assert violations == {}


def test_every_page_is_in_korean_for_a_korean_browser(visit, demo, paths):
    page = visit(demo, "visitor", locale="ko-KR")
    for path in opened(page, demo, paths):
        assert re.search("[가-힣]", page.inner_text("#content")), path
