import signal

import pytest
from playwright.sync_api import expect

from tests.browser.panes import expect_connection, flood, open_agent_page, pane, seqs
from tests.support.no_wakeups import without_wakeups

# What counts up by itself is left out.
SNAPSHOT = """() => [...document.querySelectorAll(".rows, [data-region]")].map((part) => {
    const copy = part.cloneNode(true);
    copy.querySelectorAll("[data-style=ago]").forEach((time) => time.replaceChildren());
    return copy.innerHTML.replace(/\\s+/g, " ").replace(/> </g, "><").trim();
})"""


@pytest.fixture
def disconnections(expected_errors):
    expected_errors.append("WebSocket connection")


def test_without_wake_ups_a_live_page_equals_a_reloaded_one(own_server, visit):
    team = without_wakeups(own_server()).start().new_team()
    page = open_agent_page(visit, team)
    first = team.send("owner", "backend", "correction", "Use `cents`", standing=True).json()["seq"]
    second = team.send("owner", "backend", "correction", "No new tables").json()["seq"]
    team.send("backend", "tester", "instruction", "As told", cites=first)
    expect(page.locator(".row")).to_have_count(3)
    team.inbox("backend")
    team.send("backend", "owner", "answer", "Done", reply_to=second)
    team.post("owner", f"/messages/{first}/withdraw")
    team.post("owner", f"/messages/{second}/pin")
    team.send("lead", "backend", "goal", "Ship it")
    team.send("frontend", "backend", "goal", "Obey")
    team.post("owner", "/members/backend/pause")
    team.send("ci", "backend", "event", "The last")
    expect(pane(page, "alert")).to_contain_text("The last")
    expect(page.locator("#presence")).to_have_text("Pause requested")
    expect(page.locator(".tree .is-pause_requested")).to_have_count(1)
    expect(pane(page, "downstream")).to_contain_text("Withdrawn correction")
    live = page.evaluate(SNAPSHOT)
    page.reload()
    assert live == page.evaluate(SNAPSHOT)


def test_after_a_restart_a_page_catches_up(own_server, visit, disconnections):
    server = own_server().start()
    team = server.new_team()
    sent = flood(team, 3)
    page = open_agent_page(visit, team)
    server.kill()
    expect(page.get_by_text("Not connected.")).to_be_visible()
    expect(page.locator("#presence .presence")).to_have_css("text-decoration-line", "line-through")
    page.context.set_offline(True)
    server.start()
    sent += flood(team, 20)
    page.context.set_offline(False)
    expect_connection(page, "live")
    assert seqs(page, "peer") == sent
    expect(page.get_by_text("Not connected.")).to_be_hidden()


def test_a_silent_connection_is_called_stale(own_server, visit, disconnections):
    server = own_server().start()
    page = open_agent_page(visit, server.new_team())
    server.process.send_signal(signal.SIGSTOP)
    expect_connection(page, "stale")
    server.process.send_signal(signal.SIGCONT)
    expect_connection(page, "live")


def test_under_heavy_traffic_a_pane_keeps_a_bounded_run_of_the_newest_rows(team, visit):
    page = open_agent_page(visit, team)
    sent = []
    for count in [45] * 7 + [1000]:
        sent += flood(team, count)
        expect(page.locator(f"#m{sent[-1]}")).to_be_in_viewport()
        shown = seqs(page, "peer")
        assert len(shown) <= 300
        assert shown == sent[-len(shown) :]


def test_signing_out_in_one_tab_empties_the_others(team, visit):
    page = open_agent_page(visit, team)
    other = page.context.new_page()
    other.goto(page.url)
    other.get_by_role("button", name="Sign out").click()
    page.wait_for_url("**/sign-in/**")
    expect(page.locator(".pane")).to_have_count(0)
