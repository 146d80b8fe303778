"""The alert routes that skip Django's request cycle, with its 8 MiB limit and its threads."""

from collections.abc import Awaitable
from typing import Any

from alerts.formats.registry import MAX_BYTES
from alerts.intake import uploads, webhooks
from alerts.selectors import NotificationQuery, wait_for_notifications
from channels_core.teams.roster import Actor
from channels_core.threads import in_thread
from channels_core.validation import parse
from web.api.fast_path import Endpoint, json_endpoint, read_body
from web.api.responses import ApiResponse, refuse_unknown_query
from web.asgi import Receive, Scope, authenticate, query_params


def find(scope: Scope) -> Endpoint | None:
    method, path = scope["method"], scope["path"]
    if method == "POST" and path.startswith(webhooks.PREFIX):
        return _webhook
    return _DOORS.get((method, path))


async def _upload(scope: Scope, receive: Receive) -> ApiResponse[Any]:
    actor = await authenticate(scope)
    address = parse(uploads.Address, query_params(scope))
    return ApiResponse(200, await uploads.upload(actor, await _read_body(receive), address))


async def _webhook(scope: Scope, receive: Receive) -> ApiResponse[Any]:
    hook = await in_thread(webhooks.webhook_at, scope["path"].removeprefix(webhooks.PREFIX))
    refuse_unknown_query(query_params(scope), [])
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    return ApiResponse(200, await webhooks.deliver(hook, headers, await _read_body(receive)))


async def notifications(actor: Actor, query: NotificationQuery) -> ApiResponse[Any]:
    return ApiResponse(200, {"notifications": await wait_for_notifications(actor, query)})


def _read_body(receive: Receive) -> Awaitable[bytes]:
    return read_body(receive, MAX_BYTES, "An upload may be 25 MB at most.")


_DOORS: dict[tuple[str, str], Endpoint] = {
    ("POST", "/api/v1/alerts"): _upload,
    ("GET", "/api/v1/notifications"): json_endpoint(NotificationQuery, notifications),
}
