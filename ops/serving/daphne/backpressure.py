"""Back-pressure. Daphne buffers without limit, in both directions."""

import asyncio
from typing import Any

from daphne.ws_protocol import WebSocketProtocol

_MOST_UNREAD_BYTES = 1024 * 1024
_FRAME_OVERHEAD = 256  # so that empty frames count too
_LOOK_AGAIN_SECONDS = 0.005


class Valve:
    """A Twisted producer that only tells whether the client is keeping up."""

    def __init__(self) -> None:
        self.open = asyncio.Event()
        self.open.set()
        self.pauseProducing = self.open.clear
        self.resumeProducing = self.stopProducing = self.open.set


class PacedSocket(WebSocketProtocol):  # type: ignore[misc]
    """Stops reading while the application is behind, and has a valve for it to wait on."""

    _unread = 0
    _paused = False

    def connectionMade(self) -> None:
        super().connectionMade()
        self.valve = Valve()
        self.transport.unregisterProducer()  # the HTTP channel that it was upgraded from
        self.transport.registerProducer(self.valve, True)

    def connectionLost(self, reason: Any) -> None:
        self.valve.open.set()
        super().connectionLost(reason)

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        if self.application_queue.empty():
            self._unread = 0
        super().onMessage(payload, isBinary)
        self._unread += len(payload) + _FRAME_OVERHEAD
        if self._unread > _MOST_UNREAD_BYTES and not self._paused:
            self._paused = True
            self.transport.pauseProducing()
            self._resume_once_read()

    def _resume_once_read(self) -> None:
        if self.application_queue.empty() or self.state != self.STATE_OPEN:
            self._paused = False
            self.transport.resumeProducing()
        else:
            asyncio.get_running_loop().call_later(_LOOK_AGAIN_SECONDS, self._resume_once_read)
