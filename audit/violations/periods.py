"""Ranges of time, their bars in a viewer's zone, and the entries that they hold."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import count, takewhile
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from channels_core import clock, sql
from channels_core.clock import HOUR, MINUTE
from channels_core.log.history import find_chain_start

DAY = 24 * HOUR
_WEEK = 7 * DAY
_MOST_BARS = 48
_STEPS = [n * MINUTE for n in (1, 2, 5, 15, 30)] + [n * HOUR for n in (1, 3, 6, 12, 24, 48)]

# `history.seq_at` for many times in one statement. Each takes every halving stride that still
# lands before it, and a stride past the head finds no row.
_SEQS_BEFORE = """
WITH RECURSIVE times(at) AS (VALUES {times}), walk(at, seq, stride) AS (
    SELECT at, CAST(%s AS bigint), CAST(%s AS bigint) FROM times
    UNION ALL
    SELECT at, CASE WHEN (
        SELECT log.at FROM log WHERE team_id = %s AND log.seq = walk.seq + stride
    ) < at THEN seq + stride ELSE seq END, stride / 2 FROM walk WHERE stride > 0
)
SELECT at, seq FROM walk WHERE stride = 0
"""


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
        least = (self.until - self.since) / _MOST_BARS
        return next((step for step in _STEPS if step >= least), int(-(-least // _WEEK)) * _WEEK)

    def edges(self, zone: tzinfo) -> list[int]:
        """Its two ends, and between them the round times of the zone at which bars meet."""
        step = timedelta(milliseconds=self.step)
        start = local(self.since, zone).replace(hour=0, minute=0, second=0, microsecond=0, fold=0)
        if self.step <= HOUR:  # longer bars follow the wall clock through a change of offset
            start = start.astimezone(UTC)
        times = (int((start + n * step).timestamp()) * clock.SECOND for n in count())
        inner = {at for at in takewhile(lambda at: at < self.until, times) if at > self.since}
        return [self.since, *sorted(inner), self.until]


def local(at: int, zone: tzinfo) -> datetime:
    return clock.as_datetime(at).astimezone(zone)


def zone_named(name: str) -> tzinfo | None:
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return None


def seqs_before(team_id: int, times: Sequence[int], head: int) -> list[int]:
    """For each time the last entry before it, from the pruned end of the log up to `head`."""
    floor = find_chain_start(team_id)
    query = _SEQS_BEFORE.format(times=",".join(["(CAST(%s AS bigint))"] * len(times)))
    found = dict(sql.run(query, *times, floor.seq if floor else 0, 1 << head.bit_length(), team_id))
    return [min(found[at], head) for at in times]
