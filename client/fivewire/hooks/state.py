"""What hooks store between events. Parallel tool calls run hooks at the same time."""

import fcntl
import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from fivewire.files import write_atomically
from fivewire.hooks.transcript import TranscriptCursor

_LOCK_SECONDS = 3
_RETENTION_SECONDS = 30 * 24 * 3600


class SessionState:
    """One CLI session. Only the holder of the agent's lock saves it."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self.mark = os.urandom(4).hex()  # the nonce that begins each delivery
        self.needs_briefing = True
        self.briefing: list[str] = []  # parts that are not delivered yet
        self.parts_out: dict[str, int] = {}  # how many parts of each long message were delivered
        self.blocks = 0  # stops blocked in a row
        self.knows_of_outage = False
        self.was_paused = False
        self.transcript: TranscriptCursor = {}
        with suppress(FileNotFoundError, ValueError):
            vars(self).update(json.loads(file.read_bytes()))

    def save(self) -> None:
        kept = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        write_atomically(self._file, json.dumps(kept).encode())


class AgentState:
    def __init__(self, folder: Path, session: str) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._folder = folder
        self._session = "".join(filter(str.isalnum, session))[:64]

    def load_session(self) -> SessionState:
        return SessionState(self._folder / f"session-{self._session}")

    @contextmanager
    def lock(self) -> Iterator[bool]:
        """Whether this process got the lock, and so may deliver messages."""
        deadline = time.monotonic() + _LOCK_SECONDS
        with (self._folder / "lock").open("w") as file:
            while not (held := _try_lock(file.fileno())) and time.monotonic() < deadline:
                time.sleep(0.002)
            yield held

    def load(self, name: str) -> Any:
        with suppress(FileNotFoundError):
            return json.loads((self._folder / name).read_bytes())
        return None

    def store(self, name: str, value: object) -> None:
        """Store a value for all of the agent's sessions. An empty value deletes it."""
        if value:
            write_atomically(self._folder / name, json.dumps(value).encode())
        else:
            (self._folder / name).unlink(missing_ok=True)

    def subagents(self) -> list[Path]:
        """A file for each subagent that is running, in a CLI whose events do not say."""
        return list(self._folder.glob(f"subagent-{self._session}-*"))

    def subagent_started(self) -> None:
        (self._folder / f"subagent-{self._session}-{os.urandom(4).hex()}").touch()

    def subagents_ended(self, *, every: bool) -> None:
        for file in self.subagents():
            with suppress(FileNotFoundError):  # a parallel hook took this one
                file.unlink()
                if not every:
                    return

    def delete_old_sessions(self) -> None:
        for file in self._folder.glob("s*-*"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time() - _RETENTION_SECONDS:
                    file.unlink()


def _try_lock(descriptor: int) -> bool:
    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False
