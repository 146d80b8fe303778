"""Following a team's log as it grows. One query serves all the followers in a process."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NoReturn

from django.db import Error

from channels_core import sql
from channels_core.broadcast import Broadcast, subscribe
from channels_core.entry import Entry
from channels_core.errors import NO_DATABASE, Conflict, Invalid, Unavailable
from channels_core.teams.roster import Roster, roster_at
from channels_core.threads import in_thread
from channels_core.wakeups import hub

_MAX_ENTRIES = 200
# After each segment, later entries are gathered for about twice as long as sending one takes.
_DELAY_PER_FOLLOWER, _MAX_DELAY = 0.0002, 0.02


@dataclass(eq=False)
class Segment:
    """Every entry above `after`, up to and including `through`."""

    after: int
    through: int
    head: int
    entries: list[Entry]
    roster: Roster  # at `head`, so whoever it admits may see all of the entries
    encoded: dict[Hashable, Any] = field(default_factory=dict)  # for followers to share their work


def read_segment(team_id: int, after: int | None) -> Segment:
    """What follows `after`. With None, the empty segment at the log's end."""
    try:
        head, version = sql.fetch_head(team_id)
        after = head if after is None else after
        if after > head:
            raise Invalid(f"after: the team's log ends at {head}.")
        through = min(head, after + _MAX_ENTRIES)
        entries = sql.fetch_range(team_id, after, through)
        roster = roster_at(team_id, version)
    except Error as error:
        raise Unavailable(NO_DATABASE) from error
    if len(entries) != through - after:
        raise Conflict(f"The entries that followed {after} have been pruned.")
    return Segment(after, through, head, entries, roster)


async def follow_log(
    team_id: int, first: Segment, consume: Callable[[Segment], Awaitable[None]]
) -> NoReturn:
    """Hand over `first` and what follows it, with no gap or repeat.

    A follower that falls behind reads for itself until it has caught up, and holds up nobody.
    """
    with subscribe(("tail", team_id), partial(_publish_segments, team_id)) as broadcast:
        segment = first
        while True:
            await consume(segment)
            cursor = segment.through
            segment = await broadcast.value(partial(_reaches_past, cursor))
            if segment.after > cursor:
                segment = await in_thread(read_segment, team_id, cursor)
            elif segment.after < cursor:  # only once: the next segment starts where this one ends
                rest = segment.entries[cursor - segment.after :]
                segment = replace(segment, after=cursor, entries=rest, encoded={})


def _reaches_past(cursor: int, segment: Segment) -> bool:
    return segment.through > cursor


async def _publish_segments(team_id: int, broadcast: Broadcast[Segment]) -> NoReturn:
    with hub.listen(team_id) as wakeup:
        cursor = None
        while True:
            wakeup.clear()
            segment = await in_thread(read_segment, team_id, cursor)
            if segment.through != cursor:
                cursor = segment.through
                broadcast.publish(segment)
            if segment.through == segment.head:
                await asyncio.sleep(min(broadcast.readers * _DELAY_PER_FOLLOWER, _MAX_DELAY))
                await wakeup.wait()
