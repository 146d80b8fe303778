"""Daphne, set up for this application."""

import asyncio
import gc
import logging
import signal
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
from channels_core.wake import hub
from console.asgi import application
from console.serving import deadline, stopping, traffic
from console.serving.background import start_background
from console.serving.flow import PacedSocket, Valve

logger = logging.getLogger(__name__)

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

    def handle_reply(self, message: dict[str, Any]) -> None:
        if hub.closing and self.channel and message["type"] == "http.response.start":
            self.setHeader(b"Connection", b"close")  # so that its next request goes elsewhere
            self.channel.persistent = False
        super().handle_reply(message)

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
            if protocol.state != protocol.STATE_OPEN:  # closing, when a send would raise
                return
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

    def log_action(self, protocol: str, action: str, details: dict[str, Any]) -> None:
        if protocol == "http":
            traffic.note_answer(details["path"], details["status"], details["time_taken"])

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
        port = reactor.adoptStreamPort(listener.fileno(), listener.family, server.http_factory)
        listener.close()  # the reactor has its own copy
        twisted_loop.call_soon(listen_for_signals, port)
        twisted_loop.call_soon(start_background)
        twisted_loop.call_soon(on_ready)

    def listen_for_signals(port: Any) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            twisted_loop.add_signal_handler(number, told_to_stop.set)
        tasks.append(twisted_loop.create_task(stop_when_told(port)))

    async def stop_when_told(port: Any) -> None:
        await told_to_stop.wait()
        logger.info("Stopping")
        deadline.exit_in_time()
        port.doRead()  # callers who are already in the queue would be reset
        port.stopListening()
        await stopping.drain(server)
        server.stop()

    told_to_stop = asyncio.Event()
    tasks: list[asyncio.Task[None]] = []
    traffic.count_sockets = lambda: len(stopping.open_sockets(server))
    server = _Server(
        application,
        endpoints=["adopted"],
        ready_callable=started,
        signal_handlers=False,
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
