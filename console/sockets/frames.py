"""What the sockets for programs share: token authentication, JSON frames, and errors that close."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import orjson

from channels_core.errors import Rejected, Unauthorized
from channels_core.messages.dispatch import error_result
from channels_core.schemas import InboxMessage, LoggedMessage
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.threads import in_thread
from web.asgi import Receive, Scope, SendEvent, authenticate

_FRAME_BYTES = 256 * 1024  # well under the 1 MiB at which many clients hang up


@dataclass
class TokenSocket:
    """An accepted socket, and whose it is."""

    actor: Actor
    roster: Roster
    receive: Receive
    send: SendEvent

    async def write(self, frame: Mapping[str, object]) -> None:
        await self.write_text(orjson.dumps(frame).decode())

    async def write_text(self, text: str) -> None:
        await self.send({"type": "websocket.send", "text": text})


def token_socket(
    handler: Callable[[TokenSocket, Scope], Awaitable[None]],
) -> Callable[[Scope, Receive, SendEvent], Awaitable[None]]:
    async def application(scope: Scope, receive: Receive, send: SendEvent) -> None:
        await receive()
        try:
            actor = await authenticate(scope)
            roster = await in_thread(current_roster, actor.team_id)
            roster.admit(actor)
        except Unauthorized:
            await send({"type": "websocket.close"})
            return
        await send({"type": "websocket.accept"})
        socket = TokenSocket(actor, roster, receive, send)
        try:
            await handler(socket, scope)
        except Rejected as rejection:
            await socket.write({"type": "error", **error_result(rejection)})
            await send({"type": "websocket.close", "code": 4000 + rejection.code})

    return application


async def run_until_first_done(*loops: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(loop) for loop in loops]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        await asyncio.gather(*done)
    finally:
        for task in tasks:
            task.cancel()


def pack_frames(
    messages: Iterable[InboxMessage | LoggedMessage],
) -> Iterator[tuple[list[orjson.Fragment], int]]:
    """As many messages as fit in each frame, with the seq of its last."""
    frame: list[orjson.Fragment] = []
    size = last = 0
    for message in messages:
        encoded = orjson.dumps(message)
        if frame and size + len(encoded) > _FRAME_BYTES:
            yield frame, last
            frame, size = [], 0
        frame.append(orjson.Fragment(encoded))
        size, last = size + len(encoded), message["seq"]
    if frame:
        yield frame, last
