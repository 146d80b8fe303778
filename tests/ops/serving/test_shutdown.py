import itertools
import json
import os
import re
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from socket import create_connection

import httpx
import psycopg
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from channels_core.jobs.queue import schedule
from channels_core.models import Job, LogRow
from tests.console.sockets.test_watch_socket import watching
from tests.ops.serving import patched
from tests.support.processes import METRICS, probe, scrape, worker
from tests.support.services import eventually, run_redis


def stored_bodies():
    rows = LogRow.objects.filter(kind="info", status="accepted")
    return list(rows.values_list("body", flat=True))


def schedule_endless():
    schedule("endless", "x", 0)


def offer_endless():
    from console.celery import run_job_task

    run_job_task.delay(Job.objects.get(name="endless").pk)


def endless_lease():
    return Job.objects.get(name="endless").leased_until


def post_until_refused(team, sender, accepted):
    with suppress(httpx.TransportError):
        for number in itertools.count():
            response = team.send("lead", "backend", "info", f"{sender}-{number}")
            assert response.status_code == 201, response.text
            accepted.append(f"{sender}-{number}")


def pipeline_until_closed(team, accepted):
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
                    accepted.append(frame["id"])
                    send()
        return socket.close_code


def watch_until_closed(team):
    with watching(team) as socket:
        with suppress(ConnectionClosed):
            list(socket)
        return socket.close_code


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_under_load_what_is_stored_is_exactly_what_was_accepted(own_server, number):
    server = own_server(**METRICS).start()
    team, accepted = server.new_team(), []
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
        senders = [pool.submit(post_until_refused, team, f"s{n}", accepted) for n in range(8)]
        socket = pool.submit(pipeline_until_closed, team, accepted)
        eventually(lambda: len(accepted) > 300 or socket.done(), timeout=60)

        server.process.send_signal(number)

        assert server.process.wait(timeout=30) == 0
    assert [poll.result().status_code for poll in polls] == [200] * 4
    assert polls[1].result().json()["decision"] == "deny"
    assert socket.result() == watcher.result() == 1012
    assert [sender.exception() for sender in senders] == [None] * 8
    assert sorted(server.run(stored_bodies)) == sorted(accepted)
    assert "ERROR" not in server.log.read_text()
    assert "WARNING" not in server.log.read_text()


def test_a_stop_that_the_database_holds_up_is_forced_and_claims_nothing(own_server, on_postgres):
    server = patched.with_patches(own_server(), patched.early_forced_exit).start()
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
    assert server.run(stored_bodies) == ["before"]


@pytest.mark.any_database
def test_queued_connections_are_served_and_then_closed_and_half_sent_ones_do_no_harm(own_server):
    server = patched.with_patches(own_server(), patched.suspend_before_closing_the_port).start()
    address, start = ("127.0.0.1", server.port), b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    with create_connection(address) as half_sent:  # which keeps the server from exiting
        half_sent.sendall(start)
        probe(server, "/healthz")
        server.process.terminate()
        os.waitpid(server.process.pid, os.WUNTRACED)
        with create_connection(address, timeout=30) as queued:
            queued.sendall(start + b"\r\n")
            server.process.send_signal(signal.SIGCONT)
            response = b"".join(iter(lambda: queued.recv(4096), b""))

    assert response.startswith(b"HTTP/1.1 200")
    assert b"Connection: close" in response
    assert server.process.wait(timeout=30) == 0
    assert not re.search("ERROR|WARNING", server.log.read_text())


def test_a_server_releases_a_job_that_outlasts_the_grace_period(own_server):
    server = patched.with_patches(own_server(), patched.endless_job, patched.short_grace)
    server.run(schedule_endless)
    server.start()
    eventually(lambda: "endless began" in server.log.read_text())

    server.process.terminate()

    assert server.process.wait(timeout=30) == 0
    assert server.run(endless_lease) == 0


def test_a_worker_releases_such_a_job_too(own_server, tmp_path):
    log = tmp_path / "worker.log"
    (tmp_path / "endless.py").write_text(
        f"import django; django.setup(); import {patched.__name__} as patched\n"
        "patched.endless_job(); patched.short_grace()"
    )
    with run_redis() as url:
        server = own_server(REDIS_URL=url, PYTHONPATH=str(tmp_path))
        with worker(server, log, "--include", "endless") as process:
            server.run(schedule_endless)
            server.run(offer_endless)
            eventually(lambda: "endless began" in log.read_text())

            process.terminate()

            assert process.wait(timeout=30) == 0
    assert server.run(endless_lease) == 0


@pytest.mark.serial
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
