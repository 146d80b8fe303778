"""How long jobs write, so that hundreds of them need only a few connections."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from django.db import connection

from channels_core.log.transaction import Log, open_log
from channels_core.log.writer import MAX_WEIGHT, writer
from channels_core.threads import reconnect_on_error

Result = TypeVar("Result")

_CHANGES_PER_COMMIT = 8  # at most, so that a human's message never waits long behind them
_loops: list[asyncio.AbstractEventLoop] = []
# On SQLite one is best: writers that collide there go to sleep.
_worker_pool = ThreadPoolExecutor(1 if connection.vendor == "sqlite" else 4, "job writer")


@contextmanager
def share_writer() -> Iterator[None]:
    """While the server's loop is in this, jobs write through its group commit."""
    _loops.append(asyncio.get_running_loop())
    try:
        yield
    finally:
        _loops.pop()


def commit_change(team_id: int, change: Callable[[Log], Result]) -> Result:
    """Blocks until it has committed. As with `writer.submit`, `change` may be run again after a
    rollback, and must have written nothing if it raises `Rejected`."""

    async def shared() -> Result:
        return await writer.submit(team_id, change, weight=MAX_WEIGHT // _CHANGES_PER_COMMIT)

    def alone() -> Result:
        with open_log(team_id) as log:
            return change(log)

    if _loops:
        return asyncio.run_coroutine_threadsafe(shared(), _loops[0]).result()
    return _worker_pool.submit(reconnect_on_error, alone).result()
