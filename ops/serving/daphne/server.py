"""Daphne, set up for this application."""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any

from daphne.http_protocol import HTTPFactory
from daphne.server import Server, twisted_loop
from django.conf import settings
from django.utils.module_loading import import_string
from twisted.internet import reactor
from twisted.logger import globalLogPublisher
from twisted.web.http import _GenericHTTPChannelProtocol

from channels_core.schemas import MAX_REQUEST_BYTES
from channels_core.wakeups import hub
from ops.background import start_background
from ops.monitoring import traffic
from ops.serving import shutdown
from ops.serving.daphne import drain
from ops.serving.daphne.backpressure import PacedSocket, Valve
from ops.serving.daphne.breaking_off import BreaksOff
from ops.serving.daphne.limits import BoundedChannel, BoundedRequest, taking_turns

logger = logging.getLogger(__name__)


class _Request(BreaksOff, BoundedRequest):
    def handle_reply(self, message: dict[str, Any]) -> None:
        if hub.closing and self.channel and message["type"] == "http.response.start":
            self.setHeader(b"Connection", b"close")  # so that its next request goes elsewhere
            self.channel.persistent = False
        super().handle_reply(message)


class _Factory(HTTPFactory):  # type: ignore[misc]
    def protocol(self) -> Any:
        return _GenericHTTPChannelProtocol(BoundedChannel())  # type: ignore[no-untyped-call]

    def buildProtocol(self, addr: object) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = _Request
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

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        if getattr(protocol, "spool", None):
            scope["spooled_by"] = protocol
        return super().create_application(protocol, scope)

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


def _report(event: dict[str, Any]) -> None:
    """Twisted drops a connection whose handling raises, and Daphne throws its log away."""
    if failure := event.get("log_failure"):
        logger.error("Twisted met a fault", exc_info=failure.value)
    elif event.get("log_format", "").startswith(("Could not accept", "EMFILE encountered")):
        logger.error("Connections are being dropped, for want of file handles or memory")


def serve(listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Serve on a bound socket until a signal stops the process."""

    def started() -> None:
        globalLogPublisher.addObserver(_report)  # type: ignore[arg-type]
        server.http_factory = _Factory(server)
        server.ws_factory.protocol = PacedSocket
        server.ws_factory.failByDrop = False  # say why, as for a frame that is too long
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
        shutdown.start_exit_timer()
        port.doRead()  # callers who are already in the queue would be reset
        port.stopListening()
        await drain.drain(server)
        server.stop()

    told_to_stop = asyncio.Event()
    tasks: list[asyncio.Task[None]] = []
    traffic.count_sockets = lambda: len(drain.open_sockets(server))
    server = _Server(
        taking_turns(import_string(settings.ASGI_APPLICATION)),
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
