import json
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.ops.backups.contents import connect, contents, table_names


@pytest.fixture(scope="module")
def source(site):
    server = site(migrated=True)
    server.new_team("shop")
    (server.home / "hosted.yaml").write_text("tools: {}\n")
    return server


@pytest.fixture(scope="module")
def backup(source, tmp_path_factory):
    path = tmp_path_factory.mktemp("backups") / "good.zip"
    source.manage("backup", path)
    return path


@pytest.fixture(scope="module", params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def unused(request, site):
    """Migrated, as by a server that was started once, but with no team."""
    server = site(request.param)
    server.manage("verify", "nobody", check=False)
    return server


def refusal(server, *arguments):
    done = server.manage(*arguments, check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def rewritten(backup, path, member, change):
    with zipfile.ZipFile(backup) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return path


def with_manifest(backup, path, change):
    def edit(text):
        manifest = json.loads(text)
        change(manifest)
        return json.dumps(manifest)

    return rewritten(backup, path, "manifest.json", edit)


def with_edited_log(backup, path):
    return rewritten(backup, path, "tables/log.jsonl", lambda log: log.replace(b'"ci"', b'"cd"'))


def test_a_file_that_is_cut_short_absent_or_something_else_is_refused(site, backup, tmp_path):
    server, path = site(), tmp_path / "bad.zip"
    assert "No such file" in refusal(server, "restore", path)
    path.write_bytes(backup.read_bytes()[:-100])
    assert "cut short" in refusal(server, "restore", path)
    zipfile.ZipFile(path, "w").close()
    assert "not a Fivewire backup" in refusal(server, "restore", path)
    assert table_names(server) == set()


@pytest.mark.parametrize(
    "change",
    [lambda m: m["migrations"].append("alerts.0999_later"), lambda m: m.update(version=2)],
    ids=["schema", "format"],
)
def test_a_backup_from_a_newer_release_is_refused(site, backup, tmp_path, change):
    path = with_manifest(backup, tmp_path / "newer.zip", change)
    assert "from a newer release" in refusal(site(), "restore", path)


def test_a_restore_that_fails_halfway_changes_nothing(unused, backup, tmp_path):
    def state():
        files = {path.name: path.read_bytes() for path in unused.home.glob("[hs]*")}
        return contents(unused), table_names(unused), files

    before, path = state(), tmp_path / "bad.zip"
    with zipfile.ZipFile(backup) as zipped:
        place = zipped.getinfo("tables/log.jsonl").header_offset + 300
    flipped = bytearray(backup.read_bytes())
    flipped[place] ^= 1
    path.write_bytes(flipped)
    assert "The backup is damaged" in refusal(unused, "restore", path)
    assert "The log of shop is broken" in refusal(unused, "restore", with_edited_log(backup, path))
    with_manifest(backup, path, lambda manifest: manifest["heads"]["shop"].update(hash="00"))
    assert "do not end where" in refusal(unused, "restore", path)
    assert state() == before


def test_only_a_database_without_a_team_is_restored_into(unused, backup):
    (unused.home / "hosted.yaml").write_text("# mine\n")
    assert "hosted.yaml.restored" in unused.manage("restore", backup).stderr
    assert (unused.home / "hosted.yaml").read_text() == "# mine\n"
    assert "not empty: it has shop" in refusal(unused, "restore", backup)


def test_another_programs_database_is_not_restored_into(site, backup):
    server = site()
    with connect(server) as database:
        database.execute("CREATE TABLE invoices (total integer)")
    assert "it has the table invoices" in refusal(server, "restore", backup)


def test_a_broken_log_can_be_restored_and_stays_broken(site, backup, tmp_path):
    server, path = site(), with_edited_log(backup, tmp_path / "edited.zip")
    assert "is broken" in server.manage("restore", path, "--allow-broken-log").stderr
    assert "is broken" in refusal(server, "verify", "shop")


def test_a_backup_replaces_no_file_and_leaves_none_when_it_fails(site, source, backup, tmp_path):
    assert "already exists" in refusal(source, "backup", backup)
    assert "Cannot write" in refusal(source, "backup", tmp_path / "absent" / "new.zip")
    newer = site()
    with connect(newer) as database:
        database.execute("CREATE TABLE django_migrations (id, app, name, applied)")
        database.execute("INSERT INTO django_migrations VALUES (1, 'alerts', '0999_later', NULL)")
    assert "The database is from a newer release" in refusal(newer, "backup", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_ends_in_a_slash_is_a_folder_even_if_it_is_new(source, tmp_path):
    source.manage("backup", f"{tmp_path}/nightly/")
    assert [file.suffix for file in (tmp_path / "nightly").iterdir()] == [".zip"]
    assert (tmp_path / "nightly").stat().st_mode & 0o777 == 0o700


def test_a_backup_of_a_database_without_a_team_fails(site, tmp_path):
    server = site()
    assert "has no team" in refusal(server, "backup", tmp_path)
    server.manage("verify", "nobody", check=False)  # which makes the tables
    assert "has no team" in refusal(server, "backup", tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_a_file_that_appears_during_a_backup_is_not_replaced(site, tmp_path):
    server, path = site(migrated=True), tmp_path / "nightly.zip"
    server.new_team("shop")
    os.mkfifo(slow := server.home / "hosted.yaml")  # holds the backup just before its end
    with ThreadPoolExecutor() as pool:
        refused = pool.submit(refusal, server, "backup", path)
        with slow.open("w"):
            path.write_text("another backup")
        assert "already exists" in refused.result()
    assert path.read_text() == "another backup"
