"""Waking readers after a commit.

A wake-up carries no data: readers go back to the database, so a lost one loses nothing. Readers in
this process are woken directly, those in others through the channel layer, and a slow poll of the
head rows stands behind both.
"""

import asyncio
import logging
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings

from channels_core.models import Head, LogRow
from channels_core.threads import in_thread

logger = logging.getLogger(__name__)

# None can be a member's name.
WATCHERS = ""  # listen under this to wake on every commit of a team
ROSTER = "!roster"  # never notified, so it wakes only with everyone: on an edit, a pause or a pin
ALERTING = "!alerting"  # notifications, and what operators do about them
EVERYONE = "*"  # notify this to wake all of a team's listeners

POLL_SECONDS = 1.0
_GROUP = "fivewire.wake"


def sideways_topic(member: str) -> str:
    """The topic of a member's sideways messages, and of records such as their receipts."""
    return f"!steering {member}"


async def wait_for_wakeup(event: asyncio.Event, timeout: float) -> bool:
    """Wait for a wake-up, at most `timeout` seconds, and say whether one came."""
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout):
            await event.wait()
    return event.is_set()


class Hub:
    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._listeners: dict[int, dict[str, set[asyncio.Event]]] = {}
        self._unpublished: dict[int, set[str]] = {}
        self._publish_now = asyncio.Event()
        self._origin = secrets.token_hex(8)
        self.closing = False

    @contextmanager
    def listen(self, team_id: int, name: str = WATCHERS) -> Iterator[asyncio.Event]:
        """An event set when something may have changed. Clear it before each read, not after."""
        event = asyncio.Event()
        events = self._listeners.setdefault(team_id, {}).setdefault(name, set())
        events.add(event)
        try:
            yield event
        finally:
            events.discard(event)

    def notify(self, team_id: int, names: Collection[str] = ()) -> None:
        """Wake a team's watchers and the named inboxes. Any thread or process may call this."""
        if self._loop:
            self._loop.call_soon_threadsafe(self._wake_and_publish, team_id, names)
        elif settings.REDIS_URL:
            async_to_sync(self._publish)({team_id: set(names)})

    def close(self) -> None:
        """End every long poll now, as if its time were up."""
        self.closing = True
        for team_id in self._listeners:
            self._wake(team_id, [EVERYONE])

    def members_waiting(self) -> int:
        topics = (topic for team in self._listeners.values() for topic in team.items())
        return sum(len(events) for name, events in topics if name and name[0] != "!")

    async def run(self) -> None:
        self._loop = asyncio.get_running_loop()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._poll())
                if settings.REDIS_URL:
                    tasks.create_task(self._subscribe())
                    tasks.create_task(self._publish_forever())
        finally:
            self._loop = None

    def _wake(self, team_id: int, names: Collection[str]) -> None:
        listeners = self._listeners.get(team_id, {})
        for name in listeners if EVERYONE in names else (*names, WATCHERS):
            for event in listeners.get(name, ()):
                event.set()

    def _wake_and_publish(self, team_id: int, names: Collection[str]) -> None:
        self._wake(team_id, names)
        if settings.REDIS_URL:
            self._unpublished.setdefault(team_id, set()).update(names)
            self._publish_now.set()

    async def _publish_forever(self) -> None:
        while await self._publish_now.wait():
            self._publish_now.clear()
            changes, self._unpublished = self._unpublished, {}
            sent = await self._publish(changes)
            await asyncio.sleep(0.005 if sent else POLL_SECONDS)  # later wake-ups are coalesced

    async def _publish(self, changes: dict[int, set[str]]) -> bool:
        teams = [[team_id, list(names)] for team_id, names in changes.items()]
        try:
            async with asyncio.timeout(POLL_SECONDS):
                await _layer().group_send(
                    _GROUP, {"type": "wake", "origin": self._origin, "teams": teams}
                )
        except Exception as error:
            logger.warning("Redis took no wake-up, so other processes will poll: %r", error)
            return False
        return True

    async def _subscribe(self) -> None:
        while True:
            try:
                layer = _layer()
                channel = await layer.new_channel()
                await layer.group_add(_GROUP, channel)
                while message := await layer.receive(channel):
                    if message["origin"] != self._origin:
                        for team_id, names in message["teams"]:
                            self._wake(team_id, names)
            except Exception as error:
                logger.warning("Redis sends no wake-ups, so this process will poll: %r", error)
                await asyncio.sleep(5 * POLL_SECONDS)

    async def _poll(self) -> None:
        heads: dict[int, tuple[int, int]] = {}
        while True:
            await asyncio.sleep(POLL_SECONDS)
            watched = [team for team, names in self._listeners.items() if any(names.values())]
            try:
                heads, changes = await in_thread(_changes_since, heads, watched)
            except Exception as error:
                logger.warning("Could not poll the log: %r", error)
                continue
            for team_id, names in changes.items():
                self._wake(team_id, names)


def _layer() -> Any:
    return get_channel_layer()


def _changes_since(
    before: dict[int, tuple[int, int]], teams: list[int]
) -> tuple[dict[int, tuple[int, int]], dict[int, set[str]]]:
    rows = Head.objects.filter(pk__in=teams).values_list("pk", "seq", "version")
    heads = {team_id: (seq, version) for team_id, seq, version in rows}
    changes = {}
    for team_id, (seq, version) in heads.items():
        last_seq, last_version = before.get(team_id, (0, None))
        if version != last_version:
            changes[team_id] = {EVERYONE}
        elif seq != last_seq:
            fresh = LogRow.objects.filter(team_id=team_id, seq__gt=last_seq, seq__lte=seq)
            changes[team_id] = set(fresh.values_list("recipient", flat=True))
    return heads, changes


hub = Hub()
