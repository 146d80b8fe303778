"""/ws/v1/agent: send, receive and acknowledge over one connection.

Plain ASGI, because a Channels consumer hops to a thread for every frame.
"""

import asyncio
from collections.abc import Awaitable
from typing import Any

import orjson
from pydantic import Field

from channels_core.control.gate.asking import ToolCall
from channels_core.errors import Invalid, Rejected, Unauthorized
from channels_core.messages import exchange
from channels_core.messages.schemas import MAX_BATCH, Acks, Batch, Send
from channels_core.messages.sending import as_error
from channels_core.teams.roster import Actor, current_roster
from channels_core.text import clean, quoted
from channels_core.threads import in_thread
from channels_core.validation import Strict, parse, read_json
from console.serving.scopes import Receive, Scope, SendEvent, query_of, token_holder

_FRAME_BYTES = 256 * 1024  # well under the 1 MiB at which many clients hang up
_UNANSWERED = 2000


class Options(Strict):
    window: int = Field(50, ge=0, le=MAX_BATCH)


async def agent_socket(scope: Scope, receive: Receive, send: SendEvent) -> None:
    await receive()
    try:
        actor = await token_holder(scope)
        roster = await in_thread(current_roster, actor.team_id)
        roster.admit(actor)
    except Unauthorized:
        await send({"type": "websocket.close"})
        return
    await send({"type": "websocket.accept"})
    connection = _Connection(actor, receive, send)
    try:
        options = parse(Options, query_of(scope))
        await connection.write({"type": "hello", "team": roster.name, "name": actor.name})
        await connection.run(options.window)
    except Rejected as rejection:
        await connection.write({"type": "error", **as_error(rejection)})
        await send({"type": "websocket.close", "code": 4000 + rejection.code})


class _Connection:
    def __init__(self, actor: Actor, receive: Receive, send: SendEvent) -> None:
        self._actor, self._receive, self._send = actor, receive, send
        self._pending: asyncio.Queue[tuple[Any, str, Awaitable[Any]]] = asyncio.Queue(_UNANSWERED)

    async def run(self, window: int) -> None:
        loops = [self._read(), self._answer(), self._push(window)]
        tasks = [asyncio.create_task(loop) for loop in loops]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            await asyncio.gather(*done)
        finally:
            for task in tasks:
                task.cancel()

    async def write(self, frame: dict[str, Any]) -> None:
        await self._send({"type": "websocket.send", "text": orjson.dumps(frame).decode()})

    async def _read(self) -> None:
        while (event := await self._receive())["type"] == "websocket.receive":
            frame_id, kind = None, ""
            try:
                frame = read_json(event.get("text") or event.get("bytes") or "")
                if not isinstance(frame, dict):
                    raise Invalid("A frame is a JSON object with a 'type'.")
                frame_id, kind = _checked_id(frame.pop("id", None)), frame.pop("type", None)
                outcome = self._start(kind, frame)
            except Rejected as rejection:
                outcome = failed = asyncio.get_running_loop().create_future()
                failed.set_exception(rejection)
            await self._pending.put((frame_id, kind, outcome))

    def _start(self, kind: object, frame: dict[str, Any]) -> Awaitable[Any]:
        match kind:
            case "send":
                return exchange.send(self._actor, [parse(Send, frame)])
            case "batch":
                return exchange.send(self._actor, parse(Batch, frame).messages)
            case "ack":
                return exchange.acknowledge(self._actor, parse(Acks, frame).seqs)
            case "gate":
                return exchange.gate(self._actor, parse(ToolCall, frame))
        raise Invalid(f"type: it should be 'send', 'batch', 'ack' or 'gate', not {quoted(kind)}")

    async def _answer(self) -> None:
        """Answer frames in the order in which they came."""
        while True:
            frame_id, kind, outcome = await self._pending.get()
            try:
                # What was sent before a close is still carried out; only the gate stops waiting.
                result = await (outcome if kind == "gate" else asyncio.shield(outcome))
            except Unauthorized:
                raise
            except Rejected as rejection:
                result = as_error(rejection)
            else:
                if kind == "send":
                    [result] = result
                elif kind == "batch":
                    result = {"results": result}
            await self.write({"type": "result", "id": frame_id, **result})

    async def _push(self, window: int) -> None:
        told = None
        async for messages, situation in exchange.follow_inbox(self._actor, window):
            if situation != told:
                await self.write({"type": "state", **situation})
                told = situation
            frame: list[orjson.Fragment] = []
            size = 0
            for message in messages:
                encoded = orjson.dumps(message)
                if frame and size + len(encoded) > _FRAME_BYTES:
                    await self.write({"type": "messages", "messages": frame})
                    frame, size = [], 0
                frame.append(orjson.Fragment(encoded))
                size += len(encoded)
            if frame:
                await self.write({"type": "messages", "messages": frame})


def _checked_id(frame_id: object) -> str | int | None:
    if isinstance(frame_id, str) and len(frame_id) <= 200:
        return clean(frame_id)
    if frame_id is None or (isinstance(frame_id, int) and abs(frame_id) < 2**63):
        return frame_id
    raise Invalid("id: it should be a whole number or up to 200 characters")
