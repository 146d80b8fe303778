"""Size limits that apply before the application, and so authentication, sees a request.

Daphne spools a whole body to disk, and then puts all of it in memory at once.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any, NamedTuple

import orjson
from daphne.http_protocol import WebRequest
from twisted.web.http import HTTPChannel

from alerts.formats.registry import MAX_BYTES as MAX_UPLOAD_BYTES
from channels_core.schemas import MAX_REQUEST_BYTES
from web.asgi import Receive, Scope, SendEvent

_MIB = 1024 * 1024
_LARGE_BODY_BYTES = _MIB  # a body up to this size is never counted or kept waiting
_MAX_SPOOLED_BYTES = 512 * _MIB
_BODY_TIMEOUT_SECONDS = 300
_SLOT_SECONDS = 10  # a call that then waits, as at the gate, lets the next one in
_LINGER_SECONDS = 5
_large_body_slots = asyncio.Semaphore(2)
_spooled: dict[object, int] = {}
_DISCARDED = BytesIO()


class _Limit(NamedTuple):
    path_pattern: bytes
    size: int
    detail: str


_LIMITS = [
    _Limit(
        rb"/api/v1/(alerts(\?|$)|hooks/)|/teams/[^/]+/audit/import/",
        MAX_UPLOAD_BYTES,
        "An upload may be 25 MB at most.",
    ),
    _Limit(rb"/(api|teams|new-team)/", MAX_REQUEST_BYTES, "This request may be 8 MiB at most."),
    _Limit(rb"/mcp", 4 * _MIB, "An MCP request may be 4 MiB at most."),
    _Limit(rb"", 64 * 1024, "This request may be 64 KiB at most."),
]
_SMALLEST_LIMIT = min(limit.size for limit in _LIMITS)


class LimitedChannel(HTTPChannel):
    """Twisted would hang up on too many headers, or respond with a bare 400."""

    def lineLengthExceeded(self, line: bytes) -> None:
        self._refuse_headers()

    def _respondToBadRequestAndDisconnect(self) -> None:
        too_long = self._receivedHeaderSize > self.totalHeadersSize
        if too_long or self._receivedHeaderCount > self.maxHeaders:
            self._refuse_headers()
        else:
            super()._respondToBadRequestAndDisconnect()  # type: ignore[no-untyped-call]

    def _refuse_headers(self) -> None:
        detail = "A request's address and headers may be 16 KiB and 500 headers at most."
        _write_error(self.transport, 431, detail)
        self.loseConnection()  # type: ignore[no-untyped-call]


class LimitedRequest(WebRequest):  # type: ignore[misc]
    """Stops at the route's limit, and leaves a large body on disk for `throttle_large_bodies`."""

    _received = 0
    _timeout: asyncio.TimerHandle | None = None
    spool: IO[bytes] | None = None
    content: Any

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        if length and length > _SMALLEST_LIMIT:
            self._check_size(length)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > _SMALLEST_LIMIT:
            self._check_size(self._received)
        if self.content is not _DISCARDED:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.content is _DISCARDED:
            self.content = None
            self.channel.loseConnection()
            return
        if self._timeout:
            self._timeout.cancel()
            self.spool, self.content = self.content, BytesIO()
        super().requestReceived(command, path, version)
        if self.application_queue is None:  # no application was started for it
            self.close_spool()

    def connectionLost(self, reason: object) -> None:
        if self._timeout and not self.spool:
            self._timeout.cancel()
            self.close_spool()
        if self.content is _DISCARDED:
            self.content = None
        super().connectionLost(reason)

    def close_spool(self) -> None:
        _spooled.pop(self, None)
        if self.spool:
            self.spool.close()

    def _check_size(self, size: int) -> None:
        if self.content is _DISCARDED:
            return
        limit = next(each for each in _LIMITS if re.match(each.path_pattern, self.channel._path))
        if size > limit.size:
            self._refuse(413, limit.detail)
        elif self._received > _LARGE_BODY_BYTES:
            _spooled[self] = self._received
            self._timeout = self._timeout or asyncio.get_running_loop().call_later(
                _BODY_TIMEOUT_SECONDS, self._refuse, 408, "A body may take 5 minutes to arrive."
            )
            if sum(_spooled.values()) > _MAX_SPOOLED_BYTES:
                self._refuse(503, "512 MiB of large requests are waiting. Try again.")

    def _refuse(self, status: int, detail: str) -> None:
        """Respond at once, but keep reading: many clients read nothing until they have sent all."""
        if self._timeout:
            self._timeout.cancel()
        self.close_spool()
        self.content.close()
        self.content = _DISCARDED
        transport = self.channel.transport
        _write_error(transport, status, detail)
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, transport.loseConnection)


def _write_error(transport: Any, status: int, detail: str) -> None:
    body = orjson.dumps({"detail": detail})
    retry = "Retry-After: 5\r\n" if status == 503 else ""
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: application/json\r\n"
        f"{retry}Connection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    transport.write(head.encode() + body)


Application = Callable[[Scope, Receive, SendEvent], Awaitable[None]]


def throttle_large_bodies(application: Application) -> Application:
    """ASGI middleware that reads a spooled body only on demand, and only a few at a time."""

    async def with_large_body(scope: Scope, receive: Receive, send: SendEvent) -> None:
        request = scope.pop("spooled_by")
        spool, started = request.spool, False
        slot_timer: asyncio.TimerHandle | None = None

        def release_slot() -> None:
            if slot_timer and not slot_timer.cancelled():
                slot_timer.cancel()
                _large_body_slots.release()

        async def read() -> Any:
            nonlocal started, slot_timer
            if not started:
                started = True
                await receive()  # the empty body that Daphne was left with
                await _large_body_slots.acquire()
                slot_timer = asyncio.get_running_loop().call_later(_SLOT_SECONDS, release_slot)
                spool.seek(0)
            if spool.closed:
                return await receive()
            chunk = spool.read(_MIB)
            if not chunk:
                request.close_spool()
            return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

        try:
            await application(scope, read, send)
        finally:
            release_slot()
            request.close_spool()

    def dispatch(scope: Scope, receive: Receive, send: SendEvent) -> Awaitable[None]:
        return (with_large_body if "spooled_by" in scope else application)(scope, receive, send)

    return dispatch
