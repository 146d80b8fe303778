"""Runs on a real server: the API, the command, and processes that die."""

import json
import os
import subprocess
import sys
import threading
from contextlib import ExitStack

import pytest

from tests.support.models import KEY, Answer, StandIn, calls, ends, gemini_error, in_order, says
from tests.support.server import ROOT
from tests.support.services import eventually, run_redis

ROUNDTABLE = {"goal": "Plan the launch", "pattern": "roundtable", "agents": 2}


@pytest.fixture(scope="module")
def hosting(new_server):
    with ExitStack() as stack:
        model = stack.enter_context(StandIn())
        yield new_server(stack, **model.environment).start().new_team(), model


def finished(team, run_id, timeout=60):
    def look():
        run = team.get("owner", f"/runs/{run_id}").json()
        return run["status"] != "running" and run

    return eventually(look, timeout)


def start(team, **options):
    return team.post("owner", "/runs", ROUNDTABLE | options).raise_for_status().json()["id"]


def fivewire(team, *arguments):
    command = [sys.executable, "-c", "import sys, fivewire.cli; sys.exit(fivewire.cli.main())"]
    command += ["run", "--url", team.server.url, "--token-file", "-", *arguments]
    return subprocess.run(command, input=team.tokens["operator"], capture_output=True, text=True)


def test_the_api_starts_a_run_and_shows_all_of_it(hosting):
    team, model = hosting
    model.script = in_order(says("Friday") + calls("save_note", text="Launch on Friday") + ends())
    run = finished(team, start(team))
    assert (run["status"], run["turns"], run["failed_turns"]) == ("ended", 2, 0)
    assert [(m["kind"], m["body"]) for m in run["messages"]] == [("info", "Friday")]
    assert run["notes"][0]["text"] == "Launch on Friday"
    assert run["agents"][0]["served_by"] == ["gemini-4-hydrogen-001"]
    path = f"/runs/{run['id']}"
    assert team.get("viewer", "/runs").json()["runs"][0]["goal"] == "Plan the launch"
    assert [t["tokens"]["input"] for t in team.get("viewer", f"{path}/turns").json()["turns"]] == [
        100
    ] * 2
    assert team.get("viewer", f"{path}/turns/2").json()["prompt"]["text"] == model.asked[-1].news
    assert "- Launch on Friday" in team.get("viewer", f"{path}/notes.md").text
    assert team.post("operator", f"{path}/pause").status_code == 409
    again = team.post("operator", f"{path}/rerun").json()["id"]
    assert finished(team, again)["settings"]["seed"] == run["settings"]["seed"]


def test_runs_are_for_the_teams_own_humans(hosting):
    team, _ = hosting
    path = f"/runs/{finished(team, start(team))['id']}"
    for member in ("viewer", "lead", "ci"):
        assert team.post(member, "/runs", ROUNDTABLE).status_code == 403
        assert team.post(member, f"{path}/stop").status_code == 403
    assert team.get("lead", path).status_code == 403
    assert team.server.new_team().get("owner", path).status_code == 404
    assert team.get("owner", f"/runs/{2**70}").status_code == 422
    assert team.post("owner", "/runs", ROUNDTABLE | {"agents": "two"}).status_code == 422


def test_the_command_streams_the_messages_and_ends_with_id_status_and_notes(hosting):
    team, model = hosting
    model.script = in_order(
        says("Fri\x1b[2Jday") + calls("save_note", text="Launch on Friday") + ends()
    )
    done = fivewire(team, "Plan the launch", "--agents", "3")
    assert (done.returncode, done.stdout.count("Fri\\x1b[2Jday")) == (0, 1), done.stderr
    assert ": ended\n" in done.stdout
    assert done.stdout.endswith("| Launch on Friday\n")


def test_the_command_fails_when_the_run_does_not_end(hosting):
    team, model = hosting
    model.script = lambda asked: Answer("On and on")
    done = fivewire(team, "Plan the launch", "--max-turns", "2", "--json")
    *messages, outcome = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, len(messages), outcome["status"]) == (1, 2, "turn_limit")


def test_a_refused_key_is_stored_and_logged_nowhere(hosting):
    team, model = hosting
    model.script = lambda asked: gemini_error(403, f"Key {KEY} is suspended")
    assert "[key] is suspended" in finished(team, start(team))["reason"]
    files = [team.server.log, *team.server.home.glob("fivewire.sqlite3*")]
    assert not any(KEY.encode() in file.read_bytes() for file in files)


def hanging_on_third_call(model, reached, release):
    def script(asked):
        number = model.asked.index(asked)
        if number == 2:
            reached.set()
            release.wait(60)
        return says(f"Call {number}") + (ends() if number >= 2 else Answer())

    return script


@pytest.mark.parametrize("victim", ["server", "worker"])
@pytest.mark.slow
def test_a_run_outlives_a_killed_process_with_no_repeated_message(own_server, victim):
    reached, release = threading.Event(), threading.Event()
    with ExitStack() as stack:
        model = stack.enter_context(StandIn())
        stack.callback(release.set)
        model.script = hanging_on_third_call(model, reached, release)
        redis = {"REDIS_URL": stack.enter_context(run_redis()) if victim == "worker" else ""}
        server = own_server(**model.environment, **redis).with_movable_clock().start()
        team = server.new_team()
        if victim == "worker":
            command = [sys.executable, "-m", "celery", "-A", "console", "worker", "-l", "info"]
            pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
            worker = stack.enter_context(
                subprocess.Popen(command, cwd=ROOT, env=server.environment, **pipes)
            )
            stack.callback(worker.kill)
            assert any("ready" in line for line in worker.stderr)
        run_id = start(team)
        assert reached.wait(60)
        if victim == "worker":
            worker.kill()
            worker.wait()
        else:
            server.kill()
        server.advance_clock(10)  # to the end of the turn's lease
        if victim == "server":
            server.start()
        run = finished(team, run_id)
        assert run["status"] == "ended"
        assert [m["body"] for m in run["messages"][::-1]] == [f"Call {n}" for n in (0, 1, 3, 4)]
        assert team.get("owner", f"/runs/{run_id}/turns/3").json()["cause"] == "interrupted"
        assert model.asked[3].body == model.asked[2].body  # with its thought signature


@pytest.mark.slow
def test_a_call_that_outlasts_its_lease_is_not_made_twice(hosting):
    team, model = hosting
    model.asked.clear()
    model.script = lambda asked: threading.Event().wait(12) or ends()
    assert finished(team, start(team, pattern="handoff"))["status"] == "ended"
    assert len(model.asked) == 1


def test_the_server_says_when_another_package_has_taken_the_name_agents(tmp_path):
    (tmp_path / "agents").mkdir()
    (tmp_path / "agents" / "__init__.py").touch()
    command = [sys.executable, "-c", "from console.cli import main; main()", "check"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert "OpenAI Agents SDK" in done.stderr


@pytest.mark.skipif(not os.environ.get("GEMINI_API_KEY"), reason="needs GEMINI_API_KEY")
def test_two_real_gemini_agents_agree_and_save_a_note(own_server):
    team = own_server().start().new_team()
    goal = "Agree on one name for a bakery, save it as a note, and end."
    run = finished(team, start(team, goal=goal, model="gemini-3.5-flash-lite", max_turns=12), 170)
    assert (run["status"], run["failed_turns"]) == ("ended", 0), run["reason"]
    assert run["notes"]
