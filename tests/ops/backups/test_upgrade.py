"""Data stored by each release opens whole. `keep_release` makes the folders in `releases`."""

import json
from pathlib import Path

import pytest

from tests.ops.backups.contents import connect, contents
from tests.ops.backups.sample_data import check_works, command_output

RELEASES = sorted((Path(__file__).parent / "releases").iterdir())
WITH_BACKUP = [folder for folder in RELEASES if (folder / "backup.zip").exists()]  # since 0.2.0


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def old(site, release, service):
    server = site()
    dump = (release / "sqlite.sql").read_bytes().decode().replace("RECEIVER_URL", service.url)
    with connect(server) as database:
        database.executescript(dump)
        # Its server was killed, perhaps in the middle of a job.
        database.execute("UPDATE channels_core_job SET leased_until = 0")
    return server


def check_whole(server, before, release, service):
    shop = server.manage("export", "shop").stdout  # the first command is the one that migrates
    assert shop == (release / "shop.jsonl").read_text()
    assert server.run(command_output, "export", "demo") == (release / "demo.jsonl").read_text()
    after = contents(server)
    for table, rows in before.items():
        assert after[table].total() == rows.total(), table
        columns = {name for row in rows for name, _ in row}  # a migration may have added others
        kept = {frozenset(cell for cell in row if cell[0] in columns) for row in after[table]}
        assert set(rows) <= kept, table
    check_works(server, json.loads((release / "known.json").read_text()), service)
    server.run(command_output, "verify", "demo")
    server.kill()


def test_a_released_data_folder_is_migrated_and_served(old, release, service):
    check_whole(old, contents(old), release, service)


@pytest.mark.slow
def test_its_backup_leaves_it_unmigrated_and_is_migrated_on_postgresql(
    old, release, service, site, tmp_path
):
    before = contents(old)
    old.manage("backup", tmp_path / "old.zip")
    assert contents(old) == before
    new = site("postgres")
    new.manage("restore", tmp_path / "old.zip")
    check_whole(new, before, release, service)


@pytest.mark.parametrize("database", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
@pytest.mark.parametrize("release", WITH_BACKUP, ids=lambda folder: folder.name)
def test_a_backup_taken_by_a_release_is_restored(old, release, service, site, database):
    before = contents(old)
    new = site(database)
    new.manage("restore", release / "backup.zip")
    with connect(new) as restored:
        restored.execute(f"UPDATE alerts_receiver SET url = '{service.url}'")
        restored.execute("UPDATE channels_core_job SET leased_until = 0")
    check_whole(new, before, release, service)


def test_a_released_export_still_verifies(release, site):
    site().manage("verifyexport", release / "shop.jsonl")
