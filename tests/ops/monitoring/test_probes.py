import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

from websockets.sync.client import connect

from channels_core.wakeups import hub
from ops import background
from ops.monitoring import probes
from tests.support.processes import METRICS, execute, probe, scrape
from tests.support.services import eventually, free_port


def test_readiness_follows_the_database_and_only_reports_redis(own_server):
    server = own_server(REDIS_URL=f"redis://127.0.0.1:{free_port()}/0").start()

    ready = probe(server, "/readyz", host="a-pod.internal")
    assert ready.status_code == 200
    assert ready.json()["checks"] == {"database": "ok", "jobs": "ok", "redis": "down"}

    execute(server, "ALTER TABLE channels_core_pulse RENAME TO away")
    unready = probe(server, "/readyz")
    assert unready.status_code == 503
    assert unready.json()["detail"] == "The database is not taking writes."

    execute(server, "ALTER TABLE away RENAME TO channels_core_pulse")
    assert probe(server, "/readyz").status_code == 200


def test_a_stalled_job_loop_or_a_stop_is_unready(transactional_db, monkeypatch):
    monkeypatch.setattr(background._runner(), "ticked_at", time.monotonic() - 60)
    status, body = asyncio.run(probes._readiness())
    assert (status, body["detail"]) == (503, "The job loop has stalled.")

    monkeypatch.setattr(hub, "closing", True)
    status, body = asyncio.run(probes._readiness())
    assert (status, body["status"]) == (503, "stopping")


def test_metrics_are_off_by_default(server):
    assert probe(server, "/metrics", authorization="Bearer x").status_code == 404


def test_metrics_count_what_happened_and_name_no_team_or_member(own_server):
    server = own_server(**METRICS).start()
    team = server.new_team()
    owner = {"Authorization": f"Bearer {team.tokens['owner']}"}
    assert probe(server, "/metrics").status_code == 401
    assert probe(server, "/metrics", **owner).status_code == 401

    for number in range(3):
        team.send("lead", "backend", "info", f"text {number}")
    team.send("backend", "lead", "instruction")
    team.get("viewer", "/members/backend/messages")
    agent = {"Authorization": f"Bearer {team.tokens['frontend']}"}
    with (
        connect(f"ws://127.0.0.1:{server.port}/ws/v1/agent", additional_headers=agent, proxy=None),
        ThreadPoolExecutor() as pool,
    ):
        pool.submit(team.inbox, "frontend", wait=60)
        eventually(lambda: scrape(server)["fivewire_waiting_inboxes"] == 2)
        found = scrape(server)
        team.send("lead", "frontend", "info")

    assert found["fivewire_shared_messages_total accepted"] == 3
    assert found["fivewire_shared_messages_total refused"] == 1
    assert found["fivewire_requests_total send 201"] == 3
    assert found["fivewire_commit_seconds_count"] == found["fivewire_commit_requests_count"] >= 4
    assert found["fivewire_open_sockets"] == 1
    assert found["fivewire_shared_delivery_backlog"] == 3
    assert found["fivewire_shared_screening_backlog"] >= 1
    assert not any("_created" in name for name in found)
    assert not any(name in " ".join(found) for name in (team.name, "backend"))

    execute(
        server,
        "INSERT INTO channels_core_job (name, key, payload, due_at, revision, leased_until, "
        "attempts, last_error) VALUES ('overdue', 'x', '{}', 0, 0, 0, 0, '')",
    )
    eventually(lambda: scrape(server)["fivewire_shared_jobs_failing overdue"] == 1)

    execute(server, "ALTER TABLE delivery RENAME TO away")
    found = scrape(server)
    assert found["fivewire_database_up"] == 0
    assert "fivewire_shared_delivery_backlog" not in found
    assert found["fivewire_requests_total send 201"] == 4
