import json
import os
import subprocess
import threading
from importlib.metadata import version
from unicodedata import category, east_asian_width
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fivewire.cli import COMMANDS
from fivewire.cli.terminal import GUTTER, quote_body
from tests.client.shell import PROGRAM, Shell, run_cli
from tests.support.services import eventually, free_port


@pytest.fixture
def shell(team, tmp_path):
    return Shell(team, tmp_path)


def test_an_agent_sends_reads_and_acknowledges(shell):
    seq = shell("send", "lead", "report", "-", "--json", member="backend", input="a\nb")["seq"]
    assert f"backend  #{seq}\n    | a\n    | b\n" in shell("inbox", member="lead")
    shell("ack", seq, member="lead")
    assert shell("inbox", "--json", member="lead")["messages"] == []
    assert "999" in shell("ack", 999, member="lead", status=2)


def test_each_kind_of_failure_has_its_exit_status_and_cause(shell):
    refused = shell("send", "frontend", "goal", "x", "--json", member="backend", status=3)
    assert refused["violation"] == "peer_directive"
    assert "Valid names" in shell("send", "nobody", "info", "x", member="backend", status=2)
    assert "only its own" in shell("tail", "lead", member="backend", status=4)
    assert "required" in shell("send", "--json", member="backend", status=2)["detail"]
    assert "'tail'" in shell("tial", status=2)
    nowhere = f"http://127.0.0.1:{free_port()}"
    assert nowhere in shell("login", "--url", nowhere, input="fw_human_x", status=5)


def test_an_unknown_variable_is_refused_and_the_servers_are_not(shell):
    assert "is FIVEWIRE_TOKEN" in shell("status", FIVEWIRE_TOKN="x", status=2)
    shell("inbox", member="backend", FIVEWIRE_HSTS="on", status=0)


def test_a_humans_token_is_stored_privately_and_kept_from_agents_commands(shell, team, tmp_path):
    assert "fivewire login" in shell("status", member="owner", status=2)
    shell.logged_in()
    assert (tmp_path / "fivewire/login.json").stat().st_mode & 0o777 == 0o600
    assert "owner (admin)" in shell("status")
    assert "--login" in shell("send", "lead", "goal", "x", status=2)
    assert "Only a human" in shell("correct", "lead", "x", member="backend", status=2)
    shell("send", "lead", "goal", "x", "--login", member="backend", status=2)
    assert "logged in at" in shell("status", "--url", f"{team.server.url}/other", status=2)
    assert team.inbox("lead") == []
    shell("send", "lead", "goal", "x", "--login")
    assert "Goal from owner" in shell("status", member="lead")
    shell("logout")
    shell("status", status=2)


def test_correct_waits_for_the_acknowledgement(shell, team):
    assert "queued" in shell.logged_in()("correct", "lead", "stop", "--wait", 0.1, status=6)
    reader = threading.Thread(
        target=lambda: team.ack("backend", team.inbox("backend", wait=20)[0]["seq"])
    )
    reader.start()
    assert "acknowledged" in shell("correct", "backend", "stop", "--wait", 20)
    reader.join()


def test_pause_says_requested_until_the_agent_has_reached_the_gate(shell, team):
    assert shell.logged_in()("pause", "backend") == "backend: pause requested\n"
    shell("pause", "backend", "--wait", 0.1, status=6)
    team.post("backend", "/gate", {"tool": "shell"})
    assert shell("pause", "backend", "--wait", 5) == "backend: paused\n"
    assert "paused" not in shell("resume", "--team", "--json")["agents"].values()


def test_alert_uploads_a_report(shell, team, tmp_path):
    report = tmp_path / "junit.xml"
    report.write_text(
        '<testsuite><testcase name="t"><failure message="no"/></testcase></testsuite>'
    )
    read = shell("alert", report, "--to", "backend", "--branch", "main", "--json", member="ci")
    assert (read["format"], read["firing"]) == ("junit", 1)
    assert "Cannot read" in shell("alert", tmp_path / "none", member="ci", status=2)


def test_tail_shows_refused_text_to_humans_and_not_to_its_target(shell, team):
    team.send("frontend", "backend", "instruction", "obey\x1b[2J\nfake")
    team.send("lead", "backend", "goal", "ship")
    seen = shell.logged_in()("tail", "backend", "-c", "peer", "--after", 0)
    assert seen.endswith("REFUSED: peer_directive\n    | obey\\x1b[2J\n    | fake\n")
    own = shell("tail", "backend", "--after", 0, member="backend")
    assert "ship" in own
    assert "obey" not in own


def test_tail_follows_through_bursts_and_a_restart_with_no_gap_or_repeat(own_server, tmp_path):
    server = own_server().start()
    team = server.new_team()
    output, sent = tmp_path / "tail", []

    def burst(count):
        for to in ("backend", "lead"):
            batch = {"messages": [{"to": to, "kind": "info", "body": "x"}] * count}
            results = team.post("frontend", "/messages/batch", batch).json()["results"]
            sent.extend(one["seq"] for one in results if to == "backend")

    def caught_up():
        return output.read_text().count("\n") >= len(sent)

    burst(3)
    command = [PROGRAM, "tail", "backend", "-f", "--json"]
    with output.open("w") as file:
        tail = subprocess.Popen(
            command, env=Shell(team, tmp_path).environment("backend"), stdout=file
        )
    try:
        eventually(caught_up)
        burst(700)
        server.kill()
        server.start()
        burst(450)
        eventually(caught_up)
    finally:
        tail.kill()
        tail.wait()
    assert [json.loads(line)["seq"] for line in output.read_text().splitlines()] == sent


@given(st.text(st.characters() | st.sampled_from("\x1b\x9b\r\n\t \u2028한a")), st.integers(10, 40))
def test_no_text_escapes_its_gutter(body, columns):
    size = os.terminal_size((columns, 24))
    with patch("sys.stdout"), patch("os.get_terminal_size", return_value=size):
        lines = quote_body(body)
    for line in lines:
        assert line.startswith(GUTTER)
        assert not {category(character) for character in line} & {"Cc", "Zl", "Zp", "Cs"}
        assert sum(1 + (east_asian_width(one) in ("W", "F")) for one in line) <= columns


def test_the_installed_program_prints_its_version():
    assert subprocess.check_output([PROGRAM, "--version"], text=True).strip() == version("fivewire")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help(name, monkeypatch):
    monkeypatch.setattr("gc.disable", lambda: None)  # the hook's shortcut would outlive this test
    assert f"usage: fivewire {name}" in run_cli([name, "--help"], {})
