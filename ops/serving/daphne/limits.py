"""Bounds on a request before the application, and so any check of who is asking, sees it.

Daphne spools a whole body to disk, and then puts all of it in memory at once.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import ExitStack
from http import HTTPStatus
from io import BytesIO
from typing import IO, Any, NamedTuple

import orjson
from daphne.http_protocol import WebRequest
from twisted.web.http import HTTPChannel

from alerts.formats.registry import MAX_BYTES as MAX_UPLOAD_BYTES
from channels_core.errors import Rejected, TooLarge, Unavailable
from channels_core.schemas import MAX_REQUEST_BYTES
from web.asgi import Receive, Scope, SendEvent

_MIB = 1024 * 1024
_LARGE = _MIB  # a body up to this size is never counted or kept waiting
_MOST_SPOOLED = 512 * _MIB
_SECONDS_TO_ARRIVE = 300
_SECONDS_IN_A_TURN = 10  # a call that then waits, as at the gate, lets the next one in
_SECONDS_TO_LINGER = 5
_turns = asyncio.Semaphore(2)
_spooled: dict[object, int] = {}
_DISCARDED = BytesIO()


class _Limit(NamedTuple):
    paths: re.Pattern[bytes]
    size: int
    refusal: str


_LIMITS = [
    _Limit(
        re.compile(rb"/api/v1/(alerts(\?|$)|hooks/)|/teams/[^/]+/audit/import/"),
        MAX_UPLOAD_BYTES,
        "An upload may be 25 MB at most.",
    ),
    _Limit(
        re.compile(rb"/(api|teams|new-team)/"),
        MAX_REQUEST_BYTES,
        "This request may be 8 MiB at most.",
    ),
    _Limit(re.compile(rb"/mcp"), 4 * _MIB, "An MCP request may be 4 MiB at most."),
    _Limit(re.compile(rb""), 64 * 1024, "This request may be 64 KiB at most."),
]
_ALWAYS_FITS = min(limit.size for limit in _LIMITS)


class BoundedChannel(HTTPChannel):
    """Twisted would hang up on too many headers, or answer a bare 400."""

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
        _answer(self.transport, 431, detail)
        self.loseConnection()  # type: ignore[no-untyped-call]


class BoundedRequest(WebRequest):  # type: ignore[misc]
    """Stops at the route's limit, and leaves a large body on disk for `taking_turns`."""

    _received = 0
    _deadline: asyncio.TimerHandle | None = None
    spool: IO[bytes] | None = None
    content: Any

    def gotLength(self, length: int | None) -> None:
        self._parsePOSTFormSubmission = False  # Twisted would parse forms on the event loop
        super().gotLength(length)
        if length and length > _ALWAYS_FITS:
            self._check(length)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > _ALWAYS_FITS:
            self._check(self._received)
        if self.content is not _DISCARDED:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.content is _DISCARDED:
            self.content = None
            self.channel.loseConnection()
            return
        if self._deadline:
            self._deadline.cancel()
            self.spool, self.content = self.content, BytesIO()
        super().requestReceived(command, path, version)
        if self.application_queue is None:  # no application was started for it
            self.drop_spool()

    def connectionLost(self, reason: object) -> None:
        if self._deadline and not self.spool:
            self._deadline.cancel()
            self.drop_spool()
        if self.content is _DISCARDED:
            self.content = None
        super().connectionLost(reason)

    def drop_spool(self) -> None:
        _spooled.pop(self, None)
        if self.spool:
            self.spool.close()

    def _check(self, size: int) -> None:
        if self.content is _DISCARDED:
            return
        limit = next(limit for limit in _LIMITS if limit.paths.match(self.channel._path))
        if size > limit.size:
            self._refuse(TooLarge(limit.refusal))
        elif self._received > _LARGE:
            _spooled[self] = self._received
            self._deadline = self._deadline or asyncio.get_running_loop().call_later(
                _SECONDS_TO_ARRIVE, self._refuse, _TooSlow("A body may take 5 minutes to arrive.")
            )
            if sum(_spooled.values()) > _MOST_SPOOLED:
                self._refuse(Unavailable("512 MiB of large requests are waiting. Try again."))

    def _refuse(self, why: Rejected) -> None:
        """Answer now, but read on for a while: many clients send all before they look."""
        if self._deadline:
            self._deadline.cancel()
        self.drop_spool()
        self.content.close()
        self.content = _DISCARDED
        transport = self.channel.transport
        _answer(transport, why.code, why.detail)
        asyncio.get_running_loop().call_later(_SECONDS_TO_LINGER, transport.loseConnection)


class _TooSlow(Rejected):
    code = 408


def _answer(transport: Any, status: int, detail: str) -> None:
    body = orjson.dumps({"detail": detail})
    retry = "Retry-After: 5\r\n" if status == 503 else ""
    head = (
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nContent-Type: application/json\r\n"
        f"{retry}Connection: close\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    transport.write(head.encode() + body)


Application = Callable[[Scope, Receive, SendEvent], Awaitable[None]]


def taking_turns(application: Application) -> Application:
    """Hand over a large body only as it is asked for, and only a few at a time."""

    async def with_large_body(scope: Scope, receive: Receive, send: SendEvent) -> None:
        request = scope.pop("spooled_by")
        spool, turn, has_asked = request.spool, ExitStack(), False

        async def read() -> Any:
            nonlocal has_asked
            if not has_asked:
                has_asked = True
                await receive()  # the empty body that Daphne was left with
                await _turns.acquire()
                turn.callback(_release_soon())
                spool.seek(0)
            if spool.closed:
                return await receive()
            chunk = spool.read(_MIB)
            if not chunk:
                request.drop_spool()
            return {"type": "http.request", "body": chunk, "more_body": bool(chunk)}

        with turn:
            turn.callback(request.drop_spool)
            await application(scope, read, send)

    def choose(scope: Scope, receive: Receive, send: SendEvent) -> Awaitable[None]:
        return (with_large_body if "spooled_by" in scope else application)(scope, receive, send)

    return choose


def _release_soon() -> Callable[[], None]:
    """Ends the turn when it is called or when the time is up, whichever comes first."""

    def release() -> None:
        if not timer.cancelled():
            timer.cancel()
            _turns.release()

    timer = asyncio.get_running_loop().call_later(_SECONDS_IN_A_TURN, release)
    return release
