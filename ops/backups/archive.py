"""The backup file: a zip of a manifest, each table as JSON Lines, and the data folder's files."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Literal
from zipfile import BadZipFile, ZipFile

import orjson

from agents import config
from channels_core.errors import Invalid
from channels_core.validation import Strict, parse

FORMAT, VERSION = "fivewire-backup", 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret-key"
FILES = (SECRET_KEY, config.FILE)  # all that is not rebuilt, or fetched again, in a data folder
_LONGEST_MANIFEST = 64 * 1024 * 1024


class TableInfo(Strict):
    columns: list[str]
    rows: int
    last_id: int | None  # the highest ever given out, so that a deleted row's id is not used again


class ChainHead(Strict):
    seq: int
    hash: str


class Manifest(Strict):
    format: Literal["fivewire-backup"] = "fivewire-backup"
    version: int = VERSION
    taken_at: int
    migrations: list[str]  # as APP.NAME
    heads: dict[str, ChainHead]  # by team
    tables: dict[str, TableInfo]
    files: list[str]


class DamagedBackup(Invalid):
    def __init__(self, cause: object) -> None:
        super().__init__(f"The backup is damaged: {cause}.")


class NewerRelease(Invalid):
    def __init__(self, what: str, evidence: str) -> None:
        super().__init__(f"{what} is from a newer release ({evidence}). Upgrade Fivewire first.")


def table_member(table: str) -> str:
    return f"tables/{table}.jsonl"


def file_member(name: str) -> str:
    return f"files/{name}"


@contextmanager
def open_archive(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Zip checks each member's checksum as its end is read, which may be deep in the caller."""
    try:
        archive = ZipFile(path)
    except (BadZipFile, NotImplementedError):
        raise Invalid(f"{path} is cut short, or is not a Fivewire backup.") from None
    with archive:
        try:
            yield archive, _read_manifest(archive, path)
        except (BadZipFile, zlib.error, EOFError, orjson.JSONDecodeError) as error:
            raise DamagedBackup(error) from None


def open_member(archive: ZipFile, name: str) -> IO[bytes]:
    try:
        return archive.open(name)
    except (KeyError, RuntimeError, OSError, ValueError):
        raise DamagedBackup(f"{name} is missing or unreadable") from None


def _read_manifest(archive: ZipFile, path: Path) -> Manifest:
    data = None
    if MANIFEST in archive.namelist():
        with open_member(archive, MANIFEST) as file:
            data = orjson.loads(file.read(_LONGEST_MANIFEST))
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise Invalid(f"{path} is not a Fivewire backup.")
    if data.get("version") != VERSION:
        raise NewerRelease("The backup", f"its format is version {data.get('version')}")
    manifest = parse(Manifest, data, MANIFEST)
    if unknown := sorted(set(manifest.files) - set(FILES)):
        raise NewerRelease("The backup", f"it holds the file {unknown[0]!r}")
    return manifest


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """A file for its owner alone, which gets its name only if the block ends well."""
    descriptor, draft = tempfile.mkstemp(".partial", f"{path.name}.", path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(file)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
