"""The real CLIs, connected by the real command. `make clis` runs this; plain pytest does not."""

import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from tests.clis.drivers import DRIVERS, Codex, Gemini
from tests.clis.model import OUTPUT_TOKENS, Call, Model, Reply
from tests.support.services import eventually

CORRECTION = "Use the existing retry helper."


@pytest.fixture(params=DRIVERS)
def cli(request, team, tmp_path):
    home, project = tmp_path / "home", tmp_path / "the project"
    home.mkdir()
    project.mkdir()
    with Model() as model:
        driver = DRIVERS[request.param](home, project, model)
        for name, text in driver.saved_on_windows.items():
            (project / name).parent.mkdir(exist_ok=True)
            (project / name).write_text(f"\ufeff{text}\n", newline="\r\n")
        connect = [Path(sys.executable).with_name("fivewire"), "connect", request.param]
        given = {"FIVEWIRE_URL": team.server.url, "FIVEWIRE_TOKEN": team.tokens["backend"]}
        subprocess.run(["git", "init", "-q"], cwd=project, env=driver.environment, check=True)
        subprocess.run(connect, cwd=project, env=driver.environment | given, check=True)
        yield driver
        (tmp_path / "requests.jsonl").write_text("\n".join(model.requests))


def correct(team, body=CORRECTION, **fields):
    return team.send("owner", "backend", "correction", body, **fields).json()["seq"]


def after(action, *calls):
    """A step during which something happens: the model is still thinking."""

    def step():
        action()
        return list(calls)

    return step


def state(team):
    members = team.get("owner", "/members").json()["members"]
    return next(member["state"] for member in members if member["name"] == "backend")


def tokens_used(team):
    return team.get("owner", "/usage").json()["team"]["tokens"]


def test_a_correction_typed_while_a_tool_runs_is_in_the_very_next_request(cli, team):
    def interrupt():
        eventually((cli.project / "began").exists, timeout=120)
        correct(team)
        (cli.project / "sent").touch()

    team.send("lead", "backend", "goal", "Ship the refund endpoint.")
    threading.Thread(target=interrupt, daemon=True).start()
    first, second = cli.run([cli.shell("touch began; until [ -e sent ]; do sleep 0.1; done")])
    assert "as the agent backend" in first
    assert "Ship the refund endpoint." in first
    assert (first.count(CORRECTION), second.count(CORRECTION)) == (0, 1)
    assert state(team) == "idle"
    assert team.inbox("backend") == []


def test_parallel_calls_bring_a_correction_once_and_peers_wait_for_the_turn_to_end(cli, team):
    def write():
        correct(team)
        team.send("frontend", "backend", "info", "The form is ready.")

    _, second, third = cli.run(after(write, *(cli.shell(f"ls -{flag}") for flag in "alt")))
    assert second.count(CORRECTION) == 1
    assert "The form is ready." not in second
    assert "The form is ready." in third


def test_a_correction_comes_with_a_tool_that_fails(cli, team):
    _, second = cli.run(after(lambda: correct(team), cli.shell("ls missing")))
    assert second.count(CORRECTION) == 1


def test_a_paused_agents_tool_does_not_run_and_it_can_stop(cli, team):
    def pause():
        team.post("owner", "/members/backend/pause")
        correct(team)

    requests = cli.run([cli.shell("touch before")], after(pause, cli.shell("touch after")))
    assert (cli.project / "before").exists()
    assert not (cli.project / "after").exists()
    assert len(requests) == 3
    assert "paused by owner" in requests[2]
    assert CORRECTION in requests[2]
    assert state(team) == "paused"


@pytest.mark.parametrize("cli", ["codex"], indirect=True)
def test_a_paused_codex_has_no_open_shell_to_type_into(cli, team):
    def type_in():
        sessions = re.findall(r"session ID (\d+)", cli.model.requests[-1])
        assert sessions
        typed = {"chars": "touch typed\n", "yield_time_ms": 1000}
        return [Call("write_stdin", typed | {"session_id": int(one)}) for one in sessions]

    shell = {"cmd": "sh; sleep 20", "login": False, "yield_time_ms": 500}
    requests = cli.run(
        [Call("exec_command", shell | {"tty": tty}) for tty in (True, False)],
        after(lambda: team.post("owner", "/members/backend/pause"), cli.shell("true")),
        type_in,
    )
    assert (len(requests), state(team)) == (4, "paused")
    assert not (cli.project / "typed").exists()


@pytest.mark.parametrize("name", DRIVERS)
def test_a_hook_wired_by_hand_needs_only_the_two_variables(name, team, tmp_path):
    file, before, later = {
        "claude": (".claude/settings.json", "PreToolUse", "PostToolUse"),
        "codex": (".codex/hooks.json", "PreToolUse", "PostToolUse"),
        "gemini": (".gemini/settings.json", "BeforeTool", "AfterTool"),
    }[name]
    home, project = tmp_path / "home", tmp_path / "project"
    home.mkdir()
    (project / file).parent.mkdir(parents=True)
    command = f"{Path(sys.executable).with_name('fivewire')} hook {name}"
    group = [{"hooks": [{"type": "command", "command": command}]}]
    (project / file).write_text(json.dumps({"hooks": {before: group, later: group}}))
    with Model() as model:
        cli = DRIVERS[name](home, project, model)
        subprocess.run(["git", "init", "-q"], cwd=project, env=cli.environment, check=True)
        cli.environment["FIVEWIRE_URL"] = team.server.url
        cli.environment["FIVEWIRE_TOKEN"] = team.tokens["backend"]
        requests = cli.run(
            after(lambda: correct(team), cli.shell("touch before")),
            after(lambda: team.post("owner", "/members/backend/pause"), cli.shell("touch after")),
        )
    assert CORRECTION in requests[1]
    assert [path.name for path in project.glob("[a-z]*")] == ["before"]


def test_a_paused_agent_answers_a_human_through_mcp(cli, team):
    team.post("owner", "/members/backend/pause")
    seq = team.send("owner", "backend", "question", "Where are you?").json()["seq"]
    answer = {"to": "owner", "kind": "answer", "body": "At the tests.", "reply_to": seq}
    cli.run([cli.shell("true")], [cli.fivewire("send_message", answer)])
    assert [message["body"] for message in team.inbox("owner")] == ["At the tests."]


def test_a_message_too_long_for_one_hook_arrives_whole(cli, team):
    """More parts than Claude Code lets a stop be refused in a row."""
    words = [f"語{number:05}" for number in range(9000)]
    speak = after(lambda: correct(team, " ".join(words)))
    requests = cli.run(speak, *[[]] * 7, [cli.shell("true")])
    parts = dict(re.findall(r'number=\\"(\d+)\S+ of=\S+?[>⟧](.*?)[<⟦]/part', requests[-1]))
    assert re.findall(r"語\d+", "".join(parts.values())) == words
    assert team.inbox("backend") == []


def test_an_edit_on_anothers_lease_does_not_happen(cli, team):
    team.post("frontend", "/leases", {"paths": ["form.js"]}).raise_for_status()
    requests = cli.run([cli.create("form.js")], [cli.create("api.py")])
    assert [path.name for path in cli.project.glob("[a-z]*.*")] == ["api.py"]
    assert "Fivewire denied this call" in requests[1]


def test_a_subagent_is_gated_and_leaves_its_parents_messages_alone(cli, team):
    steps = [
        after(lambda: correct(team), cli.shell("touch first")),
        after(lambda: team.post("owner", "/members/backend/pause"), cli.shell("touch second")),
        [Call("complete_task", {"result": {"response": "Done."}})] * isinstance(cli, Gemini),
    ]
    finished = threading.Event()

    def step():
        if "Help out." in cli.model.requests[-1] and "Work." not in cli.model.requests[-1]:
            calls = steps.pop(0)
            if not steps:
                finished.set()
            return calls() if callable(calls) else calls
        if isinstance(cli, Codex):  # whose parent goes on beside its subagent
            finished.wait(60)
        return []

    requests = cli.run([cli.delegate("Help out.")], *[step] * 6)
    assert [path.name for path in cli.project.glob("[a-z]*")] == ["first"]
    readers = [request for request in requests if CORRECTION in request]
    assert readers
    assert all("Work." in request for request in readers)


def test_the_goal_and_standing_corrections_outlive_compaction(cli, team):
    goal = team.send("lead", "backend", "goal", "Ship the refund endpoint.").json()["seq"]
    team.ack("backend", goal, correct(team, standing=True))
    last = cli.run(
        [cli.shell("seq 3000")],
        after(lambda: correct(team, "Go on.")),  # Gemini CLI compacts only up to a user's turn
        Reply([cli.shell("seq 2")], 990_000),
        [cli.shell("seq 3")],
    )[-1]
    assert "Work so far." in last
    assert CORRECTION in last
    assert "Ship the refund endpoint." in last
    assert 990_000 < tokens_used(team) < 991_000


def test_a_hook_that_cannot_start_denies(cli):
    for file in cli.project.glob(".*/*.json"):
        file.write_text(file.read_text().replace("fivewire hook", "gone hook"))
    requests = cli.run([cli.shell("touch ran")])
    assert not (cli.project / "ran").exists()
    assert "The Fivewire hook failed" in requests[1]


def test_usage_is_reported(cli, team):
    cli.run(Reply([cli.shell("true")], 1000), Reply([], 2000))
    assert tokens_used(team) == 3000 + 2 * OUTPUT_TOKENS
