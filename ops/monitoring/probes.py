"""/readyz and /metrics.

They respond under any Host, since orchestrators and scrapers call a server by its address, and on
threads of their own, so that they report a hung database and do not hang with it.
"""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from hmac import compare_digest
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import Error, connection
from prometheus_client import generate_latest

from channels_core.wakeups import hub
from ops import background
from ops.monitoring import health, metrics
from web.api.fast_path import send_json
from web.api.responses import ApiResponse
from web.asgi import Receive, Scope, SendEvent, header

logger = logging.getLogger(__name__)
Result = TypeVar("Result")

PATHS = ("/readyz", "/metrics")
_STALE_TICK_SECONDS = 15
_TIMEOUT_SECONDS = 3


class _SingleFlight(Generic[Result]):
    """Blocking work that runs once for all concurrent callers."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work, self._thread = work, ThreadPoolExecutor(1, "probe")
        self._running: asyncio.Future[Result | None] | None = None

    async def result(self) -> Result | None:
        """None if the database failed it, or it takes too long."""
        if self._running is None or self._running.done():
            self._running = asyncio.get_running_loop().run_in_executor(self._thread, self._run)
        with suppress(TimeoutError):
            return await asyncio.wait_for(asyncio.shield(self._running), _TIMEOUT_SECONDS)
        return None

    def _run(self) -> Result | None:
        try:
            return self._work()
        except Error as error:
            logger.warning("A probe could not use the database: %r", error)
            return None
        finally:
            connection.close()


def _ping_redis() -> bool:
    import redis

    options = {"socket_timeout": 1, "socket_connect_timeout": 1, "retry": None}
    with suppress(redis.RedisError), redis.Redis.from_url(settings.REDIS_URL, **options) as client:
        return bool(client.ping())
    return False


_write_check = _SingleFlight(health.WriteCheck().can_write)
_redis_check = _SingleFlight(_ping_redis)
_shared_metrics = _SingleFlight(metrics.read_shared_metrics)


async def handle(scope: Scope, receive: Receive, send: SendEvent) -> None:
    if scope["method"] not in ("GET", "HEAD"):
        await send_json(ApiResponse(405, {"detail": "This call takes GET."}), send)
    elif scope["path"] == "/readyz":
        await send_json(await _readiness(), send)
    elif refusal := _check_metrics_token(scope):
        await send_json(refusal, send)
    else:
        await _send_metrics(send)


async def _readiness() -> ApiResponse[Any]:
    if hub.closing:
        return ApiResponse(503, {"status": "stopping", "detail": "This server is stopping."})
    wrote, redis = await asyncio.gather(_write_check.result(), _redis_state())
    ticking = background.seconds_since_job_tick() < _STALE_TICK_SECONDS
    checks = {
        "database": "ok" if wrote else "down",
        "jobs": "ok" if ticking else "stalled",
        "redis": redis,  # only reported: without Redis, wake-ups are slower and nothing is lost
    }
    if wrote and ticking:
        return ApiResponse(200, {"status": "ok", "checks": checks})
    detail = "The job loop has stalled." if wrote else "The database is not taking writes."
    return ApiResponse(503, {"status": "unready", "detail": detail, "checks": checks})


async def _redis_state() -> str:
    if not settings.REDIS_URL:
        return "unused"
    return "ok" if await _redis_check.result() else "down"


def _check_metrics_token(scope: Scope) -> ApiResponse[Any] | None:
    if not settings.METRICS_TOKEN:
        return ApiResponse(404, {"detail": "Metrics are off until FIVEWIRE_METRICS_TOKEN is set."})
    scheme, _, given = header(scope, b"authorization").partition(" ")
    matches = compare_digest(given.strip().encode("latin-1"), settings.METRICS_TOKEN.encode())
    if scheme.lower() == "bearer" and matches:
        return None
    return ApiResponse(
        401, {"detail": "Send FIVEWIRE_METRICS_TOKEN as 'Authorization: Bearer TOKEN'."}
    )


async def _send_metrics(send: SendEvent) -> None:
    body = generate_latest(metrics.Scrape(await _shared_metrics.result()))
    headers = [
        (b"Content-Type", b"text/plain; version=0.0.4; charset=utf-8"),
        (b"Cache-Control", b"no-store"),
    ]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
