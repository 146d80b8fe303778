"""Database reads from the event loop, on a few threads that keep their connections."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from django.db import Error, connection

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_readers = ThreadPoolExecutor(4, "reader")


async def in_thread(
    read: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    return await in_pool(_readers, partial(read, *args, **kwargs))


async def in_pool(pool: Executor, work: Callable[[], Result]) -> Result:
    return await asyncio.get_running_loop().run_in_executor(pool, reconnect_on_error, work)


def release_connection() -> None:
    """Give this thread's connection back to the pool, if there is one, before a long wait."""
    if connection.settings_dict["OPTIONS"].get("pool"):
        connection.close()


def reconnect_on_error(work: Callable[[], Result]) -> Result:
    try:
        return work()
    except Error:
        reset_connections()
        raise


def reset_connections() -> None:
    """After an error, in case the database restarted. The next query opens a new connection."""
    connection.close()
    # The pool would find its dead ones singly, sleeping ever longer in between.
    if pool := getattr(connection, "pool", None):
        pool.check()
