"""Reading an import's files, folders and zips, within limits."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from channels_core.errors import Invalid, TooLarge
from channels_core.i18n import Sentence
from channels_core.text import quoted

MAX_BYTES = 50 * 1024 * 1024
MAX_FILES = 2000
MAX_DEPTH = 100
_BLANK = re.compile(r"\s*")


class File(NamedTuple):
    name: str  # without its folder, which a browser does not send
    content: bytes

    def text(self) -> str:
        try:
            return self.content.decode(json.detect_encoding(self.content))
        except UnicodeError as error:
            values = {"file": quoted(self.name), "cause": str(error)}
            raise Invalid(Sentence("%(file)s is not Unicode text: %(cause)s", **values)) from None

    def documents(self) -> list[Any]:
        """One for JSON, and one a line for JSON Lines."""
        text, decoder, found, at = self.text(), json.JSONDecoder(), [], 0
        try:
            while (blank := _BLANK.match(text, at)) and blank.end() < len(text):
                document, at = decoder.raw_decode(text, blank.end())
                found.append(document)
        except RecursionError:
            raise self._too_deep() from None
        except ValueError as error:
            values = {"file": quoted(self.name), "cause": str(error)}
            problem = Sentence("%(file)s is cut short or is not JSON: %(cause)s", **values)
            raise Invalid(problem) from None
        if not found:
            raise Invalid(Sentence("%(file)s is empty.", file=quoted(self.name)))
        level = found
        for _ in range(MAX_DEPTH):
            level = [
                value
                for each in level
                if isinstance(each, dict | list)
                for value in (each.values() if isinstance(each, dict) else each)
            ]
        if level:
            raise self._too_deep()
        return found

    def _too_deep(self) -> Invalid:
        values = {"file": quoted(self.name), "most": MAX_DEPTH}
        return Invalid(Sentence("%(file)s is nested more than %(most)s deep.", **values))


def read_path(path: Path) -> list[File]:
    try:
        if path.is_dir():
            return _read_within_limits(_open_folder(path))
        with path.open("rb") as stream:
            return read_uploads([(path.name, stream)])
    except OSError as error:
        raise Invalid(f"Cannot read {error.filename}: {error.strerror}.") from None


def read_uploads(opened: list[tuple[str, IO[bytes]]]) -> list[File]:
    """One file, one zip, or the files of a folder."""
    if len(opened) != 1:
        return _read_within_limits((name, stream) for name, stream in opened if _is_json_file(name))
    [file] = _read_within_limits(opened)
    if not file.content.startswith(b"PK"):
        return [file]
    try:
        return _read_within_limits(_open_zip(file.content))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        values = {"file": quoted(file.name), "cause": str(error)}
        raise Invalid(
            Sentence("%(file)s is a damaged or locked zip: %(cause)s", **values)
        ) from None


def _read_within_limits(opened: Iterable[tuple[str, IO[bytes]]]) -> list[File]:
    files: list[File] = []
    room = MAX_BYTES
    for name, stream in opened:
        content = stream.read(room + 1)  # a zip's stated sizes are not trusted
        room -= len(content)
        if room < 0:
            mib = MAX_BYTES // 2**20
            problem = Sentence("An import may be %(most)s MiB at most, once unpacked.", most=mib)
            raise TooLarge(problem)
        if len(files) == MAX_FILES:
            most = f"{MAX_FILES:,}"
            raise TooLarge(Sentence("An import may have %(most)s files at most.", most=most))
        files.append(File(name, content))
    if not files:
        raise Invalid(Sentence("There is no .json or .jsonl file in it."))
    return files


def _is_json_file(name: str) -> bool:
    return name.lower().endswith((".json", ".jsonl")) and not name.startswith(".")


def _open_folder(folder: Path) -> Iterator[tuple[str, IO[bytes]]]:
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if _is_json_file(path.name) and path.is_file():
            with path.open("rb") as stream:
                yield path.name, stream


def _open_zip(content: bytes) -> Iterator[tuple[str, IO[bytes]]]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for item in archive.infolist():
            name = PurePosixPath(item.filename.replace("\\", "/")).name
            if item.filename.endswith("/") or not _is_json_file(name):
                continue
            # The other methods unpack a whole block at once, however large it turns out.
            if item.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                values = {"name": quoted(name)}
                problem = Sentence("%(name)s is packed with a method other than Deflate.", **values)
                raise Invalid(problem)
            with archive.open(item) as stream:
                yield name, stream
