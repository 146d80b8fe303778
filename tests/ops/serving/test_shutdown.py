import itertools
import json
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import httpx
import psycopg
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.console.sockets.test_watch_socket import watching
from tests.support.processes import METRICS, probe, scrape, worker
from tests.support.services import eventually, run_redis

_STORED = """
from channels_core.models import LogRow
print(*LogRow.objects.filter(kind="info", status="accepted").values_list("body", flat=True))
"""
# A job that never ends, in a process that is otherwise the real one.
_ENDLESS = """
import sys, time
from channels_core.jobs import queue as rows
from channels_core.registry import registry
def endless():
    print("endless began", flush=True)
    time.sleep(3600)
registry().jobs["endless"] = rows.JobHandler(endless, lease=3_600_000, pool=rows.LONG)
"""
_LEASE = "from channels_core.models import Job; print(Job.objects.get(name='endless').leased_until)"


def shell(server, code):
    return server.manage("shell", "--no-imports", "-c", code).stdout


def post_until_refused(team, sender, told):
    with suppress(httpx.TransportError):
        for number in itertools.count():
            answer = team.send("lead", "backend", "info", f"{sender}-{number}")
            assert answer.status_code == 201, answer.text
            told.append(f"{sender}-{number}")


def pipeline_until_closed(team, told):
    """Keeps twenty frames unanswered. Returns the close code."""
    url = f"ws://127.0.0.1:{team.server.port}/ws/v1/agent?window=0"
    headers = {"Authorization": f"Bearer {team.tokens['lead']}"}
    bodies = (f"socket-{number}" for number in itertools.count())
    with connect(url, additional_headers=headers, proxy=None, max_queue=None) as socket:

        def send():
            body = next(bodies)
            frame = {"type": "send", "id": body, "to": "backend", "kind": "info", "body": body}
            with suppress(ConnectionClosed):
                socket.send(json.dumps(frame))

        for _ in range(20):
            send()
        with suppress(ConnectionClosed):
            for frame in map(json.loads, socket):
                if frame["type"] == "result":
                    assert frame["status"] == "accepted", frame
                    told.append(frame["id"])
                    send()
        return socket.close_code


def watch_until_closed(team):
    with watching(team) as socket:
        with suppress(ConnectionClosed):
            list(socket)
        return socket.close_code


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_under_load_what_is_stored_is_exactly_what_was_answered(own_server, number):
    server = own_server(**METRICS).start()
    team, told = server.new_team(), []
    team.post("operator", "/members/frontend/pause").raise_for_status()
    team.ack("frontend", *(message["seq"] for message in team.inbox("frontend")), 1)
    with ThreadPoolExecutor(20) as pool:
        polls = [
            pool.submit(team.get, "frontend", "/inbox", wait=55),
            pool.submit(team.post, "frontend", "/gate", {"tool": "Bash", "wait": 55}),
            pool.submit(team.get, "viewer", "/notifications", wait=55),
            pool.submit(team.get, "viewer", "/members/frontend/stream", wait=55),
        ]
        watcher = pool.submit(watch_until_closed, team)
        eventually(lambda: scrape(server)["fivewire_waiting_inboxes"] == 2)
        eventually(lambda: scrape(server)["fivewire_open_sockets"] == 1)
        senders = [pool.submit(post_until_refused, team, f"s{n}", told) for n in range(8)]
        socket = pool.submit(pipeline_until_closed, team, told)
        eventually(lambda: len(told) > 300 or socket.done(), timeout=60)

        server.process.send_signal(number)

        assert server.process.wait(timeout=30) == 0
    assert [poll.result().status_code for poll in polls] == [200] * 4
    assert polls[1].result().json()["decision"] == "deny"
    assert socket.result() == watcher.result() == 1012
    assert [sender.exception() for sender in senders] == [None] * 8
    assert sorted(shell(server, _STORED).split()) == sorted(told)
    assert "ERROR" not in server.log.read_text()
    assert "WARNING" not in server.log.read_text()


@pytest.mark.slow
def test_a_stop_that_the_database_holds_up_is_forced_and_claims_nothing(own_server, on_postgres):
    server = own_server().start()
    team = server.new_team()
    team.send("lead", "backend", "info", "before").raise_for_status()
    if on_postgres:
        holder, lock = psycopg.connect(server.environment["DATABASE_URL"]), "LOCK TABLE log"
    else:
        holder, lock = sqlite3.connect(next(server.home.glob("*.sqlite3")), 30), "BEGIN IMMEDIATE"
    body = json.dumps({"to": "backend", "kind": "info", "body": "during"})
    with closing(holder), closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as caller:
        holder.execute(lock)
        token = {"Authorization": f"Bearer {team.tokens['lead']}"}
        caller.request("POST", "/api/v1/messages", body, token)
        probe(server, "/metrics")  # answered after the send was read

        server.process.terminate()

        assert server.process.wait(timeout=30) == 1
        with pytest.raises(ConnectionError):
            caller.getresponse()
    assert "stopping regardless" in server.log.read_text()
    assert shell(server, _STORED).split() == ["before"]


@pytest.fixture
def with_endless_job(tmp_path):
    (tmp_path / "endless.py").write_text(_ENDLESS)
    return {"PYTHONPATH": str(tmp_path)}


def schedule_endless(server):
    shell(server, "from channels_core.jobs.queue import schedule; schedule('endless', 'x', 0)")


@pytest.mark.slow
def test_a_server_hands_back_a_job_that_outlasts_its_grace(own_server, with_endless_job):
    server = own_server(**with_endless_job)
    server.manage("migrate")
    schedule_endless(server)
    code = "import endless; from django.core.management import call_command as run; "
    server.command = lambda *given, plain=server.command: plain(
        *(("shell", "--no-imports", "-c", code + f"run(*{tuple(map(str, given))})"))
        if given[0] == "serve"
        else given
    )
    server.start()
    eventually(lambda: "endless began" in server.log.read_text())

    server.process.terminate()

    assert server.process.wait(timeout=30) == 0
    assert shell(server, _LEASE) == "0\n"


@pytest.mark.slow
def test_a_worker_hands_back_such_a_job_too(own_server, with_endless_job, tmp_path):
    log = tmp_path / "worker.log"
    (tmp_path / "endless.py").write_text("import django; django.setup()" + _ENDLESS)
    with run_redis() as url:
        server = own_server(REDIS_URL=url, **with_endless_job)
        with worker(server, log, "--include", "endless") as process:  # which migrates
            schedule_endless(server)
            shell(
                server,
                "from channels_core.models import Job; from console.celery import run_job_task; "
                "run_job_task.delay(Job.objects.get(name='endless').pk)",
            )
            eventually(lambda: "endless began" in log.read_text())

            process.terminate()

            assert process.wait(timeout=30) == 0
    assert shell(server, _LEASE) == "0\n"


@pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="finds children through /proc")
def test_the_screener_has_ended_when_its_server_has(own_server, tmp_path):
    server = own_server(FIVEWIRE_SCREENING="on", FIVEWIRE_ENCODER=str(tmp_path)).start()
    eventually(lambda: "Screening:" in server.log.read_text(), timeout=60)
    children = [
        stat.parent
        for stat in Path("/proc").glob("[0-9]*/status")
        if f"PPid:\t{server.process.pid}\n" in text_or_nothing(stat)
    ]

    server.process.terminate()

    assert server.process.wait(timeout=30) == 0
    assert [child.exists() for child in children] == [False]


def text_or_nothing(path):
    with suppress(OSError):
        return path.read_text()
    return ""
