"""A response that fails after it has begun."""

from typing import Any


class BreaksOff:
    """Daphne would start a second response, and the error from that ends its reaping of requests.

    A connection dropped before the last chunk tells the reader that what it has is not the whole.
    """

    def handle_exception(self: Any, exception: BaseException) -> None:
        if not self._response_started:
            super().handle_exception(exception)  # type: ignore[misc]
        elif self.channel and not self.finished:
            self.channel.transport.abortConnection()
