from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from ops.monitoring import health


def test_a_crowd_shares_a_few_writes(monkeypatch):
    writes = []
    monkeypatch.setattr(health, "_write", lambda: writes.append(1))
    probe = health.WriteCheck()
    with ThreadPoolExecutor(100) as pool:
        answers = [pool.submit(probe.can_write) for _ in range(100)]

    assert all(answer.result() for answer in answers)
    assert len(writes) < 20


def test_a_failure_shows_on_the_very_next_call(client, db, caplog):
    assert client.get("/healthz", headers={"host": "localhost"}).status_code == 200
    with connection.cursor() as cursor:
        cursor.execute("DROP TABLE channels_core_pulse")

    assert client.get("/healthz", headers={"host": "localhost"}).status_code == 503
    assert "channels_core_pulse" in caplog.records[0].getMessage()
