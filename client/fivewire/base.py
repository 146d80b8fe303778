"""What the blocking and the async client share: settings, requests and retries, with no I/O.

An `Operation` is a generator that either client can run. It yields a `Request` and is sent the
`Response`, or it yields a number of seconds to sleep.
"""

import json
import os
import time
from collections.abc import Generator, Mapping
from typing import Any, NamedTuple, TypeAlias, TypeVar
from urllib.parse import quote, urlencode

from fivewire.errors import FivewireError, Throttled, Unreachable, error_for
from fivewire.settings import find_address, find_token


class Request(NamedTuple):
    method: str
    target: str  # the quoted path and query
    headers: dict[str, str]
    body: bytes
    connect_timeout: float
    read_timeout: float


class Response(NamedTuple):
    status: int
    body: bytes


class NotConnected(OSError):
    """No connection was made, so the server cannot have seen the request."""


Result = TypeVar("Result")
Operation: TypeAlias = Generator[Request | float, Any, Result]


class BaseClient:
    _agent_only = False

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 30,
        retry_for: float = 60,
    ) -> None:
        """`timeout` bounds the server's silence, and `retry_for` one call's retries, in seconds."""
        self.address = find_address(url)
        self.timeout, self.retry_for = timeout, retry_for
        self._token = find_token(token, agent_only=self._agent_only)
        self._idle: list[Any] = []  # transports; each request takes one for itself

    def _build_request(self, method: str, target: str, body: object, wait: float) -> Request:
        content_type = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        if not isinstance(body, bytes):
            body = b"" if body is None else json.dumps(body).encode()
        headers = {
            "Host": self.address.authority,
            "Authorization": f"Bearer {self._token}",
            "Content-Type": content_type,
            "Content-Length": str(len(body)),
        }
        target = self.address.path + quote(target, safe="/?%&=+,;:@!$'()*[]")
        return Request(method, target, headers, body, self.timeout, self.timeout + wait)


class Backoff:
    """Exponential, jittered delays, for `seconds` from the first failure."""

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._deadline: float | None = None
        self._step = 0.025

    def delay(self, error: FivewireError) -> float | None:
        now = time.monotonic()
        self._deadline = self._deadline or now + self._seconds
        least = error.retry_after if isinstance(error, Throttled) else 0
        if now + least >= self._deadline:
            return None
        self._step = min(self._step * 2, 2)
        jittered = self._step * (0.5 + os.urandom(1)[0] / 512)
        return max(least, min(jittered, self._deadline - now))


def new_idempotency_key() -> str:
    return os.urandom(12).hex()


def call(
    client: BaseClient,
    method: str,
    path: str,
    body: Any = None,
    *,
    query: Mapping[str, Any] | None = None,
    repeatable: bool | None = None,
    wait: float = 0,
) -> Operation[dict[str, Any]]:
    """Call any endpoint below /api/v1, and return its JSON. A body of bytes is sent as it is.

    A request whose outcome is unknown is retried only if it is `repeatable` (idempotent), as a GET
    is. `wait` is how long the body asks the server to hold the response.
    """
    query = {name: value for name, value in (query or {}).items() if value is not None}
    target = f"{path}?{urlencode(query)}" if query else path
    request = client._build_request(method, target, body, query.get("wait", wait))
    repeatable = method == "GET" if repeatable is None else repeatable
    url, backoff = client.address.url, Backoff(client.retry_for)
    while True:
        error: FivewireError
        try:
            return _parse_response(url, (yield request))
        except OSError as cause:
            error = Unreachable(f"No answer from the Fivewire server at {url}: {cause}.")
            safe = repeatable or isinstance(cause, NotConnected)
        except (Unreachable, Throttled) as refusal:
            error, safe = refusal, repeatable or isinstance(refusal, Throttled)
        if not safe or (delay := backoff.delay(error)) is None:
            raise error
        yield delay


def _parse_response(url: str, response: Response) -> dict[str, Any]:
    try:
        data = json.loads(response.body)
    except ValueError:
        data = None
    if not isinstance(data, dict):
        detail = f"{url} answered with status {response.status}, not as Fivewire does."
        raise (Unreachable if response.status >= 500 else FivewireError)(detail)
    if response.status >= 300:
        raise error_for(response.status, data)
    return data
