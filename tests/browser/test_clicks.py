"""No click is lost, whether it comes before the page's scripts or during a live update."""

from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.alerts.desk import failure
from tests.browser.panes import expect_connection, pane
from tests.support.services import eventually

CLIPBOARD = ["clipboard-read", "clipboard-write"]


@contextmanager
def before_scripts_load(page, path):
    """Open a page of the team, and hold back its first module until the block ends."""
    held = []
    page.route("**/js/page.js", lambda route: held.append(route), times=1)
    page.goto(page.url + path, wait_until="commit")
    page.wait_for_selector(".toasts", state="attached")
    eventually(lambda: page.evaluate("true") and held)
    yield
    held[0].continue_()
    page.wait_for_load_state()


@pytest.mark.smoke
def test_an_early_click_on_copy_copies(team, visit):
    page = visit(team, "viewer", "settings/", permissions=CLIPBOARD)
    with before_scripts_load(page, "file/"):
        page.get_by_role("button", name="Copy").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert f"team: {team.name}" in page.evaluate("navigator.clipboard.readText()")


def test_an_early_click_on_an_action_is_sent_once_however_often_it_is_repeated(team, visit):
    page, posts = visit(team), []
    page.on("request", lambda request: request.method == "POST" and posts.append(request.url))
    with before_scripts_load(page, "agents/tester/"):
        page.get_by_role("button", name="Pause", exact=True).click(click_count=3)
    expect(page.locator("#presence")).to_have_text("Pause requested")
    assert len(posts) == 1


def test_an_early_message_is_sent_in_place_of_an_older_draft(team, visit):
    page = visit(team, path="agents/backend/")
    pane(page, "sideways").locator("textarea").fill("An older draft")
    page.goto(f"{team.server.url}/teams/{team.name}/")
    with before_scripts_load(page, "agents/backend/"):
        pane(page, "sideways").locator("textarea").fill("Use cents")
        pane(page, "sideways").get_by_role("button", name="Send").click()
    expect(pane(page, "sideways").locator(".row")).to_contain_text("Use cents")
    assert page.url.endswith("/agents/backend/")


def test_an_early_click_still_asks_for_confirmation(team, visit):
    page, questions = visit(team, path="settings/"), []
    page.on("dialog", lambda question: (questions.append(question.message), question.dismiss()))
    with before_scripts_load(page, "tokens/"):
        page.get_by_role("button", name="Revoke the token of backend").click()
    assert len(questions) == 1
    assert team.get("backend", "/me").status_code == 200


def test_early_typing_reaches_the_filter(team, visit):
    page = visit(team, path="settings/")
    with before_scripts_load(page, "tokens/"):
        page.get_by_label("Filter tokens").fill("frontend")
    expect(page.locator("#tokens tbody tr:visible")).to_have_count(1)


def press_copy_while_a_banner_arrives(team, page):
    """The page's timers stand still, so that a slow machine cannot make the press a long one."""
    address, received, sent = page.url, [], []

    def record(socket):
        socket.on("framereceived", lambda frame: received.append(frame))
        socket.on("framesent", lambda frame: sent.append(frame))

    def has_banner():
        page.evaluate("true")  # lets Playwright deliver its events
        acknowledged = received[: len(sent[1:])]
        return b"main is red" in b"".join(acknowledged)

    page.goto("about:blank")
    page.on("websocket", record)
    page.clock.install(time=0)
    page.clock.pause_at(3600)
    page.goto(address)
    expect_connection(page, "live")
    page.get_by_role("button", name="Copy").hover()
    page.mouse.down()
    team.post("ci", "/alerts", failure("main is red"))
    eventually(has_banner)


def test_a_banner_does_not_push_a_pressed_button_away(team, visit):
    page = visit(team, "viewer", "settings/file/", permissions=CLIPBOARD)
    press_copy_while_a_banner_arrives(team, page)
    page.mouse.up()
    expect(page.get_by_text("Copied.")).to_be_visible()
    page.clock.run_for(1)
    expect(page.locator("#alert-banner")).to_contain_text("main is red")


def test_a_button_that_stays_pressed_delays_updates_by_a_second_at_most(team, visit):
    page = visit(team, "viewer", "settings/file/")
    press_copy_while_a_banner_arrives(team, page)
    page.clock.run_for(1000)
    expect(page.locator("#alert-banner")).to_contain_text("main is red")
