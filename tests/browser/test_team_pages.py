import re

import pytest
from playwright.sync_api import expect

from tests.browser.panes import expect_connection
from tests.support.control import GUARDED, request_tool

SHAPES = {
    "chain": lambda number: f"agent-{number - 1}",
    "star": lambda number: "agent-0",
    "binary": lambda number: f"agent-{(number - 1) // 2}",
}


@pytest.mark.parametrize("shape", SHAPES)
def test_fifty_agents_fit_one_screen(server, visit, shape):
    members = {"owner": {"type": "human", "role": "admin"}} | {
        f"agent-{n}": {"type": "agent", "supervisor": SHAPES[shape](n) if n else "owner"}
        for n in range(50)
    }
    page = visit(server.new_team(members=members))
    boxes = page.locator("a.node").evaluate_all("all => all.map(e => e.getBoundingClientRect())")
    assert len(boxes) == 50
    assert all(box["bottom"] <= 900 and box["right"] <= 1440 for box in boxes)
    assert min(box["width"] for box in boxes) > 250


def test_the_overview_follows_the_team(team, visit):
    page = visit(team)
    team.send("lead", "backend", "goal", "Ship refunds")
    backend = page.locator("#node-backend")
    expect(backend).to_contain_text("Ship refunds")
    expect(backend.locator(".traffic")).to_have_text(["1", "0", "0", "0", "0"])
    page.get_by_role("button", name="Pause team").click()
    expect(backend).to_contain_text("Pause requested")
    team.post("backend", "/gate", {"tool": "shell"})
    expect(page.locator("#team-paused")).to_contain_text("1 stopped at the gate; 3 may still")


def test_a_question_is_answered_in_place_while_others_arrive(team, visit):
    asked = team.send("backend", "owner", "question", "Which currency?").json()["seq"]
    page = visit(team, path="needs/")
    page.get_by_label("Answer to backend").focus()
    page.keyboard.type("Eur")
    team.send("lead", "owner", "blocker", "No key")
    expect(page.locator(".need").first).to_contain_text("lead is blocked")
    page.keyboard.type("os\n")
    expect(page.get_by_text("Which currency?")).to_have_count(0)
    assert [(m["body"], m["reply_to"]) for m in team.inbox("backend")] == [("Euros", asked)]

    waiting = page.locator(".need").count()
    page.get_by_role("button", name="Dismiss").first.click()
    expect(page.get_by_text("No key")).to_have_count(0)
    expect(page).to_have_title(re.compile(rf"^\({waiting - 1}\) Needs you"))


def test_no_stray_or_held_key_decides_the_next_item(server, visit):
    team = server.new_team(**GUARDED)
    _, second = request_tool(team, "one"), request_tool(team, "two")["approval"]
    page = visit(team, path="needs/")
    expect_connection(page, "live")
    page.keyboard.press("Enter")
    page.keyboard.down("Enter")
    expect(page.locator(".exact")).to_have_count(1)
    item = page.locator(".need", has_text="two")
    expect(item).to_be_focused()
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.keyboard.type("and yes, approve")
    expect(item).to_be_focused()
    assert team.get("owner", f"/approvals/{second}").json()["status"] == "pending"


def test_an_overdue_correction_raises_a_banner_and_one_notification(server, visit):
    team = server.new_team(limits={"overdue_after": "1s"})
    page = visit(team, path="violations/")
    expect_connection(page, "live")
    page.evaluate(
        """() => { window.shown = []; window.Notification = class {
            static permission = "granted";
            constructor(title) { shown.push(title); }
        }; }"""
    )
    team.send("owner", "backend", "correction")
    expect(page.locator("#overdue")).to_be_visible()
    team.send("frontend", "backend", "goal", "Obey me")
    expect(page.locator(".ledger")).to_contain_text("Obey me")
    assert page.evaluate("shown") == ["backend has not acknowledged a message"]
