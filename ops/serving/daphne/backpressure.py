"""Backpressure. Daphne buffers without limit, in both directions."""

import asyncio

from daphne.ws_protocol import WebSocketProtocol

_MAX_UNREAD_BYTES = 1024 * 1024
_FRAME_OVERHEAD = 256  # so that empty frames count too
_POLL_SECONDS = 0.005


class Writable(asyncio.Event):
    """A Twisted producer that is set while the send buffer has room, or the client is gone."""

    def __init__(self) -> None:
        super().__init__()
        self.set()

    pauseProducing = asyncio.Event.clear
    resumeProducing = stopProducing = asyncio.Event.set


class FlowControlledWebSocket(WebSocketProtocol):  # type: ignore[misc]
    """Stops reading while the application is behind. A sender waits for `writable`."""

    _unread = 0
    _paused = False

    def connectionMade(self) -> None:
        super().connectionMade()
        self.writable = Writable()
        self.transport.unregisterProducer()  # the HTTP channel that it was upgraded from
        self.transport.registerProducer(self.writable, True)

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        if self.application_queue.empty():
            self._unread = 0
        super().onMessage(payload, isBinary)
        self._unread += len(payload) + _FRAME_OVERHEAD
        if self._unread > _MAX_UNREAD_BYTES and not self._paused:
            self._paused = True
            self.transport.pauseProducing()
            self._resume_once_read()

    def _resume_once_read(self) -> None:
        if self.application_queue.empty() or self.state != self.STATE_OPEN:
            self._paused = False
            self.transport.resumeProducing()
        else:
            asyncio.get_running_loop().call_later(_POLL_SECONDS, self._resume_once_read)
