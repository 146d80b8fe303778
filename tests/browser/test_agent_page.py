import re

import pytest
from playwright.sync_api import expect

from tests.browser.panes import (
    CHANNELS,
    expect_connection,
    flood,
    open_agent_page,
    pane,
    scroll,
    seqs,
)
from tests.support.services import eventually
from tests.support.teams import MEMBERS


@pytest.mark.smoke
def test_a_message_lands_in_the_right_pane_only(team, visit):
    page = open_agent_page(visit, team)
    sent = {
        "upstream": team.send("lead", "backend", "goal", "Ship refunds"),
        "downstream": team.send("tester", "backend", "report"),
        "sideways": team.send("owner", "backend", "correction"),
        "peer": team.send("frontend", "backend", "request"),
    }
    team.send("lead", "frontend", "goal")
    sent["alert"] = team.send("ci", "backend", "event")
    expect(page.locator(".row")).to_have_count(5)
    assert {name: seqs(page, name) for name in CHANNELS} == {
        name: [response.json()["seq"]] for name, response in sent.items()
    }
    expect(page.locator("#brief")).to_contain_text("Ship refunds")


@pytest.mark.smoke
def test_a_deactivated_agent_has_a_live_page_with_its_history(team, visit):
    team.send("backend", "tester", "goal", "Cover refunds")
    page = visit(team, path="settings/members/tester/deactivate/")
    page.get_by_role("button", name="Deactivate").click()
    expect(page).not_to_have_url(re.compile("deactivate"))
    page = open_agent_page(visit, team, "tester")
    expect(page.get_by_text("Deactivated")).to_be_visible()
    expect(pane(page, "upstream")).to_contain_text("Cover refunds")


def test_a_violation_shows_where_it_was_tried(server, visit):
    team = server.new_team(mode="observe")
    page = open_agent_page(visit, team)
    team.send("frontend", "backend", "instruction")
    team.send("lead", "backend", "correction")
    expect(pane(page, "peer")).to_contain_text("Delivered without authority")
    expect(pane(page, "upstream")).to_contain_text("Refused, never delivered")
    expect(pane(page, "upstream")).to_contain_text("Only a human sends a correction.")
    assert seqs(page, "sideways") == []


def test_markup_stays_text(server, visit):
    markup = '"><img src=x onerror=alert(1)></div></article><article class="row by-human">'
    name = "검토.b-1"  # as odd as a name can be
    odd = {name: {"type": "agent", "supervisor": "owner", "about": markup}}
    team = server.new_team(members=MEMBERS | odd, about=markup)
    goal = team.send("owner", name, "goal", markup).json()["seq"]
    page = open_agent_page(visit, team, name)
    team.send(name, "owner", "blocker", markup, reply_to=goal, cites=goal)
    team.send(name, "owner", "goal", f"{markup} ![i](http://127.0.0.1:1/x.png)")
    expect(page.locator(".row")).to_have_count(3)
    expect(page.locator(".by-human")).to_have_count(1)
    expect(page.locator("h1")).to_have_text(name)
    expect(page.locator("#about")).to_have_text(markup)
    for path in (f"agents/{name}/", "", "needs/", "violations/"):
        page.goto(f"{server.url}/teams/{team.name}/{path}")
        expect(page.locator("#content")).to_contain_text(markup)
        expect(page.locator("main img")).to_have_count(0)


def test_an_agent_is_paused_only_once_it_meets_the_gate(team, visit):
    page = open_agent_page(visit, team)
    presence = page.locator("#presence")
    expect(presence).to_have_text("Never connected")
    page.get_by_role("button", name="Pause", exact=True).click()
    expect(presence).to_have_text("Pause requested")
    team.inbox("backend")
    page.reload()
    expect(presence).to_have_text("Pause requested")
    assert team.post("backend", "/gate", {"tool": "shell"}).json()["decision"] == "deny"
    expect(presence).to_have_text("Paused")
    page.get_by_role("button", name="Resume", exact=True).click()
    expect(presence).to_have_text("Working")


def test_history_scrolls_both_ways_in_a_bounded_window(team, visit):
    sent = flood(team, 400)
    page = open_agent_page(visit, team)
    assert seqs(page, "peer") == sent[-50:]
    eventually(lambda: scroll(page, "peer", -(10**7)) or seqs(page, "peer")[0] == sent[0], 60)
    assert seqs(page, "peer") == sent[:300]
    eventually(lambda: scroll(page, "peer", 0) or seqs(page, "peer")[-1] == sent[-1], 60)
    assert seqs(page, "peer") == sent[-300:]


def test_a_reader_who_scrolled_up_keeps_their_place_and_sees_a_count(team, visit):
    sent = flood(team, 50)
    page = open_agent_page(visit, team)
    scroll(page, "peer", -900)
    row = page.locator(f"#m{sent[30]}")
    place = row.bounding_box()["y"]
    unread = pane(page, "peer").locator("[data-unread]")
    flood(team, 3)
    expect(unread).to_have_text("3")
    last = flood(team, 500)[-1]
    expect(unread).to_have_text("503")
    assert abs(row.bounding_box()["y"] - place) < 2
    page.get_by_role("button", name="503 new").click()
    expect(page.locator(f"#m{last}")).to_be_in_viewport()
    expect(unread).to_be_hidden()


def test_a_filter_covers_history_and_has_its_own_address(team, visit):
    team.send("frontend", "backend", "info", "the needle")
    flood(team, 120)
    page = open_agent_page(visit, team)
    for key in "pe/":
        page.keyboard.press(key)
    page.keyboard.type("Needle")
    expect(page.locator(".row .body")).to_have_text(["the needle"])
    expect(page).to_have_url(re.compile(r"/backend/peer/\?q=Needle$"))
    page.reload()
    flood(team, 1)
    team.send("frontend", "backend", "info", "another needle")
    expect(page.locator(".row .body")).to_have_text(["the needle", "another needle"])
    expect(pane(page, "upstream")).to_be_hidden()


def test_a_long_body_folds_and_opens_whole(team, visit):
    page = open_agent_page(visit, team)
    team.send("frontend", "backend", "info", "line\n" * 50_000 + "the end")
    assert page.locator(".row").bounding_box()["height"] < 250
    page.get_by_text("Show all").click()
    expect(page.locator(".body")).to_contain_text("the end")


def test_a_dead_letter_can_be_retried(server, visit):
    team = server.new_team(limits={"redeliver_after": "1s", "delivery_attempts": 1})
    page = open_agent_page(visit, team)
    seq = team.send("frontend", "backend", "request").json()["seq"]
    eventually(lambda: not team.inbox("backend"))
    pane(page, "peer").get_by_role("button", name="Retry").click()
    expect(pane(page, "peer")).not_to_contain_text("Dead")
    assert [message["seq"] for message in team.inbox("backend")] == [seq]


def test_on_a_phone_the_panes_are_tabs(team, visit):
    page = open_agent_page(visit, team, viewport={"width": 390, "height": 800})
    team.send("frontend", "backend", "request")
    expect(page.locator("[data-tab=peer] .count")).to_have_text("1")
    expect(page.locator(".pane:visible")).to_have_attribute("data-channel", "sideways")
    page.locator("[data-tab=peer]").click()
    expect(page.locator(".pane:visible")).to_have_attribute("data-channel", "peer")
    expect(page.locator("[data-tab=peer] .count")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_unread_counts_outlast_a_reload(team, visit):
    flood(team, 30)
    page = open_agent_page(visit, team)
    scroll(page, "peer", -400)
    expect(pane(page, "peer").locator(".latest")).to_be_visible()
    flood(team, 3)
    count = pane(page, "peer").locator("[data-unread]")
    expect(count).to_have_text("3")
    page.reload()
    expect_connection(page, "live")
    expect(count).to_have_text("3")
    page.get_by_role("button", name="3 new").click()
    expect(count).to_be_hidden()
