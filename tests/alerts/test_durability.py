"""Real processes: a server that restarts, and Celery workers that run the jobs or die in one."""

import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest

from tests.alerts.desk import failure, lint
from tests.support.receiver import StubReceiver
from tests.support.server import ROOT
from tests.support.services import eventually, run_redis

RULES = [
    {"match": {"type": "lint.*"}, "operator": {"every": "2s"}},
    {"match": {"type": "build.failed"}, "escalate_after": "2s"},
]
# Offers jobs as the server's runner does but never runs one, so only a worker can have.
_OFFER = """
import time
from channels_core import clock
from channels_core.jobs.queue import list_due_jobs as upcoming
from console.celery import run_job_task
while True:
    for job in upcoming(clock.now()):
        run_job_task.delay(job.pk)
    time.sleep(0.1)
"""


@contextmanager
def running(server, command):
    with (
        server.log.open("a") as log,
        subprocess.Popen(
            command, env=server.environment, cwd=ROOT, stdout=log, stderr=log
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


def worker(server):
    options = ["--without-mingle", "--without-gossip", "--loglevel", "info"]
    return running(server, [sys.executable, "-m", "celery", "-A", "console", "worker", *options])


def add_receiver(team, service, name="chat"):
    team.post("owner", "/receivers", {"name": name, "url": service.url}).raise_for_status()


@pytest.fixture
def with_redis(own_server):
    with run_redis() as url:
        yield (
            own_server(REDIS_URL=url, FIVEWIRE_PRIVATE_RECEIVERS="on").with_movable_clock().start()
        )


def test_timers_and_duplicates_survive_a_restart(own_server, service):
    server = own_server(FIVEWIRE_PRIVATE_RECEIVERS="on").start()
    team = server.new_team(alerts={"rules": RULES})
    team.post("owner", "/silences", {"match": {"title": "hidden"}, "duration": "2s"})
    alerts = [lint(1), failure(), {"type": "job.failed", "title": "hidden"}]
    team.post("ci", "/alerts", alerts)
    server.kill()
    server.start()
    assert team.post("ci", "/alerts", alerts).json()["new"] == 0
    eventually(lambda: len(team.get("owner", "/notifications").json()["notifications"]) == 4)

    with StubReceiver() as slow:
        slow.free.clear()
        add_receiver(team, slow, "a-slow-one")
        add_receiver(team, service)
        for title in ("one", "two"):
            team.post("ci", "/alerts", {"type": "job.failed", "title": title})
        eventually(lambda: len(service.received) == 2 and slow.received)
        assert len(slow.received) == 1


@pytest.mark.slow
def test_a_worker_runs_the_flows_and_one_killed_mid_send_loses_nothing(with_redis, service):
    server = with_redis
    team = server.new_team(alerts={"rules": RULES})
    add_receiver(team, service)
    with ExitStack() as stack:
        first = stack.enter_context(worker(server))
        eventually(lambda: " ready." in server.log.read_text(), timeout=60)
        service.free.clear()
        team.post("ci", "/alerts", [failure(), lint(1)])
        eventually(lambda: service.received)
        # From here on there is no server to stand in for the workers.
        server.kill()
        first.send_signal(signal.SIGKILL)
        first.wait()
        service.free.set()
        server.advance_clock(30)  # to the end of the job's lease
        assert len(service.received) == 1
        stack.enter_context(worker(server))
        stack.enter_context(running(server, server.command("shell", "--no-imports", "-c", _OFFER)))
        eventually(lambda: len(service.received) == 4, timeout=60)
    titles = [title.partition("] ")[2] for title in service.titles()]
    assert titles[:2] == ["main is red"] * 2
    assert set(titles[2:]) == {"Escalated: main is red", "line 1 is too long"}
    assert "s3cr3t" not in server.log.read_text()
