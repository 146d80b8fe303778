import itertools
import json
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ops.backups.contents import connect, contents
from tests.ops.backups.sample_data import HOSTED, LEAK, browser, check_works, fill
from tests.support.models import StandIn
from tests.support.services import eventually


@pytest.fixture(scope="module")
def moved(site, service, tmp_path_factory):
    """One data set, taken from SQLite to PostgreSQL and back."""
    with StandIn() as model:
        first = site(migrated=True, **model.environment).start()
        known = fill(first, model, service)
        first.kill()
    with connect(first) as database:
        database.execute("UPDATE channels_core_job SET leased_until = 0")  # those of the kill
        database.execute("UPDATE sqlite_sequence SET seq = 900 WHERE name = 'alert_notification'")
    sites = {"first": first, "postgres": site("postgres"), "sqlite": site()}
    for source, target in itertools.pairwise(sites.values()):
        path = tmp_path_factory.mktemp("backups") / "move.zip"
        source.manage("backup", path)
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        target.manage("restore", path)
    return sites, known, {name: contents(server) for name, server in sites.items()}


@pytest.mark.parametrize("database", ["postgres", "sqlite"])
@pytest.mark.slow
def test_a_move_leaves_every_table_equal(moved, database):
    _, _, tables = moved
    assert sum(map(bool, tables["first"].values())) > 25
    assert tables[database].keys() == tables["first"].keys()
    for table, rows in tables["first"].items():
        assert tables[database][table] == rows, table


@pytest.mark.parametrize("database", ["postgres", "sqlite"])
@pytest.mark.slow
def test_everything_works_after_a_move(moved, service, database):
    sites, known, _ = moved
    server = sites[database]
    check_works(server, known, service)
    with browser(server) as pages:
        pages.cookies["fivewire_session"] = known["session"]
        assert pages.get("/teams/shop/").url.path == "/teams/shop/"
    newest = server.call(known["tokens"]["owner"], "GET", "/notifications").json()
    assert newest["notifications"][0]["id"] > 900  # no id is given out twice
    server.kill()
    assert (server.home / "hosted.yaml").read_text() == HOSTED
    assert stat.S_IMODE((server.home / "secret-key").stat().st_mode) == 0o600


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def test_a_backup_amid_writes_is_one_moment(site, database, tmp_path):
    team = site(database, migrated=True).start().new_team("shop")
    stop, accepted = threading.Event(), []

    def write(sender):
        for number in itertools.takewhile(lambda _: not stop.wait(0.005), itertools.count()):
            sent = team.send(sender, "lead", "report", f"part {number}", key=str(number))
            accepted.append(sent.raise_for_status().json()["seq"])

    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(write, sender) for sender in ("backend", "frontend")]
        try:
            eventually(lambda: len(accepted) > 20)
            before = max(accepted)
            team.server.manage("backup", tmp_path)
        finally:
            stop.set()
    assert not any(writer.exception() for writer in writers)
    team.server.kill()

    copy = site(database)
    copy.manage("restore", *tmp_path.iterdir())
    with connect(copy) as restored:
        logged = {seq for (seq,) in restored.execute("SELECT seq FROM log WHERE kind = 'report'")}
        inbox = restored.execute("SELECT seq FROM delivery WHERE lane = 'downstream'").fetchall()
        keys = restored.execute("SELECT verdict FROM send_key").fetchall()
    assert before <= max(logged) < max(accepted)
    assert logged == {seq for seq in accepted if seq <= max(logged)}
    assert logged == {seq for (seq,) in inbox} == {json.loads(key)["seq"] for (key,) in keys}


def test_a_redaction_during_a_backup_holds_up_no_sender(site):
    """Its checkpoint would otherwise wait for the backup, with the writer locked out."""
    team = site(migrated=True).start().new_team()
    leak = team.send("backend", "lead", "report", LEAK).json()["seq"]
    tries = "SELECT count(*) FROM channels_core_job WHERE name = 'checkpoint' AND due_at > ?"
    with connect(team.server) as backup, connect(team.server) as watcher:
        backup.execute("BEGIN")
        backup.execute("SELECT count(*) FROM log")
        team.post("owner", f"/messages/{leak}/redact", {}).raise_for_status()
        [(asked_at,)] = watcher.execute("SELECT max(at) FROM log")
        eventually(lambda: watcher.execute(tries, [asked_at]).fetchall() == [(1,)], 20)
        assert team.send("backend", "lead", "report").status_code == 201
    files = list(team.server.home.glob("fivewire.sqlite3*"))
    eventually(
        lambda: not any(LEAK.encode() in file.read_bytes() for file in files if file.exists())
    )
    team.server.kill()
