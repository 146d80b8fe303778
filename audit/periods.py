"""Ranges of time, and their bars in a viewer's time zone."""

from datetime import UTC, datetime, timedelta, tzinfo
from itertools import count, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from channels_core import clock
from channels_core.clock import HOUR, MINUTE

_WEEK = 7 * clock.DAY
_MAX_BARS = 48
_STEPS = [n * MINUTE for n in (1, 2, 5, 15, 30)] + [n * HOUR for n in (1, 3, 6, 12, 24, 48)]


class Period(NamedTuple):
    """From `since` up to, but without, `until`."""

    since: int
    until: int

    @classmethod
    def between(cls, since: int | None, until: int | None, length: int) -> "Period":
        """Without `until` it ends with this minute, and without `since` it has that length."""
        if until is None:
            until = (max(clock.now(), since or 0) // MINUTE + 1) * MINUTE
        return cls(max(until - length, 0) if since is None else since, until)

    @property
    def before(self) -> "Period":
        return Period(2 * self.since - self.until, self.since)

    @property
    def step(self) -> int:
        least = (self.until - self.since) / _MAX_BARS
        return next((step for step in _STEPS if step >= least), int(-(-least // _WEEK)) * _WEEK)

    def edges(self, zone: tzinfo) -> list[int]:
        """Its two ends, and between them the round times of the zone at which bars meet."""
        step = timedelta(milliseconds=self.step)
        start = local_time(self.since, zone).replace(
            hour=0, minute=0, second=0, microsecond=0, fold=0
        )
        if self.step <= HOUR:  # longer bars follow the wall clock through a change of offset
            start = start.astimezone(UTC)
        times = (int((start + n * step).timestamp()) * clock.SECOND for n in count())
        inner = {at for at in takewhile(lambda at: at < self.until, times) if at > self.since}
        return [self.since, *sorted(inner), self.until]


def local_time(at: int, zone: tzinfo) -> datetime:
    return clock.as_datetime(at).astimezone(zone)


def find_zone(name: str) -> tzinfo | None:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None
