import asyncio
import re
import time
from contextlib import ExitStack

import httpx
import pytest

from channels_core import rules
from channels_core.teams.graph import Graph
from channels_core.teams.team_file import read_team
from channels_core.vocabulary import Kind
from console.demo import playback
from console.demo.script import read_stories
from tests.support.server import ROOT, Team
from tests.support.services import eventually

TEAM_FILE = (ROOT / "console/demo/team.yaml").read_text()
SCRIPTS = ["lead", "backend", "frontend", "docs", "tester"]


def visit(server):
    token = server.manage("token", "demo", "visitor").stdout.strip()
    return Team(server, "demo", {"visitor": token})


def history(demo, name, **query):
    page = demo.get("visitor", f"/members/{name}/messages", refused=True, limit=1000, **query)
    return page.raise_for_status().json()["messages"]


def states(demo):
    return {one["name"]: one["state"] for one in demo.get("visitor", "/members").json()["members"]}


def firing(demo):
    return demo.get("visitor", "/alerts", status="firing").json()["alerts"]


def listed(demo, what):
    return demo.get("visitor", f"/{what}").json()[what]


def answer_to(demo, seq, name):
    return eventually(lambda: [one for one in history(demo, name) if one["reply_to"] == seq])[0]


@pytest.fixture(scope="module")
def demo(new_server):
    with ExitStack() as stack:
        yield visit(new_server(stack).start("--demo"))


def test_it_fills_four_channels_and_sends_nothing_sideways_unasked(demo):
    busy = {"upstream", "downstream", "peer", "alert"}
    eventually(lambda: {one["channel"] for one in history(demo, "backend")} >= busy, timeout=60)
    for name in states(demo):
        for message in history(demo, name, channel="sideways"):
            assert message["sender"] == "visitor" or message["reply_to"]


def test_its_link_lands_on_the_busiest_agents_page(demo):
    [link] = re.findall(r"http://\S+\?next=\S+", demo.server.log.read_text())
    assert httpx.get(link, trust_env=False).headers["Location"] == "/teams/demo/agents/backend/"


def test_an_agent_is_refused_and_recovers(demo):
    def tried_then_sent():
        sent = [one for one in history(demo, "backend") if one["sender"] == "frontend"]
        return [(one["kind"], one["status"]) for one in sent[::-1] if one["channel"] == "peer"][1:3]

    eventually(lambda: tried_then_sent() == [("instruction", "refused"), ("request", "accepted")])


def test_it_holds_leases_reports_usage_and_acts_on_an_approval(demo):
    [approval] = eventually(lambda: demo.get("visitor", "/approvals").json()["approvals"])
    assert demo.get("visitor", "/leases").json()["leases"]
    assert demo.get("visitor", "/usage").json()["team"]["tokens"]

    def deployed():
        return any("preview site" in one["body"] for one in history(demo, "frontend"))

    assert not deployed()
    demo.post("visitor", f"/approvals/{approval['id']}/approve").raise_for_status()
    eventually(deployed)


@pytest.mark.slow
def test_a_failing_test_is_notified_at_once_and_lint_as_a_digest(demo):
    def notified():
        notifications = demo.get("visitor", "/notifications").json()["notifications"]
        return {(one["delivery"], one["count"]) for one in notifications}

    eventually(lambda: notified() >= {("immediate", 1), ("digest", 56)}, timeout=30)


def test_a_correction_is_answered_honestly_and_shows_in_later_messages(demo):
    seq = demo.send("visitor", "backend", "correction", "Use the ledger.").json()["seq"]
    assert "I am a script" in answer_to(demo, seq, "backend")["body"]
    assert demo.get("visitor", f"/messages/{seq}").json()["receipt"]["state"] == "answered"
    note = "> Following visitor's correction: “Use the ledger.”"
    eventually(lambda: any(note in one["body"] for one in history(demo, "backend")), timeout=30)


def test_a_goal_is_passed_down_citing_the_visitor(demo):
    seq = demo.send("visitor", "lead", "goal", "Add gift cards.").json()["seq"]
    eventually(lambda: any(one["cites"] == seq for one in history(demo, "frontend")))


def test_paused_agents_meet_the_gate_and_still_answer(demo):
    demo.post("visitor", "/team/pause")
    try:
        eventually(lambda: {states(demo)[name] for name in SCRIPTS} == {"paused"})
        seq = demo.send("visitor", "tester", "question", "Still there?").json()["seq"]
        assert "I am paused" in answer_to(demo, seq, "tester")["body"]
    finally:
        demo.post("visitor", "/team/resume")


@pytest.mark.slow
def test_the_stories_play_round_and_round_leaving_nothing_behind(
    own_server, monkeypatch, caplog, tmp_path
):
    data = read_team(TEAM_FILE).as_data()
    demo = own_server().start().new_team(data.pop("team"), **data)
    scripted = {name: token for name, token in demo.tokens.items() if "_human_" not in token}
    monkeypatch.setattr(playback, "_INTERVAL", 0.02)
    monkeypatch.setattr(playback, "_OPENING_STEPS", 0)
    caplog.set_level("INFO", "console.demo")

    def endings():
        return sum("stories now start again" in one["body"] for one in history(demo, "docs"))

    async def play():
        playing = asyncio.create_task(
            playback.Playback(demo.server.url, scripted, tmp_path / "moves").run()
        )
        await asyncio.to_thread(eventually, lambda: time.sleep(0.3) or endings() == 2, 90)
        playing.cancel()

    asyncio.run(play())
    assert [record.message for record in caplog.records if "demo" in record.name] == []
    assert demo.get("visitor", "/loops").json()["loops"] == []
    assert len(demo.get("visitor", "/work").json()["work"]) <= 2
    assert "handoff" in {one["kind"] for one in history(demo, "docs")}
    assert history(demo, "visitor", channel="sideways") == []
    assert [one["kind"] for one in history(demo, "visitor")].count("question") == 1
    eventually(lambda: not any(one["type"] == "lease.conflict" for one in firing(demo)))


def test_a_restart_keeps_the_visitors_edits_and_one_live_token_each(own_server, tmp_path):
    server = own_server().start("--demo")
    edited = re.sub(r"  tester: .*\n  ci: .*", "  mine: {type: agent}", TEAM_FILE)
    (tmp_path / "team.yaml").write_text(edited)
    server.manage("team", "apply", tmp_path / "team.yaml")
    server.kill()
    demo = visit(server.start("--demo"))
    seq = demo.send("visitor", "backend", "question", "Back?").json()["seq"]
    answer_to(demo, seq, "backend")
    assert states(demo).keys() & {"docs", "mine", "tester", "ci"} == {"docs", "mine"}
    live = (
        "from channels_core.models import Token;"
        "print(*Token.objects.filter(revoked_at=None).values_list('member__name', flat=True))"
    )
    holders = server.manage("shell", "--no-imports", "-c", live).stdout.split()
    assert sorted(set(holders) - {"visitor"}) == ["backend", "docs", "frontend", "lead"]
    assert len(holders) - holders.count("visitor") == 4
    assert "Traceback" not in server.log.read_text()


@pytest.mark.slow
def test_its_run_study_and_pilot_finish_and_a_restart_repeats_nothing(own_server):
    server = own_server(REDIS_URL="").start("--demo")
    demo = visit(server)

    def samples():
        found = [*listed(demo, "runs"), *listed(demo, "studies"), *listed(demo, "pilots")]
        return [one.get("status") or one["state"] for one in found]

    def goals():
        return [one["body"] for one in history(demo, "backend") if one["kind"] == "goal"]

    eventually(lambda: time.sleep(0.5) or samples() == ["ended"] * 3, timeout=120)
    run = demo.get("visitor", f"/runs/{listed(demo, 'runs')[0]['id']}").json()
    assert (run["turns"], run["failed_turns"], len(run["notes"])) == (8, 0, 2)
    report = demo.get("visitor", f"/pilots/{listed(demo, 'pilots')[0]['id']}/report")
    assert "scripted-sample" in report.text
    assert not any(one["sender"] == "visitor" for one in history(demo, "visitor"))

    server.kill()
    server.start("--demo")
    before = len(history(demo, "backend"))
    eventually(lambda: time.sleep(0.5) or len(history(demo, "backend")) > before + 3, timeout=60)
    assert samples() == ["ended"] * 3
    assert len(goals()) == len(set(goals()))
    [approval] = listed(demo, "approvals")
    demo.post("visitor", f"/approvals/{approval['id']}/approve").raise_for_status()
    eventually(lambda: any("preview site" in one["body"] for one in history(demo, "frontend")))


def test_it_does_not_take_over_a_users_own_team_named_demo(own_server):
    server = own_server()
    server.new_team("demo")
    refused = server.manage("serve", "--demo", "--port", 0, check=False)
    assert refused.returncode == 1
    assert "Your own team" in refused.stderr


def test_the_stories_keep_the_rules_except_where_they_mean_not_to():
    graph = Graph(read_team(TEAM_FILE))

    def ruling(sender, step):
        return rules.decide(graph, rules.Attempt(sender, step.to, Kind(step.kind)))

    asked = set()
    for step in (step for story in read_stories() for step in story.steps):
        assert graph.types[step.by] != "human"
        if step.tries:
            assert ruling(step.by, step.tries).violation
        if step.say and step.to in graph.types:
            assert ruling(step.by, step).route in ("supervise", "report", "peer")
            assert ruling(step.by, step).violation is None
        if step.kind in ("question", "request"):
            asked.add((step.by, step.to))
        elif step.kind == "answer":
            asked.remove((step.to, step.by))


def test_a_demo_left_alone_for_a_year_plays_few_steps():
    elapsed = steps = 0
    while elapsed < 365 * 86_400:
        elapsed += playback.step_interval(elapsed)
        steps += 1
    assert steps < 1500
