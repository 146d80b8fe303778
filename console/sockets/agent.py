"""/ws/v1/agent: send, receive and acknowledge over one connection.

Plain ASGI, because a Channels consumer hops to a thread for every frame.
"""

import asyncio
from collections.abc import Awaitable
from typing import Any

from pydantic import Field

from channels_core.errors import Invalid, Rejected, Unauthorized, Unavailable
from channels_core.messages import async_api
from channels_core.messages.dispatch import error_result
from channels_core.schemas import MAX_BATCH, Acks, Batch, Send
from channels_core.text import clean, quoted
from channels_core.validation import Strict, parse, read_json
from console.sockets.frames import TokenSocket, pack_frames, run_until_first_done, token_socket
from control.services.gate import ask_gate
from control.tool_calls import ToolCall
from web.asgi import Scope, query_params

# So up to 2,000 small frames, or two of the largest, wait for their results.
_MAX_PENDING_BYTES, _MIN_FRAME_BYTES = 8_000_000, 4000


class Options(Strict):
    window: int = Field(50, ge=0, le=MAX_BATCH)


@token_socket
async def agent_socket(socket: TokenSocket, scope: Scope) -> None:
    options = parse(Options, query_params(scope))
    await socket.write({"type": "hello", "team": socket.roster.name, "name": socket.actor.name})
    await _Connection(socket).run(options.window)


class _Connection:
    def __init__(self, socket: TokenSocket) -> None:
        self._socket, self._actor = socket, socket.actor
        self._pending: asyncio.Queue[tuple[Any, str, int, Awaitable[Any]]] = asyncio.Queue()
        self._pipeline = async_api.SendPipeline(socket.actor)
        self._pending_bytes = 0
        self._responded = asyncio.Event()

    async def run(self, window: int) -> None:
        await run_until_first_done(self._read(), self._respond(), self._push(window))

    async def _read(self) -> None:
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            frame_id, kind, raw = None, "", event.get("text") or event.get("bytes") or ""
            try:
                frame = read_json(raw)
                if not isinstance(frame, dict):
                    raise Invalid("A frame is a JSON object with a 'type'.")
                frame_id, kind = _checked_id(frame.pop("id", None)), frame.pop("type", None)
                outcome = self._start(kind, frame)
            except Rejected as rejection:
                outcome = failed = asyncio.get_running_loop().create_future()
                failed.set_exception(rejection)
            size = max(len(raw), _MIN_FRAME_BYTES)
            self._pending.put_nowait((frame_id, kind, size, outcome))
            self._pending_bytes += size
            while self._pending_bytes > _MAX_PENDING_BYTES:
                self._responded.clear()
                await self._responded.wait()

    def _start(self, kind: object, frame: dict[str, Any]) -> Awaitable[Any]:
        match kind:
            case "send":
                return self._pipeline.send([parse(Send, frame)])
            case "batch":
                return self._pipeline.send(parse(Batch, frame).messages)
            case "ack":
                # In its turn, so that it cannot commit before a reply that was sent ahead of it.
                return async_api.acknowledge(self._actor, parse(Acks, frame).seqs, urgent=False)
            case "gate":
                return ask_gate(self._actor, parse(ToolCall, frame))
        raise Invalid(f"type: it should be 'send', 'batch', 'ack' or 'gate', not {quoted(kind)}")

    async def _respond(self) -> None:
        """Respond to frames in the order in which they came."""
        while True:
            frame_id, kind, size, outcome = await self._pending.get()
            try:
                # What was sent before a close is still carried out; only the gate stops waiting.
                result = await (outcome if kind == "gate" else asyncio.shield(outcome))
            except Unauthorized:
                raise
            except Unavailable as failure:
                await self._socket.write(
                    {"type": "result", "id": frame_id, **error_result(failure)}
                )
                raise  # no later send would pass, so the client must start again from this one
            except Rejected as rejection:
                result = error_result(rejection)
            else:
                if kind == "send":
                    [result] = result
                elif kind == "batch":
                    result = {"results": result}
            await self._socket.write({"type": "result", "id": frame_id, **result})
            self._pending_bytes -= size
            self._responded.set()

    async def _push(self, window: int) -> None:
        last_status = None
        async for messages, status in async_api.follow_inbox(self._actor, window):
            if status != last_status:
                await self._socket.write({"type": "state", **status})
                last_status = status
            for frame, _ in pack_frames(messages):
                await self._socket.write({"type": "messages", "messages": frame})


def _checked_id(frame_id: object) -> str | int | None:
    if isinstance(frame_id, str) and len(frame_id) <= 200:
        return clean(frame_id)
    if frame_id is None or (isinstance(frame_id, int) and abs(frame_id) < 2**63):
        return frame_id
    raise Invalid("id: it should be a whole number or up to 200 characters")
