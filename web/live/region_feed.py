"""Following a region. Pages that would see the same thing share one rendering of it."""

import time
from collections.abc import Awaitable, Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, NoReturn

from django.utils import translation
from django.utils.html import format_html

from channels_core.broadcast import Broadcast, subscribe
from channels_core.errors import Rejected
from channels_core.teams.roster import Roster, current_roster
from channels_core.vocabulary import Role
from channels_core.wakeups import WATCHERS
from web.live import throttle
from web.live.regions import Viewer, render_region
from web.registry import pages


class _Rendering(NamedTuple):
    began_at: float
    roster: Roster
    html: str | None  # None if the roster is no longer the one by which its readers were grouped


async def follow_region(
    viewer: Viewer, name: str, argument: str, show: Callable[[str], Awaitable[None]]
) -> NoReturn:
    """Show the region as it stands, and again whenever it differs."""
    shown, seen_at = None, time.monotonic()
    while True:
        key = ("region", viewer.team_id, viewer.roster.version, viewer.language, name, argument)
        produce = partial(_keep_rendering, viewer, name, argument)
        with subscribe((*key, _audience(viewer, name)), produce) as broadcast:
            broadcast.wanted.set()
            while (found := await broadcast.value(partial(_began_after, seen_at))).html is not None:
                seen_at = found.began_at
                if found.html != shown:
                    shown = found.html
                    await show(shown)
        viewer = replace(viewer, roster=found.roster)


def _audience(viewer: Viewer, name: str) -> Hashable:
    role = viewer.roster.admit(viewer.actor, Role.VIEWER).role
    region = pages().regions.get(name)
    return (role,) if region and region.per_role else viewer.name


def _began_after(moment: float, rendering: _Rendering) -> bool:
    return rendering.began_at > moment


async def _keep_rendering(
    viewer: Viewer, name: str, argument: str, broadcast: Broadcast[_Rendering]
) -> NoReturn:
    @translation.override(viewer.language)
    def render() -> _Rendering:
        began_at, roster = time.monotonic(), current_roster(viewer.team_id)
        if roster.version != viewer.roster.version:
            return _Rendering(began_at, roster, None)
        try:
            html = render_region(viewer, name, argument)
        except Rejected as rejection:
            html = format_html('<p class="notice warn">{}</p>', rejection.shown)
        return _Rendering(began_at, roster, html)

    async def publish(rendering: _Rendering) -> None:
        broadcast.publish(rendering)

    region = pages().regions.get(name)
    kind, topic = (name, region.topic) if region else ("unknown", WATCHERS)
    await throttle.repeat_on_change(
        viewer.team_id, topic, f"region {kind}", render, publish, broadcast.wanted
    )
