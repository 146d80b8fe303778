"""Stopping a server without losing an answer. Daphne would cancel whatever is under way."""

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
from ops.serving.shutdown import GRACE_SECONDS
from screening.process import stop_screener

logger = logging.getLogger(__name__)

SERVICE_RESTART = 1012
_GOODBYE_SECONDS = 1
_LOOK_EVERY_SECONDS = 0.02


def open_sockets(server: Any) -> list[Any]:
    return [
        protocol
        for protocol in server.connections
        if isinstance(protocol, WebSocketProtocol) and protocol.state == protocol.STATE_OPEN
    ]


async def drain(server: Any) -> None:
    """Call once the port is closed. When this returns, the process must end."""
    deadline = time.monotonic() + GRACE_SECONDS
    leases.stop_claiming()
    hub.close()
    screener = asyncio.create_task(asyncio.to_thread(stop_screener))
    closed: list[Any] = []

    def is_settled() -> bool:
        sockets = open_sockets(server)
        for socket in sockets:
            socket.muted = True  # later frames go unanswered, and are not carried out either
        unread = any(not socket.application_queue.empty() for socket in sockets)
        return writer.is_idle() and not unread

    def close_sockets() -> None:
        for socket in open_sockets(server):
            socket.sendCloseFrame(code=SERVICE_RESTART)
            server.protocol_disconnected(socket)  # or the application would write to it
            closed.append(socket)

    await _until(is_settled, deadline)
    close_sockets()
    if not await _until(lambda: is_settled() and not _is_answering(server), deadline):
        logger.warning("Some requests were not answered within %d s", GRACE_SECONDS)
    close_sockets()  # those that were still opening
    goodbye = time.monotonic() + _GOODBYE_SECONDS
    await _until(lambda: all(each.state == each.STATE_CLOSED for each in closed), goodbye)
    await screener
    if await asyncio.to_thread(leases.drain_jobs, deadline):
        os._exit(0)  # their threads must not work on, now that others may take those jobs


def _is_answering(server: Any) -> bool:
    return any(
        "disconnected" not in details and not isinstance(protocol, WebSocketProtocol)
        for protocol, details in server.connections.items()
    )


async def _until(is_done: Callable[[], bool], deadline: float) -> bool:
    """Done must hold on three looks running, so that what one step hands on is seen in the next."""
    looks = 0
    while looks < 3 and time.monotonic() < deadline:
        looks = looks + 1 if is_done() else 0
        await asyncio.sleep(_LOOK_EVERY_SECONDS)
    return is_done()
