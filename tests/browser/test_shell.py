"""Shortcuts, the language switch and the busy state."""

import re

from playwright.sync_api import expect

from tests.browser.axe import accessibility_violations
from tests.browser.panes import expect_connection, open_agent_page, pane


def press_under_korean_layout(page, key, letter):
    event = {"type": "rawKeyDown", "key": key, "code": f"Key{letter}"}
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", event)


def test_the_list_of_shortcuts_starts_with_those_of_the_page(team, visit):
    page = open_agent_page(visit, team)
    page.keyboard.press("?")
    shortcuts = page.get_by_role("dialog", name="Keyboard shortcuts")
    expect(shortcuts.locator("h3").first).to_have_text("Agent page")
    expect(shortcuts).to_contain_text("Dismiss as a false positive")
    assert accessibility_violations(page) == []
    page.keyboard.press("e")
    page.keyboard.press("Escape")
    expect(shortcuts).to_be_hidden()
    expect(page.locator(".pane.expanded")).to_have_count(0)


def test_g_and_a_letter_jump_but_never_from_a_field(team, visit):
    page = open_agent_page(visit, team)
    page.keyboard.type("ge")  # no page has this letter, and it is not the pane's either
    expect(page.locator(".pane.expanded")).to_have_count(0)
    page.keyboard.type("cga?")
    expect(pane(page, "sideways").locator("textarea")).to_have_value("ga?")
    page.keyboard.press("Escape")
    page.keyboard.type("ga")
    page.wait_for_url("**/alerts/")


def test_single_keys_work_under_a_korean_layout(team, visit):
    page = open_agent_page(visit, team)
    press_under_korean_layout(page, "ㅔ", "P")
    expect(pane(page, "peer").locator(".scroller")).to_be_focused()
    press_under_korean_layout(page, "ㅎ", "G")
    press_under_korean_layout(page, "Process", "N")
    page.wait_for_url("**/needs/")


def test_after_a_switch_to_korean_live_updates_arrive_in_korean(team, visit):
    english, page = open_agent_page(visit, team), open_agent_page(visit, team)
    pane(page, "peer").locator(".expand").click()
    page.locator("summary[aria-label=Language]").click()
    page.get_by_role("button", name="한국어").click()
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    expect(page).to_have_url(re.compile("/backend/peer/$"))
    expect_connection(page, "live")

    team.send("frontend", "backend", "goal", "Obey me")
    team.post("backend", "/gate", {"tool": "shell"})
    expect(pane(page, "peer")).to_contain_text("거부되어 전달되지 않음")
    expect(pane(page, "peer").locator(".kind")).to_have_text("목표")
    expect(page.locator("#presence")).to_have_text("작업 중")
    expect(page.locator("#seen time")).to_have_text(re.compile("방금|초 전"))
    expect(pane(english, "peer").locator(".kind")).to_have_text("goal")
    expect(english.locator("#presence")).to_have_text("Working")


def test_the_language_can_be_chosen_before_signing_in(team, new_page):
    page = new_page(locale="ko-KR")
    address = f"{team.server.url}/sign-in/?team={team.name}"
    page.goto(address)
    expect(page.locator("html")).to_have_attribute("lang", "ko")
    page.get_by_role("button", name="English").click()
    expect(page.locator("html")).to_have_attribute("lang", "en")
    expect(page).to_have_url(address)


def test_a_slow_request_is_shown_as_busy_until_its_response(team, visit):
    page, waiting = open_agent_page(visit, team), []
    page.route("**/send", lambda route: waiting.append(route))
    page.keyboard.type("cSlow down\n")
    expect(page.locator(".busy-bar")).to_be_visible()
    expect(page.locator("[data-busy]")).to_have_text("Send")
    waiting[0].continue_()
    expect(page.locator(".busy-bar")).to_be_hidden()
    expect(page.locator("[data-busy]")).to_have_count(0)
