"""Restoring a backup.

Making the tables, filling them, migrating them and checking the chains are one transaction on
either database. So a restore that fails, or is killed, leaves the target as it was.
"""

from contextlib import ExitStack
from pathlib import Path
from zipfile import ZipFile

from django.conf import settings
from django.db import DataError, IntegrityError, ProgrammingError, connection, transaction
from filelock import FileLock

from channels_core.errors import Conflict, Invalid
from channels_core.log.verification import verify_log
from channels_core.models import Team
from channels_core.sql import advisory_lock
from channels_core.text import join_names
from ops import sql
from ops.backups import archive, schema
from ops.backups.archive import DamagedBackup, Manifest, TableInfo
from ops.backups.backup import chain_heads
from ops.backups.tables import Table
from ops.backups.terminal import show_step, with_progress

_TEAMS = Team._meta.db_table


def restore_backup(path: Path, *, allow_broken_log: bool = False) -> tuple[Manifest, list[str]]:
    """Returns the manifest, and warnings for the operator."""
    with (
        archive.open_archive(path) as (zipped, manifest),
        FileLock(settings.HOME / "setup.lock"),  # a server that starts meanwhile waits
        advisory_lock(),
        ExitStack() as files,  # they take their names once the transaction has committed
        # SQLite's migrations need its foreign keys off, which cannot be done in a transaction.
        connection.constraint_checks_disabled(),
        transaction.atomic(),
    ):
        sql.disable_statement_timeout()
        models = schema.models_after(manifest.migrations, "The backup")
        if differing := sorted(set(models) ^ set(manifest.tables)):
            raise DamagedBackup(f"its tables and its migrations disagree about {differing[0]}")
        _clear_target()
        schema.migrate(manifest.migrations)
        for name, model in models.items():
            _load(zipped, Table(model), manifest.tables[name])
        _check_references()
        schema.migrate()
        sql.analyze()  # or the first queries would be planned for empty tables
        warnings = _verify(manifest, allow_broken_log) + _stage_files(zipped, manifest, files)
        _delete_search_index()
    return manifest, warnings


def _clear_target() -> None:
    """A server that has been started, but has no team yet, has left nothing worth keeping."""
    tables = connection.introspection.table_names()
    advice = "Restore into a new data folder, or a new PostgreSQL database."
    if _TEAMS in tables:
        sql.block_writes(_TEAMS)  # no team may be made meanwhile
        if teams := list(Team.objects.order_by("name").values_list("name", flat=True)):
            raise Conflict(f"The database is not empty: it has {join_names(teams)}. {advice}")
    ours = schema.models_after(schema.applied_migrations(), "The database")
    if others := sorted(set(tables) - set(ours) - schema.NOT_COPIED):
        raise Conflict(f"The database is not empty: it has the table {others[0]}. {advice}")
    for table in tables:
        sql.drop_table(table)


def _load(zipped: ZipFile, table: Table, info: TableInfo) -> None:
    if sorted(info.columns) != sorted(table.columns):
        raise DamagedBackup(f"the columns of {table.name} are not those of its migrations")
    with archive.open_member(zipped, archive.table_member(table.name)) as lines:
        try:
            table.load(with_progress(lines, table.name, info.rows), info.columns)
        except (DataError, IntegrityError, ProgrammingError, LookupError, ValueError) as error:
            for _ in lines:  # to its checksum, which tells whether the file is to blame
                pass
            cause = str(error).partition("\n")[0]
            raise Invalid(f"A row of {table.name} cannot be stored: {cause}.") from None
    if (rows := table.count()) != info.rows:
        raise DamagedBackup(f"{table.name} has {rows:,} rows instead of {info.rows:,}")
    table.resume_ids_after(info.last_id)


def _check_references() -> None:
    try:
        connection.check_constraints()
    except IntegrityError as error:
        raise DamagedBackup(error) from None


def _verify(manifest: Manifest, allow_broken_log: bool) -> list[str]:
    if chain_heads() != manifest.heads:
        raise DamagedBackup("its logs do not end where its manifest says")
    warnings = []
    for team in Team.objects.order_by("name"):
        show_step(f"Verifying the log of {team.name}")
        if fault := verify_log(team).fault:
            warnings.append(f"The log of {team.name} is broken: {fault}.")
    if warnings and not allow_broken_log:
        raise Invalid(f"{' '.join(warnings)} To restore it as it is, add --allow-broken-log.")
    return warnings


def _stage_files(zipped: ZipFile, manifest: Manifest, files: ExitStack) -> list[str]:
    warnings = []
    for name in manifest.files:
        with archive.open_member(zipped, archive.file_member(name)) as file:
            content, path = file.read(), settings.HOME / name
        if path.exists() and path.read_bytes() == content:
            continue
        # Any command makes a secret key in an empty folder. Other files are the operator's work.
        if path.exists() and name != archive.SECRET_KEY:
            path = path.with_name(f"{name}.restored")
            warnings.append(f"Your {name} differs and was kept. The backup's is {path}.")
        staged = files.enter_context(archive.atomic_write(path))
        staged.write(content)
        staged.flush()
    return warnings


def _delete_search_index() -> None:
    """One left by an earlier database would hold that database's text."""
    if connection.vendor == "sqlite":
        for ending in ("", "-wal", "-shm"):
            Path(f"{connection.settings_dict['NAME']}-search{ending}").unlink(missing_ok=True)
