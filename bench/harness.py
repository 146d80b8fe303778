"""What every benchmark shares: a real server, a lean client and result rows."""

import asyncio
import random
import statistics
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import orjson
from websockets.asyncio.client import connect

from tests.support.server import Server
from tests.support.services import run_postgres, run_redis

_VOCABULARY = (
    "refund order test build cache schema index retry token queue merge branch deploy review "
    "the a of to in with after before should fails passes because endpoint migration handler"
)
_WORDS = _VOCABULARY.split()
_random = random.Random(5)


class Row(NamedTuple):
    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self):
        too_high = self.at_most is not None and self.value > self.at_most
        return too_high or self.value < (self.at_least or 0)

    def __str__(self):
        target = f">= {self.at_least:,}" if self.at_least else ""
        target = f"<= {self.at_most:,}" if self.at_most is not None else target
        value = f"{self.value:,.0f}" if self.value >= 100 else f"{self.value:.2f}"
        return f"{self.what:<66}{value:>9} {self.unit:<4}{target:>10}{'  MISSED' * self.missed}"


def text(size=300):
    return " ".join(_random.choices(_WORDS, k=size // 2))[:size]


def percentile(seconds, rank):
    """In milliseconds."""
    return statistics.quantiles(seconds, n=100, method="inclusive")[rank - 1] * 1000


@contextmanager
def new_server(database="sqlite", **environment):
    """A server on an empty data folder, not yet started."""
    with ExitStack() as stack:
        if database == "postgres":
            environment["DATABASE_URL"] = stack.enter_context(run_postgres()).new_database()
            environment["REDIS_URL"] = stack.enter_context(run_redis())
        folder = stack.enter_context(scratch_folder())
        yield stack.enter_context(Server(folder / "home", **environment))


@contextmanager
def scratch_folder():
    # Not /tmp, which is often memory and would make every commit look instant.
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=".") as folder:
        yield Path(folder).resolve()


class Client:
    """One keep-alive connection. A full HTTP library would use more CPU than the server does."""

    def __init__(self, port, token="", **headers):
        self._port = port
        headers = {"Host": f"127.0.0.1:{port}", "Content-Type": "application/json"} | headers
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        self._headers = "".join(f"{name}: {value}\r\n" for name, value in headers.items())

    async def __aenter__(self):
        self._reader, self._writer = await asyncio.open_connection("127.0.0.1", self._port)
        return self

    async def __aexit__(self, *problem):
        self._writer.close()

    async def call(self, method, path, body=None, expect=(200, 201)):
        """`body` is bytes, or data to send as JSON. A path not under /api gets /api/v1."""
        raw = b"" if body is None else body if isinstance(body, bytes) else orjson.dumps(body)
        path = path if path.startswith("/api/") else f"/api/v1{path}"
        status, answer = await self.exchange(method, path, raw)
        assert status in expect, (status, answer)
        return orjson.loads(answer) if answer else None

    async def exchange(self, method, path, raw=b""):
        head = f"{method} {path} HTTP/1.1\r\n{self._headers}Content-Length: {len(raw)}\r\n\r\n"
        self._writer.write(head.encode() + raw)
        head = (await self._reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.partition(b"content-length:")[2].partition(b"\r")[0])
        return int(head[9:12]), await self._reader.readexactly(length)


def client(team, member):
    return Client(team.server.port, team.tokens[member])


def agent_socket(team, member, window=50):
    return token_socket(team, member, f"agent?window={window}")


def token_socket(team, member, path):
    return connect(
        f"ws://127.0.0.1:{team.server.port}/ws/v1/{path}",
        additional_headers={"Authorization": f"Bearer {team.tokens[member]}"},
        compression=None,
        max_size=None,
        proxy=None,
    )


async def rate(workers, seconds=4):
    """Run each `worker(until)`, which returns how many items it did. Items a second, in all."""
    start = time.perf_counter()
    counts = await asyncio.gather(*(worker(start + seconds) for worker in workers))
    return sum(counts) / (time.perf_counter() - start)


async def timings(action, times=300, pause=0.005):
    """Seconds taken by each of `times` calls, one after another."""
    taken = []
    for _ in range(times):
        start = time.perf_counter()
        await action()
        taken.append(time.perf_counter() - start)
        await asyncio.sleep(pause)
    return taken
