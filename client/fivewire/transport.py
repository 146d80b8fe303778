"""HTTP through httpx's transport API. Failures are raised as `OSError`.

Unlike `httpx.Client`, a transport has no cookies, redirects or proxies from the environment, so the
token goes only to the configured server. Each one here holds a single connection, since httpcore
scans its whole pool on every request, which is slow when many tasks share a client.
"""

import asyncio
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import httpx

from fivewire.base import NotConnected, Request, Response
from fivewire.settings import Address

_KEEP_ALIVE = httpx.Limits(keepalive_expiry=None)


class HttpxTransport:
    def __init__(self, address: Address) -> None:
        self._origin = _origin(address)
        self._http = httpx.HTTPTransport(ssl_context(address), limits=_KEEP_ALIVE)

    def send(self, request: Request) -> Response:
        with _as_os_errors():
            response = self._http.handle_request(_to_httpx(request, self._origin))
            return Response(response.status_code, response.read())

    def close(self) -> None:
        self._http.close()


class AsyncHttpxTransport:
    """Usable only on the event loop that made it."""

    def __init__(self, address: Address) -> None:
        self.loop = asyncio.get_running_loop()
        self._origin = _origin(address)
        self._http = httpx.AsyncHTTPTransport(ssl_context(address), limits=_KEEP_ALIVE)

    async def send(self, request: Request) -> Response:
        with _as_os_errors():
            response = await self._http.handle_async_request(_to_httpx(request, self._origin))
            return Response(response.status_code, await response.aread())

    async def close(self) -> None:
        with suppress(RuntimeError):  # its loop has ended
            await self._http.aclose()


def ssl_context(address: Address) -> ssl.SSLContext:
    """Trusts the system's authorities, not certifi's. Plain HTTP skips the cost of loading them."""
    return ssl.create_default_context() if address.tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _origin(address: Address) -> httpx.URL:
    try:
        return httpx.URL(address.url)
    except (httpx.InvalidURL, ValueError) as error:
        raise NotConnected(str(error)) from None


def _to_httpx(request: Request, origin: httpx.URL) -> httpx.Request:
    wait = request.read_timeout
    timeout = {"connect": request.connect_timeout, "read": wait, "write": wait}
    return httpx.Request(
        request.method,
        origin,
        headers=request.headers,
        stream=httpx.ByteStream(request.body),
        # A `target` is sent as it is, which saves parsing a URL for each request.
        extensions={"target": request.target.encode(), "timeout": timeout},
    )


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        unsent = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        cause = "timed out" if isinstance(error, httpx.TimeoutException) else str(error).rstrip(".")
        raise (NotConnected if unsent else OSError)(cause or "the connection broke") from None
