import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from tests.support.server import ROOT
from tests.support.services import eventually, free_port, run_redis


def overdue(team, seq):
    return team.get("viewer", f"/messages/{seq}").json()["receipt"]["overdue"]


def test_a_commit_is_announced_on_the_channel_layer(own_server):
    with run_redis() as url, redis.from_url(url) as client, client.pubsub() as subscription:
        team = own_server(REDIS_URL=url).start().new_team()
        subscription.psubscribe("*fivewire.wake")

        team.send("lead", "backend", "info", "secret words")

        def announcement():
            data = (subscription.get_message(ignore_subscribe_messages=True) or {}).get("data", b"")
            return b"backend" in data and data

        assert b"secret" not in eventually(announcement)


def test_a_celery_worker_runs_the_jobs(own_server, tmp_path):
    log = tmp_path / "worker.log"
    command = [sys.executable, "-m", "celery", "-A", "console", "worker", "--loglevel=INFO"]
    command += ["--without-mingle"]  # or it would wait a second for other workers
    with run_redis() as url, log.open("w") as output:
        server = own_server(REDIS_URL=url).start()
        team = server.new_team(limits={"overdue_after": "1s"})
        worker = subprocess.Popen(
            command, env=server.environment, cwd=ROOT, stdout=output, stderr=output
        )
        try:
            eventually(lambda: "ready" in log.read_text(), timeout=60)
            seq = team.send("operator", "backend", "correction").json()["seq"]

            eventually(lambda: overdue(team, seq))
            eventually(lambda: "ran overdue" in log.read_text())
        finally:
            worker.kill()
            worker.wait()


@pytest.mark.slow
def test_corrections_pauses_and_jobs_work_with_redis_down(own_server):
    server = own_server(REDIS_URL=f"redis://127.0.0.1:{free_port()}/0").start()
    team = server.new_team(limits={"overdue_after": "1s"})
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(team.inbox, "backend", wait=50)
        seq = team.send("operator", "backend", "correction").json()["seq"]
        team.post("operator", "/members/backend/pause")

        assert waiting.result(timeout=10)[0]["seq"] == seq
    assert team.post("backend", "/gate", {"tool": "Bash"}).json()["decision"] == "deny"
    eventually(lambda: overdue(team, seq))


def test_jobs_stay_out_of_other_programs_queue(own_server):
    with run_redis() as url, redis.from_url(url) as client:
        offer = "from console.celery import run_job_task; run_job_task.delay(1)"
        own_server(REDIS_URL=url).manage("shell", "-c", offer)

        assert (client.llen("fivewire"), client.llen("celery")) == (1, 0)


def test_the_brokers_certificate_is_checked(own_server):
    server = own_server(REDIS_URL=f"rediss://127.0.0.1:{free_port()}/0")
    show = "from console.celery import app; print(app.connection_for_write().ssl)"

    assert "'ssl_cert_reqs': 'required'" in server.manage("shell", "-c", show).stdout
