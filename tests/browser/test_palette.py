import re

from playwright.sync_api import expect

from tests.browser.axe import accessibility_violations
from tests.browser.panes import open_agent_page, pane
from tests.support.services import eventually
from tests.support.teams import MEMBERS


def options(page):
    return page.locator("#palette").get_by_role("option")


def look_for(page, text):
    page.keyboard.press("Control+k")
    page.keyboard.insert_text(text)
    expect(options(page).last).to_contain_text(text)


def first_for(page, text):
    look_for(page, text)
    title = options(page).first.locator(".truncate").inner_text()
    page.keyboard.press("Escape")
    return title


def test_it_goes_to_a_page_an_agent_a_message_or_a_search(team, visit):
    seq = team.send("lead", "backend", "goal", "Ship refunds").json()["seq"]
    page = visit(team)
    for typed, address in {
        "tokens": "/settings/tokens/",
        "back": "/agents/backend/",
        f"#{seq}": f"/audit/messages/{seq}/",
        "ship <b>&": "/audit/?q=ship+%3Cb%3E%26",
    }.items():
        page.keyboard.press("Control+k")
        page.keyboard.type(f"{typed}\n")  # without waiting for the commands
        page.wait_for_url(re.compile(re.escape(address) + "$"))


def test_it_is_a_combobox_that_loads_only_when_opened(team, visit):
    page = open_agent_page(visit, team)
    loaded = page.evaluate("performance.getEntriesByType('resource').map(each => each.name)")
    assert [name for name in loaded if "palette" in name or "commands" in name] == []
    look_for(page, "backend")
    page.keyboard.press("ArrowDown")
    chosen = page.locator("[role=option][aria-selected=true]")
    expect(chosen).to_have_text("Correct backend")
    field = page.get_by_role("combobox", name="Command palette")
    expect(field).to_have_attribute("aria-activedescendant", chosen.get_attribute("id"))
    assert accessibility_violations(page) == []
    page.keyboard.press("Enter")
    expect(pane(page, "sideways").locator("textarea")).to_be_focused()


def test_it_pauses_only_after_a_deliberate_second_step(team, visit):
    page = open_agent_page(visit, team)
    posted = []
    page.on("request", lambda request: request.method == "POST" and posted.append(request.url))
    look_for(page, "pause backend")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alertdialog", name="Pause backend")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.locator("#palette")).to_be_hidden()
    assert posted == []

    for typed, state in [("pause backend", "Pause requested"), ("resume back", "Never connected")]:
        look_for(page, typed)
        for key in ("Enter", "Tab", "Enter"):
            page.keyboard.press(key)
        expect(page.locator("#presence")).to_have_text(state)
        expect(page.locator("#palette")).to_be_hidden()


def hold_next(page, pattern):
    held = []
    page.route(pattern, lambda route: held.append(route), times=1)
    return lambda: eventually(lambda: page.evaluate("true") and held) and held[0]


def test_a_fast_typist_never_gets_the_commands_of_an_earlier_opening(team, visit):
    page = open_agent_page(visit, team)
    assert first_for(page, "pause backend") == "Pause backend"
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("#presence")).to_have_text("Pause requested")
    page.evaluate("""() => {
      document.querySelector("[data-palette]").click();
      document.execCommand("insertText", false, "resume back");
      document.querySelector("#palette form").requestSubmit();
    }""")
    expect(page.get_by_role("alertdialog", name="Resume backend")).to_be_visible()


def test_opening_it_again_cancels_the_earlier_request_for_commands(team, visit):
    page = open_agent_page(visit, team)
    held = hold_next(page, "**/commands*")
    page.keyboard.press("Control+k")
    request = held().request
    with page.expect_event("requestfailed", lambda failed: failed == request):
        page.keyboard.press("Escape")
        look_for(page, "pause backend")
    expect(options(page).first).to_contain_text("Pause backend")
    expect(page.locator(".toast")).to_have_count(0)


def test_a_late_response_reports_its_own_action_and_leaves_the_next_open(team, visit):
    page = open_agent_page(visit, team)
    held = hold_next(page, "**/pause")
    look_for(page, "pause backend")
    for key in ("Enter", "Tab", "Enter", "Escape"):
        page.keyboard.press(key)
    look_for(page, "pause tester")
    page.keyboard.press("Enter")
    held().continue_()
    expect(page.locator(".toast")).to_have_text(["Pause requested for backend."])
    expect(page.get_by_role("alertdialog", name="Pause tester")).to_be_visible()


def test_a_pause_that_fails_is_not_reported_as_done(team, visit, expected_errors):
    expected_errors += ["503"]
    page = visit(team)
    page.route("**/pause", lambda route: route.fulfill(status=503))
    look_for(page, "pause the team")
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(".toast")).to_have_text(["The server returned error 503."])


def test_a_viewer_is_offered_no_action(team, visit):
    page = visit(team, "viewer")
    look_for(page, "backend")
    expect(options(page).locator(".truncate")).to_have_text(
        ["backend", "Search the log for “backend”"]
    )
    page.keyboard.press("Escape")
    assert first_for(page, "pause").startswith("Search")


def test_it_matches_korean_half_composed_and_under_the_wrong_layout(team, visit):
    page = visit(team)
    for typed in ("설정", "설저", "설ㅈ", "tjfwjd"):
        assert first_for(page, typed) == "Settings"
    assert first_for(page, "ㅠㅁ차둥") == "backend"


def test_enter_that_ends_a_composition_runs_nothing(team, visit):
    page = visit(team)
    look_for(page, "설")
    chromium = page.context.new_cdp_session(page)
    composing = {"text": "정", "selectionStart": 1, "selectionEnd": 1}
    chromium.send("Input.imeSetComposition", composing)
    page.keyboard.press("Enter")
    chromium.send("Input.insertText", {"text": "정"})
    expect(page.get_by_role("combobox", name="Command palette")).to_have_value("설정")
    expect(options(page).first).to_contain_text("Settings")


def test_a_phone_finds_an_agent_that_the_sidebar_leaves_out(server, visit):
    crowd = {f"worker-{n}": {"type": "agent", "supervisor": "tester"} for n in range(300)}
    team = server.new_team(members=MEMBERS | crowd)
    page = visit(team, path="needs/", viewport={"width": 390, "height": 800})
    expect(page.locator(".tree a")).to_have_count(20)
    page.get_by_role("button", name="Jump to").click()
    page.keyboard.insert_text("worker-299")
    options(page).first.click()
    expect(page.locator("h1")).to_have_text("worker-299")
