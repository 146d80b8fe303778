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

_MOST_ENTRIES = 200
# After each stretch, later entries are gathered for about twice as long as sending one takes.
_REST_PER_FOLLOWER, _MOST_REST = 0.0002, 0.02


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
    """What follows `after`. With None, the empty stretch at the log's end."""
    try:
        head, version = sql.fetch_head(team_id)
        after = head if after is None else after
        if after > head:
            raise Invalid(f"after: the team's log ends at {head}.")
        through = min(head, after + _MOST_ENTRIES)
        entries = sql.fetch_range(team_id, after, through)
        roster = roster_at(team_id, version)
    except Error as error:
        raise Unavailable(NO_DATABASE) from error
    if len(entries) != through - after:
        raise Conflict(f"The entries that followed {after} have been pruned.")
    return Segment(after, through, head, entries, roster)


async def follow_log(
    team_id: int, first: Segment, take: Callable[[Segment], Awaitable[None]]
) -> NoReturn:
    """Hand over `first` and what follows it, with no gap or repeat.

    A follower that falls behind reads for itself until it has caught up, and holds up nobody.
    """
    with subscribe(("tail", team_id), partial(_keep_reading, team_id)) as relay:
        stretch = first
        while True:
            await take(stretch)
            cursor = stretch.through
            stretch = await relay.value(partial(_reaches_past, cursor))
            if stretch.after > cursor:
                stretch = await in_thread(read_segment, team_id, cursor)
            elif stretch.after < cursor:  # only once: the next stretch starts where this one ends
                rest = stretch.entries[cursor - stretch.after :]
                stretch = replace(stretch, after=cursor, entries=rest, encoded={})


def _reaches_past(cursor: int, stretch: Segment) -> bool:
    return stretch.through > cursor


async def _keep_reading(team_id: int, relay: Broadcast[Segment]) -> NoReturn:
    with hub.listen(team_id) as news:
        cursor = None
        while True:
            news.clear()
            stretch = await in_thread(read_segment, team_id, cursor)
            if stretch.through != cursor:
                cursor = stretch.through
                relay.publish(stretch)
            if stretch.through == stretch.head:
                await asyncio.sleep(min(relay.readers * _REST_PER_FOLLOWER, _MOST_REST))
                await news.wait()
