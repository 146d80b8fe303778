from typing import Any

from channels.routing import URLRouter
from django.urls import path, re_path

from console.sockets.agent import agent_socket
from console.sockets.page import console_socket
from console.sockets.watch import watch_socket
from web.asgi import Receive, Scope, SendEvent, host_is_allowed


async def _refuse(scope: Scope, receive: Receive, send: SendEvent) -> None:
    await receive()
    await send({"type": "websocket.close"})


_routes: Any = [
    path("ws/v1/agent", agent_socket),  # type: ignore[arg-type]
    path("ws/v1/watch", watch_socket),  # type: ignore[arg-type]
    path("ws/console/<team>", console_socket),  # type: ignore[arg-type]
    re_path("", _refuse),  # type: ignore[arg-type]
]
_router: Any = URLRouter(_routes)


async def sockets(scope: Scope, receive: Receive, send: SendEvent) -> None:
    await (_router if host_is_allowed(scope) else _refuse)(scope, receive, send)
