"""What goes out to one page. Daphne's send never blocks, so the page acknowledges each frame."""

import asyncio
from collections.abc import Mapping

import orjson

from channels_core.errors import Invalid
from web.asgi import SendEvent

FRAME_BYTES = 64 * 1024
WINDOW = 16  # frames that may be on their way; so at most 1 MiB waits for a stalled page
_MORE, _LAST = b"+", b"."


class WindowedSender:
    def __init__(self, send: SendEvent) -> None:
        self._send = send
        self._room = asyncio.BoundedSemaphore(WINDOW)
        self._writing = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._room.locked() or self._writing.locked()

    def acknowledge(self) -> None:
        try:
            self._room.release()
        except ValueError:
            raise Invalid("More frames were acknowledged than were sent.") from None

    async def write(self, update: Mapping[str, object]) -> None:
        """Send JSON in as many frames as it takes. The page applies it whole or not at all."""
        data = orjson.dumps(update, option=orjson.OPT_NON_STR_KEYS)  # such as a `Channel`
        async with self._writing:
            for start in range(0, len(data), FRAME_BYTES):
                end = start + FRAME_BYTES
                await self._room.acquire()
                mark = _MORE if end < len(data) else _LAST
                await self._send({"type": "websocket.send", "bytes": mark + data[start:end]})
