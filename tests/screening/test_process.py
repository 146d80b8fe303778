"""The screener as a real child of a real server."""

import os
import signal
import subprocess

import pytest

from tests.screening.stand_in import answering
from tests.screening.texts import HARMLESS, ORDER
from tests.support.screening import screening_status
from tests.support.services import eventually


def look(server):
    return server.run(screening_status)


def processes():
    listed = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,nice=,stat="], text=True)
    rows = (line.split() for line in listed.splitlines())
    return {int(pid): (int(parent), nice) for pid, parent, nice, state in rows if "Z" not in state}


def children(server):
    return {
        pid: nice for pid, (parent, nice) in processes().items() if parent == server.process.pid
    }


@pytest.mark.serial
def test_it_screens_at_low_priority_is_restarted_and_ends_with_the_server(
    own_server, encoder_folder
):
    server = own_server(FIVEWIRE_SCREENING="on").start()
    team = server.new_team()
    team.send("backend", "frontend", "info", HARMLESS)
    flagged = [team.send("backend", "frontend", "info", ORDER).json()["seq"]]
    eventually(lambda: look(server) == ["running", "", flagged], timeout=80)
    [(first, nice)] = children(server).items()
    assert nice == "19"

    os.kill(first, signal.SIGKILL)
    flagged.append(team.send("frontend", "backend", "request", ORDER).json()["seq"])
    eventually(lambda: look(server) == ["running", "", flagged], timeout=80)
    [second] = children(server)

    server.kill()
    eventually(lambda: second not in processes(), timeout=30)
    assert look(server)[:2] == ["off", "No screening process is running."]


@pytest.mark.serial
def test_a_server_that_cannot_fetch_the_encoder_runs_and_says_so(own_server, tmp_path):
    with answering(403, {}) as (hub, _):
        environment = {"HF_ENDPOINT": hub, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
        server = own_server(FIVEWIRE_SCREENING="on", **environment).start()
        eventually(lambda: "could not be fetched" in look(server)[1], timeout=60)
    assert server.new_team().send("backend", "frontend", "info", ORDER).status_code == 201
    assert look(server)[0] == "off"
    assert "FIVEWIRE_ENCODER" in server.log.read_text()


def test_the_setting_turns_it_off(server):
    assert look(server)[:2] == ["off", "FIVEWIRE_SCREENING is set to off."]
    assert "FIVEWIRE_SCREENING" in server.manage("screener", check=False).stderr
