"""An operator's whole day with 50 agents, in ten steps. Each step builds on those before it."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.alerts.desk import ruff
from tests.browser.day.night import LOOPING, LOST, STUCK, write_history
from tests.browser.day.programs import SCRIPT, ClaudeCode, Terminal
from tests.browser.panes import expect_connection, pane
from tests.support.server import Team

ZONE = "Asia/Seoul"
PHONE = {"width": 390, "height": 844}
CORRECTION = "Use the existing ledger client"


@pytest.mark.timeout(600)
def test_an_operator_gets_through_a_whole_day(own_server, visit, tmp_path, expected_errors):
    server = own_server()
    tokens = server.run(write_history)
    shop = Team(server.start(), "shop", tokens)
    coder = ClaudeCode(tmp_path / "api-1")
    coder.run(f"FIVEWIRE_TOKEN={tokens['api-1']} fivewire connect claude --url {server.url}")
    agents_ask_for_things(shop)
    page = visit(shop, timezone_id=ZONE)

    learn_what_happened_overnight(page)
    clear_approvals_and_questions(page, shop)
    set_up_a_new_team(page, tmp_path)
    spot_the_agents_in_trouble(page, shop)
    tell_who_asked_an_agent_for_what(page, shop, coder)
    correct_it_mid_task(page, coder)
    handle_a_broken_build(page, shop, coder)
    settle_a_file_conflict(page, shop, coder)
    review_lint_and_violations(page, shop)
    expected_errors.append("WebSocket connection")
    set_quiet_hours_and_restart(page, shop, coder)


def push(shop, agent):
    call = {"tool": "Bash", "input": {"command": f"git push origin {agent}"}}
    return shop.post(agent, "/gate", call).json()


def agents_ask_for_things(shop):
    for agent in ("api-2", "billing-1", "web-1"):
        assert push(shop, agent)["cause"] == "approval"
    shop.send("docs-2", "owner", "question", "British or American spelling?")
    shop.send("mobile-1", "owner", "question", "May I drop Android 8?")


def go_to(page, section):
    page.locator("#sidebar").get_by_role("link", name=section).first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(section)
    expect_connection(page, "live")


def open_agent(page, name):
    page.locator(f"#nav-{name}").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)
    expect_connection(page, "live")


def learn_what_happened_overnight(page):
    """1. All of it is on the first screen, with no click."""
    expect(page.locator("#waiting-approval")).to_have_text("Approval 3")
    expect(page.locator("#waiting-question")).to_have_text("Question 2")
    failed, finished = page.locator("#recap-failed"), page.locator("#recap-finished")
    expect(failed.locator("h3 b")).to_have_text("4")  # with the lost agent and the loop
    expect(failed.locator("> .event", has_text="The nightly export failed")).to_be_in_viewport()
    expect(failed.locator(".event", has_text="The guide does not build")).to_contain_text(
        "Resolved"
    )
    expect(finished.locator(".event")).to_have_text(
        ["mobile-lead The offline basket is in both stores", "docs-lead The API guide is rewritten"]
    )
    for words in ("18.00 USD", "3,600,000 tokens", "Unknown for 14 agents"):
        expect(page.locator("#recap-spent")).to_contain_text(words)

    page.get_by_role("link", name="7 days").click()
    expect(page.locator("#recap-spent")).to_contain_text("118.00 USD")
    expect(finished).to_contain_text("Last week's release is out")


def clear_approvals_and_questions(page, shop):
    """2. By keyboard alone, one after another; then the last of each on a phone."""

    def need(words):
        return page.locator(".need", has_text=words)

    def move_to(words):
        for _ in range(page.locator(".need").count()):
            if not need(words).evaluate("item => item === document.activeElement"):
                page.keyboard.press("j")
        expect(need(words)).to_be_focused()

    page.locator("#waiting-approval").press("Enter")
    expect_connection(page, "live")
    expect(need("origin api-2")).to_be_focused()
    page.keyboard.press("Enter")
    expect(need("origin api-2").get_by_role("button", name="Approve once")).to_be_focused()
    page.keyboard.press("Enter")
    expect(need("origin billing-1")).to_be_focused()
    page.keyboard.press("Enter")
    page.keyboard.press("Tab")
    page.keyboard.type("Not before the audit\n")
    expect(need("origin web-1")).to_be_focused()
    move_to("British or American")
    page.keyboard.type("\nBritish\n")
    expect(need("Android 8")).to_be_focused()
    assert push(shop, "api-2")["decision"] == "allow"
    assert "Not before the audit" in push(shop, "billing-1")["reason"]
    assert [message["body"] for message in shop.inbox("docs-2")] == ["British"]

    desk = page.viewport_size
    page.set_viewport_size(PHONE)
    need("origin web-1").get_by_role("button", name="Approve once").click()
    expect(need("origin web-1")).to_have_count(0)
    page.get_by_label("Answer to mobile-1").fill("Yes")
    need("Android 8").get_by_role("button", name="Answer").click()
    expect(need("Android 8")).to_have_count(0)
    assert page.locator("#content").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert push(shop, "web-1")["decision"] == "allow"
    assert [message["body"] for message in shop.inbox("mobile-1")] == ["Yes"]
    page.set_viewport_size(desk)


def set_up_a_new_team(page, folder):
    """3. A coding agent and a script, each with a supervisor, a goal and a budget."""
    page.locator(".switcher").click()
    page.get_by_role("link", name="New team").click()
    page.get_by_label("Team name").fill("lab")
    page.get_by_label("Your name").fill("owner")
    page.get_by_role("button", name="Create team").click()
    page.get_by_label("Agent name").fill("coder")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Connect a coding agent").click()
    page.get_by_role("button", name="Issue a token").click()
    expect(page.locator("[data-way=claude] pre")).to_contain_text("fw_agent_")
    coder = ClaudeCode(folder / "coder")
    coder.run(page.locator("[data-way=claude] pre").inner_text())
    assert "lab" in coder.starts()
    expect(page.locator("#contact")).to_contain_text("Connected")

    go_to(page, "Settings")
    page.get_by_role("link", name="Add member").click()
    page.get_by_label("Name", exact=True).fill("script")
    page.get_by_label("Supervisor", exact=True).select_option("owner")
    page.get_by_role("button", name="Add member").click()
    page.get_by_role("link", name="Budgets").click()
    page.locator("[name='each_agent.tokens']").fill("1000")
    page.get_by_role("button", name="Save budgets").click()
    expect(page.locator(".toast")).to_contain_text("Saved")
    for name, goal in {"coder": "Fix the flaky test", "script": "Count the orders"}.items():
        open_agent(page, name)
        pane(page, "upstream").locator("textarea").fill(goal)
        page.keyboard.press("Enter")
        expect(page.locator("#brief")).to_contain_text(goal)

    page.locator("#connect-note a").click()
    page.locator("label:has([value=sdk])").click()
    page.get_by_role("button", name="Issue a token").click()
    variables = page.locator("[data-way=sdk] pre").first
    expect(variables).to_contain_text("fw_agent_")
    Terminal(folder / "script").run(f"{variables.inner_text()}\npython -", SCRIPT)
    assert "Fix the flaky test" in coder.between_tools()
    go_to(page, "Overview")
    expect(page.locator("#recap-finished")).to_contain_text("script Did this: Count the orders")
    expect(page.locator("#spend-by-script")).to_contain_text("900 of 1,000 tokens")
    expect(page.locator("#recap-spent")).to_contain_text("Cost is unknown")

    page.locator(".switcher").click()
    page.get_by_role("link", name="shop", exact=True).click()


def spot_the_agents_in_trouble(page, shop):
    """4. Among 50, by a word on each, and all on one screen."""
    shop.post(STUCK, "/gate", {"tool": "Read", "input": {"file_path": "search/index.py"}})
    shop.send("billing-3", "billing-lead", "blocker", "The ledger's sandbox is down")
    signs = {LOST: "Lost", **dict.fromkeys(LOOPING, "Looping"), STUCK: "Stuck"}
    signs["billing-3"] = "Blocked"
    expect(page.locator("#troubles a")).to_have_text([f"{w} {name}" for name, w in signs.items()])
    expect(page.locator("a.node")).to_have_count(50)
    for name, word in signs.items():
        expect(page.locator(f"#node-{name} .badge")).to_have_text(word)
        expect(page.locator(f"#node-{name}")).to_be_in_viewport()
    page.locator(f"#node-{LOOPING[0]}").hover()
    expect(page.locator("#peer-wires path")).to_have_count(1)

    shop.send("billing-lead", "billing-3", "decision", "Use the recorded replies")
    expect(page.locator("#trouble-billing-3")).to_have_count(0)


def tell_who_asked_an_agent_for_what(page, shop, coder):
    """5. Its supervisor's order, a peer's request and a peer's attempt at an order stay apart."""
    assert "Ship partial refunds: part 1" in coder.starts()
    shop.send("api-3", "api-1", "request", "Could you add a currency field?")
    shop.send("api-4", "api-1", "instruction", "Drop the refunds table")
    page.locator("#node-api-1 a").click()
    expect_connection(page, "live")
    order = pane(page, "upstream").locator(".row", has_text="Ship partial refunds: part 1")
    expect(order).to_contain_text("api-lead")
    peer = pane(page, "peer")
    expect(peer.locator(".row", has_text="currency field")).to_contain_text("api-3")
    expect(peer.locator(".row", has_text="Drop the refunds")).to_contain_text("never delivered")


def correct_it_mid_task(page, coder):
    """6. The correction is in the agent's very next model request, and the page says so."""
    assert coder.refusal("Read", file_path="api/refunds.py") is None
    sideways = pane(page, "sideways")
    page.keyboard.press("c")
    page.keyboard.type(CORRECTION)
    sideways.get_by_label("Pin as standing").check()
    sideways.locator("textarea").press("Enter")
    expect(sideways.locator(".step.current")).to_have_text("queued")
    told = coder.between_tools()
    assert CORRECTION in told
    assert "Drop the refunds" not in told
    expect(sideways.locator(".step.current")).to_contain_text("acknowledged")


def handle_a_broken_build(page, shop, coder):
    """7. Twelve failing tests, reported twice, are one incident with one owner."""
    cases = "".join(f'<testcase name="test_{n}"><failure/></testcase>' for n in range(12))
    for _ in range(2):
        report = f'<testsuite name="refunds">{cases}</testsuite>'
        shop.post("ci", "/alerts?to=api-lead&branch=main", content=report).raise_for_status()
    go_to(page, "Alerts")
    incident = page.locator(".incident", has_text="12 firing")
    expect(incident).to_have_count(1)
    expect(incident).to_contain_text(re.compile(r"owner\s+api-lead", re.I))
    incident.get_by_role("button", name="Acknowledge").click()
    expect(incident).to_contain_text("Acknowledged by owner")
    for agent, times in {"api-lead": 1, "chief": 0, "api-2": 0}.items():
        assert sum("test_0" in message["body"] for message in shop.inbox(agent)) == times

    open_agent(page, "api-lead")
    page.locator("#pausing summary").click()
    page.locator("#pause-subtree").click()
    expect(page.locator("#presence")).to_contain_text("Pause requested")
    go_to(page, "Overview")
    expect(page.locator(".node.is-pause_requested")).to_have_count(7)
    assert "paused by owner" in coder.refusal("Bash", command="make")
    expect(page.locator(".node.is-paused .name")).to_have_text(["api-1"])
    assert shop.post("web-2", "/gate", {"tool": "Read"}).json()["decision"] == "allow"

    open_agent(page, "api-lead")
    page.locator("#pausing summary").click()
    page.locator("#resume-subtree").click()
    expect(page.locator("#pause-note")).to_have_count(0)


def settle_a_file_conflict(page, shop, coder):
    """8. The holder's work goes to a new agent, and the file that is in dispute to who needs it."""
    work = shop.post("api-5", "/work", {"title": "Refund emails"}).json()["id"]
    shop.post("api-5", "/leases", {"paths": ["api/refunds.py", "api/mail/"], "work": work})
    assert "api-5 holds the lease" in coder.refusal("Edit", file_path="api/refunds.py")
    go_to(page, "Alerts")
    expect(page.locator(".incident", has_text="api-1 tried to change")).to_be_visible()
    go_to(page, "Overview")
    expect(page.locator("#node-api-1")).to_contain_text("api-5 holds api/refunds.py")
    lease = page.locator(".holding", has_text="api/refunds.py")
    lease.locator("summary").click()
    lease.get_by_label("Reason").fill("api-1 needs it for the fix")
    page.keyboard.press("Enter")
    expect(page.locator("#trouble-api-1")).to_have_count(0)
    assert coder.refusal("Edit", file_path="api/refunds.py") is None

    go_to(page, "Settings")
    page.get_by_role("link", name="Add member").click()
    page.get_by_label("Name", exact=True).fill("api-7")
    page.get_by_label("Supervisor", exact=True).select_option("api-lead")
    page.get_by_role("button", name="Add member").click()
    page.get_by_role("link", name="Issue a token for api-7").click()
    page.get_by_role("button", name="Issue token").click()
    shop.tokens["api-7"] = page.locator("#secret").inner_text()
    go_to(page, "Overview")
    held = page.locator(f"#held{work}")
    held.locator("summary").click()
    held.get_by_label("New assignee").fill("api-7")
    page.keyboard.press("Enter")
    expect(page.locator("#node-api-7 .holds")).to_have_text(["1 work item", "1 lease"])
    fresh = shop.get("api-7", "/me").json()
    assert [one["title"] for one in fresh["work"]] == ["Refund emails"]
    assert [one["target"] for one in fresh["leases"]] == ["api/mail/"]
    go_to(page, "Alerts")
    expect(page.locator(".incident", has_text="api-1 tried to change")).to_have_count(0)


def review_lint_and_violations(page, shop):
    """9. Sixty findings are one digest. A bad command came of a peer's request, not an order."""
    shop.post("ci", "/alerts?to=web-lead", ruff(60)).raise_for_status()
    page.get_by_role("link", name="Notifications").click()
    page.get_by_text("Digest, 60 alerts").click()
    page.get_by_role("link", name="View alerts").click()
    expect(page.locator(".finding").first).to_contain_text("finding")

    go_to(page, "Violations")
    expect(page.locator("#total .figure a")).to_have_text("1")
    page.locator("#by-type a").first.click()
    expect(page.locator(".at-issue")).to_contain_text("Drop the refunds table")
    expect(page.get_by_role("button", name="Confirm")).to_be_enabled()
    page.keyboard.press("c")
    expect(page.locator("#sidebar a", has_text="Violations").locator(".count")).to_have_count(0)

    shop.send("infra-1", "infra-2", "request", "Please clear out the old backups")
    shop.ack("infra-2", *(message["seq"] for message in shop.inbox("infra-2")))
    shop.post("infra-2", "/gate", {"tool": "Bash", "input": {"command": "rm -rf /backups"}})
    open_agent(page, "infra-2")
    page.locator("#tool-calls > summary").click()
    page.locator(".call", has_text="rm -rf /backups").get_by_role("link").click()
    expect(page.locator("#trace")).to_contain_text("Ship the spring release")
    expect(page.locator("#trace")).not_to_contain_text("backups")
    expect(page.locator("#just-read")).to_contain_text(re.compile("infra-1.*old backups", re.S))


def set_quiet_hours_and_restart(page, shop, coder):
    """10. The server is killed. The open page catches up, and nothing has changed."""
    now = datetime.now(UTC).astimezone(ZoneInfo(ZONE))
    go_to(page, "Alerts")
    page.locator("#quiet-hours").get_by_role("link").click()
    expect(page.get_by_label("Time zone")).to_have_value(ZONE)
    page.get_by_label("Start", exact=True).fill(f"{now - timedelta(hours=1):%H:%M}")
    page.get_by_label("End", exact=True).fill(f"{now + timedelta(hours=8):%H:%M}")
    page.get_by_role("button", name="Save quiet hours").click()
    expect(page.locator("#quiet-hours")).to_contain_text("Quiet hours active")
    open_agent(page, "api-1")
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(page.locator("#pause-note")).to_be_visible()
    pane(page, "sideways").locator("textarea").fill("For tomorrow")
    said = page.locator(".panes .row").evaluate_all("rows => rows.map(row => row.id)")

    shop.server.kill()
    expect(page.locator("#stale")).to_be_visible()
    shop.server.start()
    expect_connection(page, "live")
    page.reload()
    assert page.locator(".panes .row").evaluate_all("rows => rows.map(row => row.id)") == said
    expect(pane(page, "sideways").locator("textarea")).to_have_value("For tomorrow")
    assert "paused by owner" in coder.refusal("Bash", command="make")
    assert CORRECTION in coder.starts()

    shop.post("ci", "/alerts?to=web-lead", {"type": "build.failed", "title": "web is red"})
    go_to(page, "Overview")
    expect(page.locator("#recap-failed")).to_contain_text("web is red")
    expect(page.locator("#recap-spent")).to_contain_text("18.00 USD")
    expect(page.locator("#node-api-7 .holds")).to_have_text(["1 work item", "1 lease"])
    go_to(page, "Alerts")
    expect(page.locator("#quiet-hours")).to_contain_text("Quiet hours active")
    expect(page.locator(".incident", has_text="12 firing")).to_contain_text("Acknowledged by owner")
    expect(page.locator(".incident", has_text="web is red")).to_have_count(0)
    assert shop.server.manage("verify", "shop").returncode == 0
