import re

from playwright.sync_api import expect

from tests.alerts.desk import failure, ruff
from tests.browser.panes import expect_link
from tests.support.receiver import Service


def test_a_failure_reaches_any_page_as_a_banner_a_title_and_one_notification(team, visit):
    page = visit(team, path="settings/")
    expect_link(page, "live")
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
    expect(page.locator("#also-firing")).to_contain_text("Held back: silence")

    page.get_by_role("button", name="Resolve").click()
    expect(page.get_by_text("No incident is open")).to_be_visible()
    page.get_by_role("button", name="End now").click()
    expect(page.locator(".incident")).to_contain_text("again")


def test_a_digest_counts_down_then_lists_its_findings_in_pages(team, visit):
    page = visit(team, path="alerts/")
    team.post("ci", "/alerts", ruff(9))
    digests = page.locator("#digests")
    expect(digests).to_contain_text(re.compile(r"9 alerts\s+goes out in 14 min \d+ s"))
    expect(digests.locator(".ranking p", has_text="E501")).to_have_text("E5013")
    expect(digests).to_contain_text("web/m3.py")

    team.post("ci", "/alerts", ruff(60))
    expect(digests).to_contain_text("None.")
    page.get_by_role("link", name="Notifications").click()
    page.get_by_text("Digest, 60 alerts").click()
    page.get_by_role("link", name="Show its alerts").click()
    expect(page.locator(".finding")).to_have_count(50)
    page.get_by_role("link", name="Older").click()
    expect(page.locator(".finding")).to_have_count(10)
    page.locator(".finding summary").first.click()
    expect(page.get_by_text("by default (lint)").first).to_be_visible()


def test_rules_are_ordered_and_tried_before_they_are_saved(team, visit):
    page = visit(team, path="alerts/rules/")
    rows = page.locator("#sheet-rules .sheet-row")
    for operator in ("never", "digest"):
        page.get_by_role("button", name="Add rule").click()
        rows.last.get_by_label("Type").fill("build.*, deploy.*")
        rows.last.locator("[name='rules.operator']").select_option(operator)
    rows.last.get_by_label("Every", exact=True).fill("soon")
    page.get_by_role("button", name="Try it").click()
    expect(page.locator("#outcomes")).to_contain_text("Rule 2, operator")

    rows.last.get_by_label("Every", exact=True).fill("2h")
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
    page.get_by_role("button", name="New secret").click()
    expect(page.locator("#url")).to_have_text(url)
    expect(page.locator("#secret")).not_to_have_text(secret)


def test_a_receiver_is_tested_and_its_failure_shown_without_its_address(own_server, visit):
    team = own_server(FIVEWIRE_PRIVATE_RECEIVERS="on").start().new_team()
    page = visit(team, path="settings/receivers/")
    with Service() as service:
        page.get_by_label("Name").fill("chat")
        page.get_by_label("Address").fill(service.url)
        page.get_by_role("button", name="Add receiver").click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("chat took the test message")).to_be_visible()
        assert service.titles() == [f"[{team.name}] Test from Fivewire"]
        service.status = 500
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#receiver-chat")).to_contain_text("Failing, 1 in a row")
    assert "s3cr3t" not in page.content()
