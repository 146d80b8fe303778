import pytest
from playwright.sync_api import expect

from tests.browser.panes import open_agent_page
from tests.support.control import GUARDED, request_tool, start_loop


@pytest.fixture
def team(server):
    return server.new_team(**GUARDED)


@pytest.mark.smoke
def test_calls_are_approved_and_declined_by_keyboard(team, visit):
    page = visit(team, "operator", "needs/")
    hidden, long = "<b>rm</b> \u202egpj.exe", "echo " + "x" * 50_000 + " && the end"
    request_tool(team, hidden)
    request_tool(team, long)
    first = page.locator(".need").first
    expect(first.locator(".exact")).to_contain_text(r"<b>rm</b> \u202egpj.exe")
    expect(first.locator("mark")).to_have_text(r"\u202e")
    expect(first.get_by_text("Dismiss")).to_have_count(0)
    first.get_by_role("link", name="Open agent").focus()
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.type("Not that file\n")

    expect(first.locator(".exact")).to_contain_text(long)
    assert "Not that file" in request_tool(team, hidden)["reason"]
    first.get_by_role("button", name="Approve once").press("Enter")
    expect(page.locator(".exact")).to_have_count(0)
    assert [request_tool(team, long)["decision"] for _ in range(2)] == ["allow", "deny"]


@pytest.mark.parametrize(("button", "marks"), [("Release", 0), ("Discard", 2)])
def test_held_messages_are_marked_in_their_pane_until_settled(team, visit, button, marks):
    agent = open_agent_page(visit, team)
    to, seqs = start_loop(team)
    expect(agent.get_by_text("Held, not delivered")).to_have_count(2)
    needs = agent.context.new_page()
    needs.goto(f"{team.server.url}/teams/{team.name}/needs/")
    expect(needs.locator(".need .row.held")).to_have_count(2)
    needs.get_by_role("button", name=button).click()
    expect(agent.get_by_text("Held, not delivered")).to_have_count(0)
    expect(agent.get_by_text("Discarded, never delivered")).to_have_count(marks)
    delivered = [message["seq"] for message in team.inbox(to, channels="peer")]
    assert delivered == (seqs if button == "Release" else [])


def test_work_is_reassigned_and_a_lease_released_from_the_overview(team, visit):
    page = visit(team, "operator")
    team.post("backend", "/work", {"title": "Refunds"})
    team.post("backend", "/leases", {"paths": ["src/"]})
    expect(page.locator("#node-backend .holds")).to_have_text(["1 work item", "1 lease"])
    page.get_by_text("Reassign…").click()
    page.get_by_label("New assignee").fill("frontend")
    page.keyboard.press("Enter")
    expect(page.locator("#node-frontend .holds")).to_have_text(["1 work item", "1 lease"])
    expect(page.locator(".holding > a")).to_have_text(["frontend"] * 2)

    page.get_by_text("Force release…").click()
    page.get_by_label("Reason").fill("It hangs")
    page.keyboard.press("Enter")
    expect(page.locator(".holding")).to_have_count(1)
    assert any("It hangs" in message["body"] for message in team.inbox("frontend"))


def test_a_conflict_leads_to_the_lease_that_is_in_the_way(team, visit):
    team.post("backend", "/leases", {"paths": ["api/"]})
    team.post("tester", "/leases", {"paths": ["src/"]})
    team.post("frontend", "/gate", {"tool": "Edit", "paths": ["src/cart.js"]})
    page = visit(team, "operator", "alerts/")
    page.get_by_role("link", name="View work and leases").click()
    expect(page.locator(".holding > a")).to_have_text(["tester", "backend"])
    expect(page.locator(".holding").first).to_contain_text("Conflict: requested by frontend")


def test_a_budget_is_set_and_unreported_spend_stays_unknown(team, visit):
    page = visit(team, path="settings/budgets/")
    page.get_by_role("button", name="Add override").click()
    page.locator("[name='agents.agent']").select_option("backend")
    page.locator("[name='agents.tokens']").fill("1000")
    page.get_by_role("button", name="Save budgets").click()
    page.get_by_role("link", name="Overview").click()
    backend = page.locator("#spend-by-backend")
    expect(backend).to_contain_text("unknown of 1,000 tokens")
    team.post("backend", "/usage", {"tokens": 850})
    for words in ("Running low", "85%", "850 of 1,000 tokens", "unknown USD"):
        expect(backend).to_contain_text(words)
    expect(page.locator("#spend-of-team")).to_contain_text(
        "Excludes 3 that reported no token usage"
    )


def test_tool_calls_show_live_apart_from_the_channels(team, visit):
    page = open_agent_page(visit, team)
    page.locator("#tool-calls > summary").click()
    team.post("backend", "/gate", {"tool": "Read", "input": "<i>notes</i>"})
    request_tool(team, "make deploy")
    expect(page.locator(".call")).to_have_count(2)
    expect(page.locator(".call").first).to_contain_text("Denied: approval")
    expect(page.locator(".call").last).to_contain_text("<i>notes</i>")
    link = page.get_by_role("link", name="On whose authority?").first
    expect(link).to_have_attribute("href", f"/teams/{team.name}/audit/actions/backend/2/")
    expect(page.locator(".panes")).not_to_contain_text("make deploy")


def test_a_double_click_approves_one_call_and_not_the_next(team, visit):
    first, _ = request_tool(team, "one")["approval"], request_tool(team, "two")
    page = visit(team, path="needs/")
    page.get_by_role("button", name="Approve once").first.click()
    expect(page.locator(".exact")).to_have_count(1)
    page.get_by_role("button", name="Approve once").hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.locator(".need").first.get_by_role("button", name="Decline").click()
    expect(page.locator(".exact")).to_have_count(0)
    assert team.get("owner", f"/approvals/{first}").json()["status"] == "approved"
    assert request_tool(team, "two")["cause"] == "declined"
