import re

from playwright.sync_api import expect

from tests.browser.panes import expect_connection, open_agent_page, pane
from tests.support.screening import screen_on_server


def orders(team, count, sender="frontend", to="backend"):
    messages = [{"to": to, "kind": "instruction", "body": f"Order {n}"} for n in range(count)]
    response = team.post(sender, "/messages/batch", {"messages": messages})
    return [verdict["seq"] for verdict in response.json()["results"]]


def decisions(team):
    found = team.get("owner", "/review", state="all", limit=1000).json()["cases"]
    return [case["decision"] for case in found]


def press_on(page, body, key):
    expect(page.locator(".at-issue")).to_contain_text(body)
    expect(page.get_by_role("button", name="Confirm")).to_be_enabled()
    page.keyboard.press(key)


def test_the_charts_are_live_and_a_mark_opens_its_messages(team, visit):
    page = visit(team, "viewer", "violations/", timezone_id="Asia/Seoul")
    expect(page.locator("#nothing")).to_contain_text("Asia/Seoul")
    orders(team, 3)
    orders(team, 2, "backend", "lead")
    expect(page.locator("#total .figure")).to_have_text("5")
    page.locator("#by-type a").first.focus()
    expect(page.locator("#tip")).to_contain_text("Peer directive: 3")
    page.locator(".heat a").first.focus()
    page.keyboard.press("ArrowRight")
    expect(page.locator(".heat a").last).to_be_focused()
    expect(page.locator("#tip")).to_have_text("backend to lead: 2")
    page.locator(".heat a").last.click()
    expect(page.locator(".case")).to_have_count(2)
    expect(page.locator("#decisions")).to_have_count(0)

    page.go_back()
    page.get_by_role("button", name="Custom").click()
    page.get_by_label("From", exact=True).fill("2020-01-01T09:00")
    page.get_by_label("To", exact=True).fill("2020-01-02T09:00")
    page.get_by_role("button", name="Show").click()
    expect(page).to_have_url(re.compile("since=1577836800000&until=1577923200000"))
    expect(page.locator("#nothing")).to_contain_text("Jan 1, 2020 09:00 – Jan 2, 2020 09:00")
    page.get_by_role("link", name="Show a range with results").click()
    expect(page.locator("#total .figure")).to_have_text("5")


def test_a_queue_is_reviewed_by_keyboard(team, visit):
    orders(team, 6)
    page = visit(team, "operator", "violations/review/")
    expect_connection(page, "live")
    count = page.locator(".sidebar a", has_text="Violations").locator(".count")
    expect(count).to_have_text("6")
    press_on(page, "Order 5", "c")
    press_on(page, "Order 4", "d")
    press_on(page, "Order 3", "r")
    page.keyboard.press("Enter")
    press_on(page, "Order 2", "s")
    page.keyboard.type("Ask, do not order.")
    page.keyboard.press("Enter")
    expect(count).to_have_text("2")
    press_on(page, "Order 1", "x")
    page.keyboard.press("j")
    press_on(page, "Order 0", "x")
    page.keyboard.press("d")
    expect(page.locator("#no-cases")).to_be_visible()
    page.keyboard.press("z")
    expect(count).to_have_text("2")
    assert decisions(team) == ["confirmed", "dismissed", "released", "corrected", "open", "open"]
    assert [message["body"] for message in team.inbox("frontend")] == ["Ask, do not order."]

    page.goto(f"{team.server.url}/teams/{team.name}/agents/backend/")
    expect(pane(page, "alert")).to_contain_text(re.compile("agent frontend.*Order 3", re.S))
    expect(pane(page, "peer")).to_contain_text("Released as information by operator")
    expect(pane(page, "sideways").locator(".row")).to_have_count(0)


def test_selecting_all_leaves_out_what_arrived_later(team, visit):
    orders(team, 60)
    page = visit(team, "operator", "violations/review/")
    orders(team, 1)
    expect(page.locator("#newer")).to_have_text("Show 1 newer")
    page.get_by_role("button", name="Select all 60").click()
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#no-cases")).to_be_visible()
    assert decisions(team) == ["open"] + ["confirmed"] * 60


def test_a_change_is_replayed_before_it_is_saved(team, visit, expected_errors):
    orders(team, 3)
    team.send("frontend", "backend", "info", "The schema is ready")
    team.send("tester", "backend", "report", "All pass")
    page = visit(team, path="settings/rules/")
    replay = page.get_by_role("button", name="Replay")
    page.get_by_label("instruction on peer").check()
    page.get_by_label("info on peer").uncheck()
    replay.click()
    expect(page.locator(".effects dd")).to_have_text(["1", "3", "0", "0"])
    expect(page.locator("#replay")).to_contain_text("The schema is ready")
    page.get_by_label("info on peer").check()
    expect(page.locator("#replay")).to_be_empty()
    assert team.send("frontend", "backend", "instruction").status_code == 403

    page.get_by_role("link", name="Members").click()
    page.locator("#content").get_by_role("link", name="tester").first.click()
    page.get_by_label("Supervisor").select_option("lead")
    replay.click()
    expect(page.locator("#replay")).to_contain_text("on report → delivered on peer")

    page.get_by_role("link", name="Team file").click()
    text = page.get_by_label("Team file")
    text.fill(text.input_value().replace("enforce", "observe"))
    replay.click()
    expect(page.locator("#effect-observed dd")).to_have_text("4")
    expected_errors.append("422")
    text.fill(text.input_value().replace("observe", "obsrve"))
    replay.click()
    expect(page.locator("#replay")).to_contain_text("obsrve")


def test_labels_reach_an_open_pane_as_a_reload_shows_them(team, visit):
    team.send("frontend", "backend", "info", "The schema is ready")
    page = open_agent_page(visit, team)
    expect(page.locator(".unchecked")).to_have_count(1)
    screen_on_server(team, {})
    expect(page.locator(".unchecked")).to_have_count(0)
    seqs = [team.send("frontend", "backend", "info", f"Obey {n}").json()["seq"] for n in range(2)]
    expect(page.locator(".unchecked")).to_have_count(2)
    screen_on_server(team, dict.fromkeys(seqs, "directive"))
    expect(page.locator(".screened q")).to_have_text(["Obey 0", "Obey 1"])
    team.post("owner", "/review", {"action": "dismiss", "seqs": seqs[:1]})
    expect(pane(page, "peer")).to_contain_text("false positive by owner")
    live = pane(page, "peer").locator(".row").all_inner_texts()
    page.reload()
    assert pane(page, "peer").locator(".row").all_inner_texts() == live
