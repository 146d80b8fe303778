"""Connecting one project folder. Every edit is worked out before the first file is written."""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tomllib import TOMLDecodeError
from typing import NamedTuple

from fivewire.connect.clis import CLIS, ConfigFile, Launcher
from fivewire.errors import Invalid
from fivewire.files import write_atomically
from fivewire.hooks.connection import state_home

_BOM = "\ufeff"


class Edit(NamedTuple):
    """A file's text without Fivewire and with it. None is no file."""

    before: str | None
    after: str | None


class Project:
    def __init__(self, folder: Path, cli: str, program: Path) -> None:
        self.folder = folder.resolve()
        if not self.folder.is_dir():
            raise Invalid(f"{folder} is not a folder.")
        if self.folder == Path.home().resolve():
            raise Invalid("This is your home folder, whose settings every project shares.")
        digest = hashlib.sha256(bytes(self.folder)).hexdigest()[:12]
        self._state_folder = state_home().resolve() / "connections" / f"{cli}-{digest}"
        if self._state_folder.is_relative_to(self.folder):
            raise Invalid(f"The token would be kept inside the project, in {self._state_folder}.")
        self.connection = self._state_folder / "connection.json"
        self._undo_file = self._state_folder / "undo.json"
        self._files = CLIS[cli].files(Launcher(cli, program, self.connection))

    def connect(self, url: str, token: str) -> list[str]:
        """Returns the files that changed."""
        edits = {}
        for file in self._files:
            with _editing(file.name):
                current = self._read(file.name)
                before = self._without_fivewire(file, current)
                after = file.add(_strip_bom(before))
                if file.parse(_strip_bom(current)) == file.parse(after):
                    after = _strip_bom(current)
                # A CLI that cannot read past a byte order mark would never see the hooks.
                edits[file.name] = Edit(before, _bom(before) * file.allows_bom + after)
        with _editing(str(self._state_folder)):
            self._state_folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            stored = {"url": url, "token": token, "project": str(self.folder)}
            write_atomically(self.connection, json.dumps(stored).encode())
            write_atomically(self._undo_file, json.dumps(edits).encode())
        return self._write_all({name: edit.after for name, edit in edits.items()})

    def undo(self) -> list[str]:
        texts = {}
        for file in self._files:
            with _editing(file.name):
                texts[file.name] = self._without_fivewire(file, self._read(file.name))
        changed = self._write_all(texts)
        if self._state_folder.exists():
            shutil.rmtree(self._state_folder)
        return changed

    def _without_fivewire(self, file: ConfigFile, current: str | None) -> str | None:
        """The very bytes from before, unless someone has edited the file since."""
        last = Edit(current, None)  # without a record, what could be the user's is the user's
        with suppress(FileNotFoundError, KeyError, ValueError):
            last = Edit(*json.loads(self._undo_file.read_bytes())[file.name])
        if current is None or current == last.after:
            return current and last.before
        return _bom(current) + file.strip(_strip_bom(current), _strip_bom(last.before))

    def _read(self, name: str) -> str | None:
        with suppress(FileNotFoundError):
            return (self.folder / name).read_bytes().decode()
        return None

    def _write_all(self, texts: dict[str, str | None]) -> list[str]:
        replaced: dict[str, str | None] = {}
        try:
            for name, text in texts.items():
                with _editing(name):
                    if (current := self._read(name)) != text:
                        self._write(name, text)
                        replaced[name] = current
        except Invalid:
            for name, text in replaced.items():
                self._write(name, text)
            raise
        return list(replaced)

    def _write(self, name: str, text: str | None) -> None:
        path = (self.folder / name).resolve()  # a link stays a link
        if text is None:
            path.unlink()
            if path.parent != self.folder and not any(path.parent.iterdir()):
                path.parent.rmdir()
            return
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, text.encode(), path.stat().st_mode if path.exists() else 0o644)


@contextmanager
def _editing(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, RecursionError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        if isinstance(error, UnicodeError):
            cause = "it is not UTF-8"
        elif isinstance(error, json.JSONDecodeError | TOMLDecodeError):
            cause = f"it has a syntax error. {error}"
        raise Invalid(f"Cannot edit {name}: {cause}. The project is unchanged.") from None


def _bom(text: str | None) -> str:
    return _BOM if text and text.startswith(_BOM) else ""


def _strip_bom(text: str | None) -> str:
    return (text or "").removeprefix(_BOM)
