import pytest
from playwright.sync_api import expect

from tests.browser.panes import expect_connection

pytestmark = pytest.mark.smoke


def test_each_page_in_the_sidebar_opens_and_goes_live(team, visit):
    team.send("backend", "frontend", "instruction", "A violation, for the charts to draw")
    page = visit(team)
    links = page.locator("#sidebar a.nav-item:not(.tree *)")
    addresses = links.evaluate_all("links => links.map((link) => link.href)")
    assert len(addresses) >= 10

    for address in addresses:
        assert page.goto(address).ok
        expect_connection(page, "live")
        expect(page.locator("h1")).to_be_visible()
