"""/ws/console/TEAM: the one socket that keeps an open page up to date."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, NoReturn
from urllib.parse import urlsplit

from django.conf import settings
from django.http import parse_cookie
from django.utils import translation
from pydantic import Field

from accounts.session_check import while_signed_in
from accounts.sessions import session_actor
from channels_core import clock
from channels_core.errors import Invalid, Rejected, Unauthorized
from channels_core.teams.roster import current_roster
from channels_core.threads import in_thread
from channels_core.validation import Strict, Text, parse, read_json
from channels_core.vocabulary import Channel
from console.views.agent.feed import PageRequest, PaneFeed, PaneSubscription, feed_of
from web.asgi import Receive, Scope, SendEvent, header
from web.live.flow_control import WindowedSender
from web.live.region_feed import follow_region
from web.live.regions import Viewer
from web.live.throttle import repeat_on_change

_MAX_REQUEST_CHARACTERS = 64 * 1024


class Hello(Strict):
    """A page's first frame: what it shows."""

    regions: Annotated[list[tuple[Text, Text]], Field(max_length=20)] = []
    panes: PaneSubscription | None = None
    language: str = settings.LANGUAGE_CODE


class _Disconnected(Exception):
    pass


async def console_socket(scope: Scope, receive: Receive, send: SendEvent) -> None:
    await receive()
    if not _is_same_origin(scope):
        await send({"type": "websocket.close"})
        return
    # Accepted before the session is checked, because a page can read only a close code.
    await send({"type": "websocket.accept"})
    try:
        await _Page(scope, receive, send).serve()
    except* _Disconnected:
        pass
    except* Rejected as rejections:
        first: Any = rejections.exceptions[0]
        await send({"type": "websocket.close", "code": 4000 + first.code})


def _is_same_origin(scope: Scope) -> bool:
    """Cookies ignore ports, so another server on this host must not pass."""
    host, public = header(scope, b"host"), urlsplit(settings.PUBLIC_URL)
    own = {f"{public.scheme}://{public.netloc}"} if public.netloc else set()
    if host != public.netloc:
        own.add(f"{'https' if scope.get('scheme') == 'wss' else 'http'}://{host}")
    return header(scope, b"origin") in own


class _Page:
    def __init__(self, scope: Scope, receive: Receive, send: SendEvent) -> None:
        cookies = parse_cookie(header(scope, b"cookie"))
        self._session = cookies.get(settings.SESSION_COOKIE_NAME, "")
        self._team: str = scope["url_route"]["kwargs"]["team"]
        self._receive, self._outbox = receive, WindowedSender(send)
        self._behind: set[int | str] = set()  # feeds that have not yet sent how things stand

    async def serve(self) -> None:
        viewer = await in_thread(self._identify)
        hello = parse(Hello, await self._next_request())
        if hello.language not in dict(settings.LANGUAGES):
            raise Invalid("language: the console does not have it.")
        viewer, panes = replace(viewer, language=hello.language), {}
        if shown := hello.panes:
            panes = {name: PaneFeed(name, viewer.team_id, shown) for name in map(feed_of, Channel)}
        self._behind = {*range(len(hello.regions)), *panes}
        async with asyncio.TaskGroup() as tasks:
            for index, (name, argument) in enumerate(hello.regions):
                tasks.create_task(self._follow_region(viewer, index, name, argument))
            for name, feed in panes.items():
                tasks.create_task(self._follow_panes(viewer, name, feed))
            session = (self._session, self._team)
            tasks.create_task(while_signed_in(session, viewer.actor, self._heartbeat))
            tasks.create_task(self._listen(panes))

    def _identify(self) -> Viewer:
        actor = session_actor(self._session, self._team)
        if actor is None:
            raise Unauthorized("You are signed out.")
        return Viewer(actor, current_roster(actor.team_id)).refreshed()

    async def _next_request(self) -> Any:
        event = await self._receive()
        if event["type"] != "websocket.receive":
            raise _Disconnected
        text = event.get("text") or ""
        if len(text) > _MAX_REQUEST_CHARACTERS:
            raise Invalid("The frame is too long.")
        return read_json(text)

    async def _listen(self, panes: dict[str, PaneFeed]) -> NoReturn:
        while True:
            request = await self._next_request()
            if request == {"type": "ack"}:
                self._outbox.acknowledge()
            elif panes:
                wanted = parse(PageRequest, request)
                panes[feed_of(wanted.channel)].request_page(wanted)

    async def _heartbeat(self) -> None:
        """Let the page distinguish a quiet team from a dead connection."""
        if not self._outbox.is_busy:
            await self._pulse()

    async def _pulse(self) -> None:
        await self._outbox.write({"type": "pulse", "now": clock.now(), "current": not self._behind})

    async def _follow_region(self, viewer: Viewer, index: int, name: str, argument: str) -> None:
        async def show(html: str) -> None:
            await self._update(index, {"type": "region", "index": index, "html": html})

        await follow_region(viewer, name, argument, show)

    async def _follow_panes(self, viewer: Viewer, name: str, feed: PaneFeed) -> None:
        poll = translation.override(viewer.language)(partial(feed.poll, viewer))
        show = partial(self._update, name)
        await repeat_on_change(viewer.team_id, feed.topic, name, poll, show, feed.requested)

    async def _update(self, feed: int | str, change: dict[str, Any] | None) -> None:
        if change:
            await self._outbox.write(change)
        if feed in self._behind:
            self._behind.remove(feed)
            if not self._behind:
                await self._pulse()
