"""Checking the sessions of all open pages together, once a second."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.people import live_accounts
from accounts.sessions import is_vouched_for, stamps_of
from channels_core.broadcast import Broadcast, subscribe
from channels_core.errors import Unauthorized
from channels_core.teams.roster import Actor
from channels_core.threads import in_thread
from web.live.pacing import TICK_SECONDS

Seat = tuple[str, str]  # a session's key, and a team's name
Holders = dict[Seat, Actor | None]

_open: Counter[Seat] = Counter()


async def while_signed_in(
    seat: Seat, actor: Actor, tick: Callable[[], Awaitable[None]]
) -> NoReturn:
    """Call `tick` after each check that finds the actor still in the seat."""
    _open[seat] += 1
    try:
        with subscribe("sessions", _keep_checking) as relay:
            holders = relay.latest
            while True:
                await tick()
                holders = await relay.value(partial(_is_next, holders, seat))
                if holders[seat] != actor:
                    raise Unauthorized("You are signed out.")
    finally:
        _open[seat] -= 1
        if not _open[seat]:
            del _open[seat]


def _is_next(last: Holders | None, seat: Seat, holders: Holders) -> bool:
    return holders is not last and seat in holders


async def _keep_checking(relay: Broadcast[Holders]) -> NoReturn:
    while True:
        await asyncio.sleep(TICK_SECONDS)
        relay.publish(await in_thread(_holders, list(_open)))


def _holders(seats: list[Seat]) -> Holders:
    rows = Session.objects.filter(pk__in={key for key, _ in seats}, expire_date__gt=timezone.now())
    sessions = {row.pk: SessionStore().decode(row.session_data) for row in rows}
    stamps = {(key, team): stamps_of(sessions.get(key, {})).get(team, "") for key, team in seats}
    accounts = {a.stamp: a for a in live_accounts().filter(stamp__in=set(stamps.values()) - {""})}

    def holder(key: str, stamp: str) -> Actor | None:
        account = accounts.get(stamp)
        return account.actor if account and is_vouched_for(sessions[key], account) else None

    return {(key, team): holder(key, stamp) for (key, team), stamp in stamps.items()}
