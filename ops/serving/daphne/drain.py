"""Graceful shutdown, which loses no response. Daphne would cancel whatever is under way."""

import asyncio
import logging
import os
import time
from collections.abc import Callable
from typing import Any

from daphne.ws_protocol import WebSocketProtocol

from channels_core.jobs import leases
from channels_core.log.writer import writer
from channels_core.wakeups import hub
from ops.serving import shutdown
from screening.process import stop_screener

logger = logging.getLogger(__name__)

_SERVICE_RESTART = 1012
_CLOSE_HANDSHAKE_SECONDS = 1
_POLL_SECONDS = 0.02


def open_sockets(server: Any) -> list[Any]:
    return [
        protocol
        for protocol in server.connections
        if isinstance(protocol, WebSocketProtocol) and protocol.state == protocol.STATE_OPEN
    ]


async def drain(server: Any) -> None:
    """Call once the port is closed. When this returns, the process must end."""
    deadline = time.monotonic() + shutdown.GRACE_SECONDS
    leases.stop_claiming()
    hub.close()
    screener = asyncio.create_task(asyncio.to_thread(stop_screener))
    closed: list[Any] = []

    def is_idle() -> bool:
        sockets = open_sockets(server)
        for socket in sockets:
            socket.muted = True  # later frames are ignored
        unread = any(not socket.application_queue.empty() for socket in sockets)
        return writer.is_idle() and not unread

    def close_sockets() -> None:
        for socket in open_sockets(server):
            socket.sendCloseFrame(code=_SERVICE_RESTART)
            closed.append(socket)

    await _wait_until(is_idle, deadline)
    close_sockets()
    if not await _wait_until(lambda: is_idle() and not _has_open_requests(server), deadline):
        logger.warning("Some requests were not answered within %d s", shutdown.GRACE_SECONDS)
    close_sockets()  # those that were still opening
    close_by = time.monotonic() + _CLOSE_HANDSHAKE_SECONDS
    await _wait_until(lambda: all(each.state == each.STATE_CLOSED for each in closed), close_by)
    await screener
    if await asyncio.to_thread(leases.drain_jobs, deadline):
        os._exit(0)  # their threads must not work on, now that others may take those jobs


def _has_open_requests(server: Any) -> bool:
    return any(
        "disconnected" not in details and not isinstance(protocol, WebSocketProtocol)
        for protocol, details in server.connections.items()
    )


async def _wait_until(is_done: Callable[[], bool], deadline: float) -> bool:
    """It must hold for three polls in a row, since work may be passing between two stages."""
    streak = 0
    while streak < 3 and time.monotonic() < deadline:
        streak = streak + 1 if is_done() else 0
        await asyncio.sleep(_POLL_SECONDS)
    return is_done()
