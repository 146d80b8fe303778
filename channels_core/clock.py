"""Every stored time is whole milliseconds since the epoch, so it hashes alike on any database."""

import time
from datetime import UTC, datetime

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR


def now() -> int:
    return time.time_ns() // 1_000_000


def as_datetime(at: int) -> datetime:
    return datetime.fromtimestamp(at / SECOND, UTC)
