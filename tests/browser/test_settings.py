import pytest
from playwright.sync_api import expect

from tests.support.teams import MEMBERS


@pytest.mark.smoke
def test_an_admin_adds_an_agent_issues_its_token_and_revokes_it(team, visit):
    page = visit(team, path="settings/", permissions=["clipboard-read", "clipboard-write"])
    page.get_by_role("link", name="Add member").click()
    expect(page.get_by_role("group", name="Role")).to_be_hidden()
    page.get_by_label("Name", exact=True).fill("docs")
    page.get_by_label("About").fill("<img src=x>")
    page.get_by_label("Supervisor", exact=True).select_option("lead")
    page.get_by_role("button", name="Add member").click()
    expect(page.get_by_role("cell", name="<img src=x>")).to_be_visible()

    page.get_by_role("link", name="Issue a token for docs").click()
    page.get_by_role("button", name="Issue token").click()
    page.get_by_role("button", name="Copy the token").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    team.tokens["docs"] = page.evaluate("navigator.clipboard.readText()")
    assert team.send("docs", "lead", "report").status_code == 201

    page.reload()
    assert team.tokens["docs"] not in page.content()
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Revoke the token of docs").click()
    expect(page.get_by_text("is revoked")).to_be_visible()
    assert team.send("docs", "lead", "report").status_code == 401


def test_a_tick_in_the_grid_changes_that_rule_alone(team, visit):
    page = visit(team, path="settings/rules/")
    page.get_by_label("handoff on peer").press("Space")
    page.get_by_role("button", name="Save rules").click()
    expect(page.get_by_text("Saved: changed rules.")).to_be_visible()
    assert (
        "rules:\n  peer:\n    deny:\n    - handoff\nlimits"
        in team.get("owner", "/team/file").json()["yaml"]
    )
    assert team.send("backend", "frontend", "handoff").status_code == 403


def test_200_members_can_be_filtered_and_no_tab_overflows_a_phone(server, visit):
    workers = {f"worker{n}": {"type": "agent", "supervisor": "lead"} for n in range(200)}
    team = server.new_team(members=MEMBERS | workers)
    page = visit(team, path="settings/", viewport={"width": 375, "height": 740})
    page.get_by_label("Filter members").fill("worker137")
    expect(page.locator("#members tbody tr:visible")).to_have_count(1)

    page.locator("#members").get_by_role("link", name="worker137").click()
    page.get_by_label("Filter additional peers").fill("test")
    page.get_by_label("tester").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Additional peers: tester")).to_be_visible()

    for tab in page.get_by_role("navigation", name="Settings").get_by_role("link").all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        page.wait_for_load_state()
        assert page.locator("#content").evaluate("box => box.scrollWidth <= box.clientWidth")
