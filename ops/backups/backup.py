"""Taking a backup: one snapshot of every table, read without a lock that a writer needs."""

import io
import os
from contextlib import closing
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection

from channels_core import clock
from channels_core.errors import Conflict
from channels_core.models import Head
from ops import sql
from ops.backups import archive, schema
from ops.backups.archive import ChainHead, Manifest, TableInfo
from ops.backups.tables import Table
from ops.backups.terminal import with_progress


def take_backup(path: Path) -> Manifest:
    """The database is copied as it stands, so that one from an older release is not migrated."""
    _refuse_to_replace(path)
    with (
        archive.atomic_write(path) as file,
        ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as zipped,
        sql.read_snapshot(),
    ):
        taken_at, migrations = clock.now(), schema.applied_migrations()
        models = schema.models_after(migrations, "The database")
        if not (heads := chain_heads() if models else {}):
            # A scheduled job that lacks the server's variables would else succeed every night.
            raise Conflict(
                f"{connection.settings_dict['NAME']} has no team, so nothing was written. "
                "Set FIVEWIRE_HOME and DATABASE_URL as the server has them."
            )
        manifest = Manifest(
            taken_at=taken_at,
            migrations=migrations,
            heads=heads,
            tables={name: _write_table(zipped, Table(model)) for name, model in models.items()},
            files=_write_files(zipped),
        )
        zipped.writestr(archive.MANIFEST, manifest.model_dump_json(indent=1))
        _refuse_to_replace(path)  # copying takes long enough for another backup to get there
    return manifest


def _refuse_to_replace(path: Path) -> None:
    if path.exists():
        raise Conflict(f"{path} already exists. Name a new file, or a folder.")


def chain_heads() -> dict[str, ChainHead]:
    """Names its columns, since the database may be an older release's."""
    rows = Head.objects.order_by("team__name").values_list("team__name", "seq", "hash")
    return {name: ChainHead(seq=seq, hash=bytes(head).hex()) for name, seq, head in rows}


def _write_table(zipped: ZipFile, table: Table) -> TableInfo:
    rows = table.count()
    member = zipped.open(archive.table_member(table.name), "w", force_zip64=True)
    with io.BufferedWriter(member, 1024 * 1024) as file, closing(table.lines()) as lines:
        file.writelines(with_progress(lines, table.name, rows))
    return TableInfo(columns=table.columns, rows=rows, last_id=table.last_id())


def _write_files(zipped: ZipFile) -> list[str]:
    names = [name for name in archive.FILES if (settings.HOME / name).exists()]
    if os.environ.get("FIVEWIRE_SECRET_KEY") and archive.SECRET_KEY in names:
        names.remove(archive.SECRET_KEY)  # not the one in use
    for name in names:
        zipped.writestr(archive.file_member(name), (settings.HOME / name).read_bytes())
    return names
