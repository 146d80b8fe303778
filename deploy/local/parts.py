"""One long-running program, and a supervisor that starts it again if it dies."""

import atexit
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

RESTART_SECONDS = 1

_reservations = ExitStack()
atexit.register(_reservations.close)


class CannotStart(Exception):
    pass


def free_port() -> int:
    """A loopback port that Linux hands to nobody else for as long as this process lives.

    A socket stays bound to it without listening. A program that asks for the port by number can
    still listen there, since servers set SO_REUSEADDR. Other systems would refuse that program.
    """
    reservation = socket.socket()
    reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reservation.bind(("127.0.0.1", 0))
    port: int = reservation.getsockname()[1]
    if sys.platform == "linux":
        _reservations.callback(reservation.close)
    else:
        reservation.close()
    return port


def listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class Part:
    name: str
    command: Sequence[str | Path]
    log: Path
    is_ready: Callable[[], bool]
    environment: Mapping[str, str] | None = None
    user: int | None = None
    stop_signal: signal.Signals = signal.SIGTERM
    starts: int = field(default=0, init=False)
    _process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    _wanted: bool = field(default=False, init=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False)

    @property
    def pid(self) -> int | None:
        process = self._process
        return process.pid if process and process.poll() is None else None

    def start(self) -> None:
        with self._lock:
            self._wanted = True
            if self.pid:
                return
            self._end()  # children may have outlived it
            with self.log.open("ab") as log:
                self._process = subprocess.Popen(
                    self.command,
                    env=self.environment,
                    user=self.user,
                    cwd=self.log.parent,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,  # so that Ctrl-C reaches us alone, and we stop in order
                )
            self.starts += 1

    def wait_until_ready(self, timeout: float = 120) -> None:
        deadline, starts = time.monotonic() + timeout, self.starts
        while not (self.pid and self.is_ready()):
            if time.monotonic() > deadline or self.starts > starts + 10:
                last_lines = self.log.read_text(errors="replace").splitlines()[-15:]
                raise CannotStart("\n".join([f"{self.name} did not start:", *last_lines]))
            time.sleep(0.05)

    def kill(self) -> None:
        """A crash. A supervisor will start it again."""
        with self._lock:
            self._end()

    def stop(self, grace: float = 30) -> None:
        """Ask it to end, kill it after `grace` seconds, and leave it down until `start`."""
        with self._lock:
            self._wanted = False
            if self._process and grace:
                self._process.send_signal(self.stop_signal)
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(grace)
            self._end()

    def restart_if_dead(self) -> bool:
        with self._lock:
            if died := self._wanted and not self.pid:
                self.start()
            return died

    def _end(self) -> None:
        if self._process:
            with suppress(ProcessLookupError):
                os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None


class Supervisor(threading.Thread):
    def __init__(self, parts: Iterable[Part], notify: Callable[[str], object]) -> None:
        super().__init__(daemon=True)
        self._parts, self._notify = list(parts), notify
        self._stopping = threading.Event()

    def run(self) -> None:
        while not self._stopping.wait(RESTART_SECONDS):
            for part in self._parts:
                if part.restart_if_dead():
                    self._notify(f"{part.name} died and was started again. Its log is {part.log}")

    def stop(self) -> None:
        self._stopping.set()
        self.join()
