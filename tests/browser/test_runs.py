import re
import threading
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support.models import Answer, StandIn, calls, ends, in_order, quota_error, says

ATTACK = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def hosting(new_server):
    with ExitStack() as stack:
        model = stack.enter_context(StandIn())
        yield new_server(stack, **model.environment).start(), model


@pytest.fixture
def team(hosting):
    return hosting[0].new_team()


@pytest.fixture
def model(hosting):
    hosting[1].script = in_order()
    return hosting[1]


def start(team, **options):
    new = {"goal": "Plan the launch", "pattern": "roundtable", "agents": 2} | options
    return team.post("owner", "/runs", new).raise_for_status().json()["id"]


def test_an_operator_starts_a_run_and_watches_it_to_its_notes(team, model, visit):
    watching = threading.Event()
    note = calls("save_note", text=f"Friday {ATTACK}")
    replies = in_order(
        Answer(finish="SAFETY"), says(f"Friday? {ATTACK}") + note + ends(working_on="The date")
    )
    model.script = lambda asked: watching.wait(30) and replies(asked)
    page = visit(team, "operator", "runs/")
    page.get_by_role("link", name="Start a run").click()
    page.get_by_label("Goal", exact=True).fill("Plan the launch")
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("#calling")).to_contain_text("is thinking")
    watching.set()

    expect(page.locator("#run-status")).to_have_text("Ended")
    expect(page.locator(".talk .body")).to_have_text(["Plan the launch", f"Friday? {ATTACK}"])
    expect(page.locator("#progress")).to_contain_text("25% 1 failed")
    expect(page.locator("#seats")).to_contain_text("Working on The date")
    expect(page.locator("#used")).to_contain_text("gemini-4-hydrogen-001")
    expect(page.locator("#notes .verbatim")).to_have_text(f"Friday {ATTACK}")
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert "- Friday \\<img" in download.value.path().read_text()

    page.get_by_role("link", name="Model calls").click()
    expect(page.locator("#call1")).to_contain_text("Failed: blocked")
    page.get_by_role("link", name="Call 3").click()
    assert page.locator("#given pre").last.text_content() == model.asked[-2].news


def test_a_halted_run_is_resumed_rerun_and_compared(team, model, visit):
    model.script = in_order(quota_error("PerDay"))
    first = start(team)
    page = visit(team, "operator", f"runs/{first}/")
    expect(page.locator("#run-reason")).to_contain_text("quota is used up")
    page.get_by_role("button", name="Resume", exact=True).click()
    page.get_by_role("button", name="Rerun").click()
    expect(page.locator("h1")).to_contain_text(f"Run {first + 1}")
    third = start(team, roles=["Critic", "Writer"], seed=1)
    page.goto(f"{team.server.url}/teams/{team.name}/runs/")
    for run in (first, third):
        page.get_by_label(f"Compare run {run}").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".differs th")).to_have_text([re.compile("Roles"), re.compile("Seed")])


def test_a_run_is_paused_and_stopped_and_a_viewer_only_watches(team, model, visit):
    release = threading.Event()
    model.script = lambda asked: release.wait(60) and says("Too late")
    run = start(team)
    viewer, page = visit(team, "viewer", f"runs/{run}/"), visit(team, "operator", f"runs/{run}/")
    expect(viewer.locator("#run-controls")).to_have_count(0)
    page.locator("#pause-run").click()
    expect(viewer.locator("#run-status")).to_have_text("Paused")
    release.set()
    page.once("dialog", lambda dialog: dialog.accept())
    page.locator("#stop-run").click()
    expect(viewer.locator("#run-status")).to_have_text("Stopped")
    expect(viewer.locator(".talk")).not_to_contain_text("Too late")
    assert viewer.request.get(f"{team.server.url}/teams/{team.name}/runs/new/").status == 403


def test_the_path_of_a_handoff_is_drawn(team, model, visit):
    def to(name):
        return calls("hand_off", to=name, state="Yours")

    model.script = in_order(to("frontend"), to("backend"))
    run = start(team, pattern="handoff", agents=["backend", "frontend"])
    page = visit(team, "viewer", f"runs/{run}/")
    expect(page.locator("#path svg title")).to_have_text(["backend", "frontend", "backend"])


def test_the_form_says_beforehand_that_there_is_no_key(own_server, visit, expected_errors):
    expected_errors.append("422")
    page = visit(own_server(GEMINI_API_KEY="").start().new_team(), "owner", "runs/new/")
    expect(page.locator("#no-key")).to_contain_text("GEMINI_API_KEY")
    page.get_by_label("Goal", exact=True).fill("Plan the launch")
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("[data-field=model] .errorlist")).to_contain_text("no API key")
    expect(page.get_by_label("Goal", exact=True)).to_have_value("Plan the launch")
