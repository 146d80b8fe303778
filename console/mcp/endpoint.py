"""The /mcp endpoint. The MCP library is large, so it loads with the first authenticated request."""

import asyncio
from importlib import import_module
from typing import Any, NamedTuple

from django.conf import settings
from django.db import OperationalError

from channels_core.errors import NO_DATABASE, Forbidden, Rejected, Unavailable
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.threads import in_thread
from web.api.fast_path import send_json
from web.api.responses import error_response
from web.asgi import Receive, Scope, SendEvent, authenticate, header

PATHS = ("/mcp", "/mcp/")

_loading: asyncio.Task[Any] | None = None


class Caller(NamedTuple):
    actor: Actor
    roster: Roster


async def handle(scope: Scope, receive: Receive, send: SendEvent) -> None:
    global _loading
    try:
        caller = await _authenticate(scope)
    except Rejected as rejection:
        await send_json(error_response(rejection), send)
        return
    _loading = _loading or asyncio.create_task(_load())
    server = await asyncio.shield(_loading)
    await server.manager.handle_request({**scope, "caller": caller}, receive, send)


async def _authenticate(scope: Scope) -> Caller:
    origin, host = header(scope, b"origin"), header(scope, b"host")
    if origin not in ("", f"http://{host}", f"https://{host}", *settings.CSRF_TRUSTED_ORIGINS):
        raise Forbidden("A page of another origin may not call this server.")
    try:
        actor = await authenticate(scope)
        roster = await in_thread(current_roster, actor.team_id)
    except OperationalError:
        raise Unavailable(NO_DATABASE) from None
    roster.admit_agent(actor)
    return Caller(actor, roster)


async def _load() -> Any:
    server = await asyncio.to_thread(import_module, "console.mcp.server")
    return await server.McpServer().start()
