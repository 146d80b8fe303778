"""Daphne, set up for this application."""

import asyncio
import gc
import socket
import sys
from collections.abc import Callable
from io import BytesIO
from typing import Any

import orjson
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.server import Server, twisted_loop
from twisted.internet import reactor

from channels_core.messages.schemas import MAX_REQUEST_BYTES
from console.asgi import application
from console.serving.background import start_background
from console.serving.flow import PacedSocket, Valve

MAX_UPLOAD_BYTES = 25 * 1024 * 1024  # the largest that any route takes


class _BoundedRequest(WebRequest):  # type: ignore[misc]
    """Daphne spools a whole body before the application sees it. This stops at a limit."""

    _received = 0
    content: Any

    def gotLength(self, length: int | None) -> None:
        self._parsePOSTFormSubmission = False  # Twisted would parse forms on the event loop
        super().gotLength(length)
        if length and length > MAX_UPLOAD_BYTES:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > MAX_UPLOAD_BYTES:
            self._refuse()
        if self.content is not _DISCARDED:
            super().handleContentChunk(data)

    def requestReceived(self, command: bytes, path: bytes, version: bytes) -> None:
        if self.content is _DISCARDED:
            self.content = None
            self.channel.loseConnection()
        else:
            super().requestReceived(command, path, version)

    def connectionLost(self, reason: object) -> None:
        if self.content is _DISCARDED:
            self.content = None
        super().connectionLost(reason)

    def _refuse(self) -> None:
        """Answer now, but read on for a while: many clients send all before they look."""
        if self.content is _DISCARDED:
            return
        self.content.close()
        self.content = _DISCARDED
        body = orjson.dumps({"detail": "A request may be 25 MB at most."})
        transport = self.channel.transport
        transport.write(
            b"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/json\r\n"
            b"Connection: close\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
        )
        twisted_loop.call_later(5, transport.loseConnection)


_DISCARDED = BytesIO()


class _Factory(HTTPFactory):  # type: ignore[misc]
    def buildProtocol(self, addr: object) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = _BoundedRequest
        return protocol


class _Server(Server):  # type: ignore[misc]
    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Hold a socket or a streamed response to its reader's pace."""
        if message["type"] == "websocket.send":
            await protocol.valve.open.wait()
        if not message.get("more_body") or getattr(protocol, "channel", None) is None:
            await super().handle_reply(protocol, message)
            return
        channel, valve = protocol.channel, Valve()
        channel.registerProducer(valve, True)
        try:
            await super().handle_reply(protocol, message)
            await valve.open.wait()
        finally:
            channel.unregisterProducer()

    def kill_all_applications(self) -> Any:
        # Daphne assumes that every connection has an application, which a half-read one has not.
        self.connections: dict[Any, dict[str, Any]] = {
            protocol: details
            for protocol, details in self.connections.items()
            if "application_instance" in details
        }
        return super().kill_all_applications()


def serve(listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Serve on a bound socket until a signal stops the process."""

    def started() -> None:
        server.http_factory = _Factory(server)
        server.ws_factory.protocol = PacedSocket
        listener.setblocking(False)
        reactor.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)
        twisted_loop.call_soon(start_background)
        twisted_loop.call_soon(on_ready)

    server = _Server(
        application,
        endpoints=["adopted"],
        ready_callable=started,
        request_buffer_size=1024 * 1024,
        websocket_max_message_size=MAX_REQUEST_BYTES,
        websocket_max_frame_size=MAX_REQUEST_BYTES,
        server_name="fivewire",
        verbosity=0,
    )
    server.endpoints = []  # the constructor insists on one, but the socket is already bound
    asyncio.set_event_loop(twisted_loop)
    sys.setswitchinterval(0.001)  # the writer thread needs the GIL back after each statement
    gc.freeze()  # what start-up loaded never dies, so the collector need not walk it
    server.run()
