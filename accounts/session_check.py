"""Checking the sessions of all open pages together, once a second."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NoReturn

from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.utils import timezone

from accounts.selectors import active_accounts
from accounts.sessions import link_issuer_is_admin, session_stamps
from channels_core.broadcast import Broadcast, subscribe
from channels_core.errors import Unauthorized
from channels_core.teams.roster import Actor
from channels_core.threads import in_thread
from web.live.throttle import TICK_SECONDS

TeamSession = tuple[str, str]  # a session's key, and a team's name
Actors = dict[TeamSession, Actor | None]

_open: Counter[TeamSession] = Counter()


async def while_signed_in(
    pair: TeamSession, actor: Actor, tick: Callable[[], Awaitable[None]]
) -> NoReturn:
    """Call `tick` after each check that finds the session still signed in as the actor."""
    _open[pair] += 1
    try:
        with subscribe("sessions", _keep_checking) as checks:
            actors = checks.latest
            while True:
                await tick()
                actors = await checks.value(partial(_is_next, actors, pair))
                if actors[pair] != actor:
                    raise Unauthorized("You are signed out.")
    finally:
        _open[pair] -= 1
        if not _open[pair]:
            del _open[pair]


def _is_next(last: Actors | None, pair: TeamSession, actors: Actors) -> bool:
    return actors is not last and pair in actors


async def _keep_checking(checks: Broadcast[Actors]) -> NoReturn:
    while True:
        await asyncio.sleep(TICK_SECONDS)
        checks.publish(await in_thread(_session_actors, list(_open)))


def _session_actors(pairs: list[TeamSession]) -> Actors:
    rows = Session.objects.filter(pk__in={key for key, _ in pairs}, expire_date__gt=timezone.now())
    sessions = {row.pk: SessionStore().decode(row.session_data) for row in rows}
    stamps = {
        (key, team): session_stamps(sessions.get(key, {})).get(team, "") for key, team in pairs
    }
    accounts = {a.stamp: a for a in active_accounts().filter(stamp__in=set(stamps.values()) - {""})}

    def actor_of(key: str, stamp: str) -> Actor | None:
        account = accounts.get(stamp)
        return account.actor if account and link_issuer_is_admin(sessions[key], account) else None

    return {(key, team): actor_of(key, stamp) for (key, team), stamp in stamps.items()}
