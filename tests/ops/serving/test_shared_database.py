"""Several processes on one PostgreSQL database, each with a data folder of its own."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tests.support.processes import probe
from tests.support.server import Server
from tests.support.services import eventually


@pytest.fixture
def database(postgres):
    return {"DATABASE_URL": postgres.new_database()}


def connections(database):
    with psycopg.connect(database["DATABASE_URL"]) as own:
        others = "FROM pg_stat_activity WHERE datname = current_database()"
        return [pid for [pid] in own.execute(f"SELECT pid {others} AND pid <> pg_backend_pid()")]


def test_servers_that_start_at_once_take_turns_to_migrate(own_server, database):
    servers = [own_server(**database, FIVEWIRE_SECRET_KEY="k" * 50) for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(Server.start, servers))

    assert [probe(server, "/readyz").status_code for server in servers] == [200] * 3


def test_another_secret_key_is_refused_until_all_servers_have_stopped(own_server, database):
    first, second = own_server(**database).start(), own_server(**database)
    with psycopg.connect(database["DATABASE_URL"]) as own:  # as a restart would
        before = connections(database)
        for pid in set(before) - {own.info.backend_pid}:
            own.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])
        eventually(lambda: own.execute("SELECT 1 FROM pg_locks WHERE objsubid = 2").fetchone())
    eventually(lambda: probe(first, "/readyz").status_code == 200)

    refused = second.manage("serve", "--port", 0, check=False)
    assert refused.returncode == 1
    assert "same FIVEWIRE_SECRET_KEY" in refused.stderr

    first.kill()
    assert probe(second.start(), "/readyz").status_code == 200


def test_more_long_polls_than_connections_hold_none(own_server, database):
    server = own_server(**database, FIVEWIRE_DATABASE_CONNECTIONS="16").start()
    team = server.new_team()
    cursor = team.get("viewer", "/members/backend/stream").json()["cursor"]
    with ThreadPoolExecutor(40) as pool:
        path = "/members/backend/stream"
        polls = [pool.submit(team.get, "viewer", path, after=cursor, wait=50) for _ in range(40)]
        for _ in range(20):
            assert team.get("viewer", "/members/backend/messages").status_code == 200
        assert len(connections(database)) <= 16 + 2  # its key's lock, and the tests' set-up
        team.send("lead", "backend", "info")

    assert [len(poll.result().json()["messages"]) for poll in polls] == [1] * 40
