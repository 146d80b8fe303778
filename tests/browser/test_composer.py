import pytest
from playwright.sync_api import expect

from tests.browser.panes import expect_connection, open_agent_page, pane


@pytest.mark.smoke
def test_a_correction_is_delivered_acknowledged_and_answered(server, visit):
    team = server.new_team(limits={"overdue_after": "1s"})
    page = open_agent_page(visit, team)
    sideways = pane(page, "sideways")
    sideways.get_by_label("Pin as standing").check()
    sideways.locator("textarea").fill("Use the existing client")
    sideways.locator("textarea").press("Enter")
    step = sideways.locator(".step.current")
    expect(step).to_have_text("queued")
    expect(sideways.locator("textarea")).to_have_value("")
    expect(page.locator("#standing summary")).to_contain_text("1 standing")
    expect(sideways).to_contain_text("Overdue")

    [message] = team.inbox("backend")
    assert (message["kind"], message["body"]) == ("correction", "Use the existing client")
    expect(step).to_contain_text("delivered")
    team.ack("backend", message["seq"])
    expect(step).to_contain_text("acknowledged")
    expect(sideways).not_to_contain_text("Overdue")
    team.send("backend", "owner", "answer", "Switched", reply_to=message["seq"])
    expect(step).to_contain_text("answered")

    sideways.get_by_role("button", name="Withdraw").click()
    expect(sideways).to_contain_text("Withdrawn")
    expect(page.locator("#standing")).to_have_count(0)


def test_enter_does_not_send_during_composition(team, visit):
    page = open_agent_page(visit, team)
    box = pane(page, "sideways").locator("textarea")
    box.focus()
    keyboard = page.context.new_cdp_session(page)
    keyboard.send("Input.imeSetComposition", {"text": "한", "selectionStart": 1, "selectionEnd": 1})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter"})
    keyboard.send("Input.insertText", {"text": "한"})
    safari = {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229}
    keyboard.send("Input.dispatchKeyEvent", safari)
    box.press("Shift+Enter")
    page.keyboard.insert_text("글")
    box.press("Enter")
    expect(box).to_have_value("")
    assert [message["body"] for message in team.inbox("backend")] == ["한\n글"]


def test_a_send_whose_response_is_lost_keeps_its_text_and_arrives_once(
    team, visit, expected_errors
):
    expected_errors += ["ERR_FAILED", "htmx:afterRequest", "htmx:sendError"]
    page = open_agent_page(visit, team)
    page.route("**/send", lambda route: (route.fetch(), route.abort()), times=1)
    box = pane(page, "sideways").locator("textarea")
    box.fill("Stop the migration")
    box.press("Enter")
    expect(pane(page, "sideways").get_by_role("alert")).to_contain_text("Delivery not confirmed")
    page.reload()
    expect_connection(page, "live")
    expect(box).to_have_value("Stop the migration")
    box.press("Enter")
    expect(box).to_have_value("")
    assert [message["body"] for message in team.inbox("backend")] == ["Stop the migration"]


def test_a_supervisor_sets_goals_and_answers_upstream(team, visit):
    page = open_agent_page(visit, team, "lead")
    upstream = pane(page, "upstream")
    upstream.locator("textarea").fill("Ship refunds")
    upstream.get_by_role("button", name="Send").click()
    expect(page.locator("#brief")).to_contain_text("Ship refunds")
    asked = team.send("lead", "owner", "blocker", "No key").json()["seq"]
    upstream.get_by_role("button", name="Answer", exact=True).click()
    page.keyboard.type("In the vault\n")
    expect(upstream.locator(".row")).to_have_count(3)
    assert [(m["channel"], m["kind"], m["reply_to"]) for m in team.inbox("lead")] == [
        ("upstream", "goal", None),
        ("upstream", "answer", asked),
    ]
    expect(upstream.get_by_role("button", name="Answer", exact=True)).to_have_count(0)
    expect(upstream.get_by_label("Kind", exact=True)).to_have_value("goal")
