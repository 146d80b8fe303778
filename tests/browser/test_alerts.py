import re
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from tests.alerts.desk import failure, ruff
from tests.browser.panes import expect_connection
from tests.support.receiver import StubReceiver


def test_a_failure_reaches_any_page_as_a_banner_a_title_and_one_notification(team, visit):
    page = visit(team, path="settings/")
    expect_connection(page, "live")
    page.evaluate(
        """() => { window.shown = []; window.Notification = class {
            static permission = "granted";
            constructor(title) { shown.push(title); }
        }; }"""
    )
    team.post("ci", "/alerts", ruff(60))
    team.post("ci", "/alerts", failure("<b>main</b> is red"))
    expect(page.locator("#alert-banner")).to_contain_text("<b>main</b> is red")
    expect(page).to_have_title(re.compile("⚠ <b>main</b> is red"))
    expect(page.get_by_role("link", name="Alerts 1")).to_be_visible()

    page.get_by_role("button", name="Acknowledge").click()
    expect(page.locator("#alert-banner")).to_have_count(0)
    expect(page).not_to_have_title(re.compile("⚠"))
    assert page.evaluate("shown") == ["<b>main</b> is red"]


@pytest.mark.smoke
def test_an_incident_is_acknowledged_silenced_and_resolved(team, visit):
    page = visit(team, "operator", "needs/")
    team.post("ci", "/alerts?branch=main", failure())
    page.locator(".need", has_text="main is red").get_by_text("Acknowledge").click()
    expect(page.get_by_text("main is red")).to_have_count(0)

    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".incident")).to_contain_text("Acknowledged by operator")
    expect(page.locator(".incident")).to_contain_text("Operator: now, by default (failures)")
    page.get_by_role("link", name="Silence…").click()
    page.get_by_role("button", name="Silence", exact=True).click()
    expect(page.locator("#silences")).to_contain_text("branch: main")
    team.post("ci", "/alerts?branch=main", failure("again"))
    expect(page.locator("#also-firing")).to_contain_text("Notification held: silence")

    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("No open incidents")).to_be_visible()
    page.get_by_role("button", name="End now").click()
    expect(page.locator(".incident")).to_contain_text("again")


def test_an_incident_pauses_its_owner_and_all_below_without_calling_them_stopped(team, visit):
    page = visit(team, "operator", "alerts/")
    team.post("ci", "/alerts?to=backend", failure())
    page.get_by_role("button", name="Pause backend and subordinates (1)").click()
    expect(page.locator(".owner")).to_contain_text("0 paused, 2 with pause requested")
    gate = {name: team.post(name, "/gate", {"tool": "Bash"}) for name in ("tester", "frontend")}
    assert [response.json()["decision"] for response in gate.values()] == ["deny", "allow"]
    expect(page.locator(".owner")).to_contain_text("1 paused, 1 with pause requested")
    expect(page.locator(".owner")).to_contain_text("Pause requested")

    page.get_by_role("button", name="Resume backend and subordinates (1)").click()
    expect(page.locator(".owner")).not_to_contain_text("with pause requested")
    assert team.post("tester", "/gate", {"tool": "Bash"}).json()["decision"] == "allow"


def test_quiet_hours_start_in_the_viewers_zone_and_hold_alerts_until_turned_off(team, visit):
    page = visit(team, path="alerts/", timezone_id="Asia/Seoul")
    page.get_by_role("link", name="Set quiet hours…").click()
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Seoul")
    now = datetime.now(ZoneInfo("Asia/Seoul"))
    page.get_by_label("Start", exact=True).fill(f"{now - timedelta(hours=1):%H:%M}")
    page.get_by_label("End", exact=True).fill(f"{now + timedelta(hours=1):%H:%M}")
    page.get_by_role("button", name="Save quiet hours").click()
    expect(page.locator("#quiet-hours")).to_contain_text("Quiet hours active")
    team.post("ci", "/alerts", failure())
    assert team.get("owner", "/alerts").json()["alerts"][0]["waits_for"] == "quiet hours"

    page.get_by_role("button", name="Turn off").click()
    expect(page.locator("#quiet-hours")).to_contain_text("Not set, so alerts")
    expect(page.locator("#alert-banner")).to_contain_text("main is red")


def test_an_admin_redacts_an_alert_from_its_history(team, visit):
    team.post("ci", "/alerts", failure("token hunter2", body="also hunter2"))
    page = visit(team, path="alerts/history/")
    page.on("dialog", lambda question: question.accept())
    page.locator(".finding summary").click()
    page.get_by_role("button", name="Redact…").click()
    expect(page.locator("body")).not_to_contain_text("hunter2")
    expect(page.get_by_role("button", name="Redact…")).to_have_count(0)
    assert "hunter2" not in str(team.inbox("lead"))


def test_a_digest_counts_down_then_lists_its_findings_in_pages(team, visit):
    page = visit(team, path="alerts/")
    team.post("ci", "/alerts", ruff(9))
    digests = page.locator("#digests")
    expect(digests).to_contain_text(re.compile("9 alerts\\s+sends in 14m \\d+s"))
    expect(digests.locator(".tally p", has_text="E501")).to_have_text("E5013")
    expect(digests).to_contain_text("web/m3.py")

    team.post("ci", "/alerts", ruff(60))
    expect(digests).to_contain_text("None.")
    page.get_by_text("View latest digest").click()
    expect(digests.get_by_text("By rule: E500 (20)")).to_be_visible()
    page.get_by_role("link", name="Notifications").click()
    expect(digests).to_have_count(0)
    page.get_by_text("Digest, 60 alerts").click()
    page.get_by_role("link", name="View alerts").click()
    expect(page.locator(".finding")).to_have_count(50)
    page.get_by_role("link", name="Older").click()
    expect(page.locator(".finding")).to_have_count(10)
    page.locator(".finding summary").first.click()
    expect(page.get_by_text("by default (lint)").first).to_be_visible()


def test_rules_are_ordered_and_tried_before_they_are_saved(team, visit):
    page = visit(team, path="alerts/rules/")
    rows = page.locator("#formset-rules .formset-row")
    for operator in ("never", "digest"):
        page.get_by_role("button", name="Add rule").click()
        rows.last.get_by_label("Type").fill("build.*, deploy.*")
        rows.last.locator("[name='rules.operator']").select_option(operator)
    rows.last.get_by_label("Digest interval", exact=True).fill("soon")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#outcomes")).to_contain_text("Rule 2, operator")

    rows.last.get_by_label("Digest interval", exact=True).fill("2h")
    rows.last.get_by_label("Move up").click()
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#outcomes")).to_contain_text("Operator: digest every 2h, by rule 1")

    def routed(title):
        team.post("ci", "/alerts", failure(title))
        return team.get("owner", "/alerts", type="build.failed").json()["alerts"][0]["routing"]

    assert routed("before")["operator"] == "now"
    page.get_by_role("button", name="Save rules").click()
    expect(page.get_by_text("Saved: changed alerts")).to_be_visible()
    assert "digest every 2h, by rule 1" in routed("after")["reason"]


def test_a_webhook_shows_its_secret_once_and_its_errors_live(team, visit):
    page = visit(team, path="settings/webhooks/")
    page.get_by_label("Name").fill("monitor")
    page.get_by_label("Service").select_option("gitlab")
    page.get_by_role("button", name="Add webhook").click()
    url, secret = page.locator("#url").inner_text(), page.locator("#secret").inner_text()
    page.wait_for_load_state()  # until its script has run, a reload would post the form again
    page.reload()
    assert secret not in page.content()
    assert url.startswith(team.server.url)
    assert team.server.call(None, "POST", url, json={}).status_code == 401
    expect(page.locator("#webhook-monitor")).to_contain_text("secret is missing or wrong")

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Regenerate secret").click()
    expect(page.locator("#url")).to_have_text(url)
    expect(page.locator("#secret")).not_to_have_text(secret)


def test_a_receiver_is_tested_and_its_failure_shown_without_its_address(own_server, visit):
    team = own_server(FIVEWIRE_PRIVATE_RECEIVERS="on").start().new_team()
    page = visit(team, path="settings/receivers/")
    with StubReceiver() as service:
        page.get_by_label("Name").fill("chat")
        page.get_by_label("Address").fill(service.url)
        page.get_by_role("button", name="Add receiver").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("Test message delivered to chat")).to_be_visible()
        assert service.titles() == [f"[{team.name}] Test from Fivewire"]
        service.status = 500
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#receiver-chat")).to_contain_text("Failing, 1 in a row")
    assert "s3cr3t" not in page.content()
