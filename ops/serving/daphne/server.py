"""Daphne, set up for this application.

This package depends on the internals of Daphne and Twisted, so pyproject.toml bounds both. Each
override has a test that fails without it: see tests/ops/serving/test_daphne.py.
"""

import asyncio
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from daphne.server import Server, twisted_loop
from django.conf import settings
from django.utils.module_loading import import_string
from twisted.internet import reactor
from twisted.logger import globalLogPublisher
from twisted.web.http import HTTPFactory

from channels_core.schemas import MAX_REQUEST_BYTES
from channels_core.wakeups import hub
from ops.background import start_background
from ops.monitoring import metrics
from ops.serving import shutdown
from ops.serving.daphne.backpressure import FlowControlledWebSocket, Writable
from ops.serving.daphne.drain import drain, open_sockets
from ops.serving.daphne.limits import LimitedChannel, LimitedRequest, throttle_large_bodies
from web.asgi import Scope

logger = logging.getLogger(__name__)


class _Request(LimitedRequest):
    def handle_reply(self, message: dict[str, Any]) -> None:
        if hub.closing and self.channel and message["type"] == "http.response.start":
            self.setHeader(b"Connection", b"close")  # so that its next request goes elsewhere
            self.channel.persistent = False
        super().handle_reply(message)

    def handle_exception(self, exception: BaseException) -> None:
        """Daphne would start a second response, and the error from that ends its reaper loop."""
        if not self._response_started:
            super().handle_exception(exception)
        elif self.channel and not self.finished:
            self.channel.transport.abortConnection()  # so that the client sees it is incomplete


class _Factory(HTTPFactory):
    server: Server  # Daphne's requests look for it here

    def protocol(self) -> Any:
        channel: Any = LimitedChannel()  # type: ignore[no-untyped-call]
        # Twisted would parse forms on the event loop.
        channel.requestFactory = partial(_Request, parsePOSTFormSubmission=False)
        return channel

    def log(self, request: Any) -> None:
        """In place of the access log, which Twisted would format only for Daphne to discard."""
        metrics.record_response(request.path.decode("latin-1"), request.code, request.duration())


class _Server(Server):  # type: ignore[misc]
    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        """Send on a WebSocket, or stream a response, no faster than the client reads."""
        if message["type"] == "websocket.send":
            await protocol.writable.wait()
            if protocol.state != protocol.STATE_OPEN:  # closing, when a send would raise
                return
        if not message.get("more_body") or getattr(protocol, "channel", None) is None:
            await super().handle_reply(protocol, message)
            return
        channel, writable = protocol.channel, Writable()
        channel.registerProducer(writable, True)
        try:
            await super().handle_reply(protocol, message)
            await writable.wait()
        finally:
            channel.unregisterProducer()

    def create_application(self, protocol: Any, scope: Scope) -> Any:
        if getattr(protocol, "spool", None):
            scope["spooled_by"] = protocol
        return super().create_application(protocol, scope)

    def kill_all_applications(self) -> Any:
        # Daphne assumes that every connection has an application, which a half-read one has not.
        self.connections: dict[object, Mapping[str, object]] = {
            protocol: details
            for protocol, details in self.connections.items()
            if "application_instance" in details
        }
        return super().kill_all_applications()


def _log_twisted_error(event: dict[str, Any]) -> None:
    """Twisted drops a connection whose handling raises, and Daphne throws its log away."""
    if failure := event.get("log_failure"):
        logger.error("Twisted met a fault", exc_info=failure.value)
    elif event.get("log_format", "").startswith(("Could not accept", "EMFILE encountered")):
        logger.error("Connections are being dropped, for want of file handles or memory")


def serve(listener: socket.socket, on_ready: Callable[[], object]) -> None:
    """Serve on a bound socket until a signal stops the process."""

    def started() -> None:
        globalLogPublisher.addObserver(_log_twisted_error)  # type: ignore[arg-type]
        factory = _Factory()
        factory.server = server
        server.ws_factory.protocol = FlowControlledWebSocket
        server.ws_factory.setProtocolOptions(failByDrop=False)  # send a close code and a reason
        listener.setblocking(False)
        port = reactor.adoptStreamPort(listener.fileno(), listener.family, factory)
        listener.close()  # the reactor has its own copy
        twisted_loop.call_soon(listen_for_signals, port)
        twisted_loop.call_soon(start_background)
        twisted_loop.call_soon(on_ready)

    def listen_for_signals(port: Any) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            twisted_loop.add_signal_handler(number, signalled.set)
        tasks.append(twisted_loop.create_task(stop_on_signal(port)))

    async def stop_on_signal(port: Any) -> None:
        await signalled.wait()
        logger.info("Stopping")
        shutdown.start_exit_timer()
        port.doRead()  # connections in the listen backlog would be reset
        port.stopListening()
        await drain(server)
        server.stop()

    signalled = asyncio.Event()
    tasks: list[asyncio.Task[None]] = []
    metrics.open_sockets.set_function(lambda: len(open_sockets(server)))
    server = _Server(
        throttle_large_bodies(import_string(settings.ASGI_APPLICATION)),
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
    gc.enable()
    server.run()
