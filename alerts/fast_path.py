"""The alert endpoints that skip Django's request cycle, with its 8 MiB limit and its threads."""

from collections.abc import Awaitable

from alerts import schemas
from alerts.formats.registry import MAX_BYTES
from alerts.selectors import WEBHOOK_PREFIX, wait_for_notifications
from alerts.services import uploads, webhooks
from channels_core.teams.roster import Actor
from channels_core.threads import in_thread
from channels_core.validation import parse
from web.api.fast_path import Endpoint, json_endpoint, read_body
from web.api.responses import ApiResponse, refuse_unknown_query
from web.asgi import Receive, Scope, authenticate, query_params


def find_endpoint(scope: Scope) -> Endpoint | None:
    method, path = scope["method"], scope["path"]
    if method == "POST" and path.startswith(WEBHOOK_PREFIX):
        return _webhook
    return ENDPOINTS.get((method, path))


async def _upload(scope: Scope, receive: Receive) -> ApiResponse[object]:
    actor = await authenticate(scope)
    query = parse(schemas.UploadQuery, query_params(scope))
    return ApiResponse(200, await uploads.upload_alerts(actor, await _read_body(receive), query))


async def _webhook(scope: Scope, receive: Receive) -> ApiResponse[object]:
    hook = await in_thread(webhooks.get_webhook_by_slug, scope["path"].removeprefix(WEBHOOK_PREFIX))
    refuse_unknown_query(query_params(scope), [])
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    body = await _read_body(receive)
    return ApiResponse(200, await webhooks.receive_delivery(hook, headers, body))


async def _notifications(actor: Actor, query: schemas.NotificationQuery) -> ApiResponse[object]:
    return ApiResponse(200, {"notifications": await wait_for_notifications(actor, query)})


def _read_body(receive: Receive) -> Awaitable[bytes]:
    return read_body(receive, MAX_BYTES, "An upload may be 25 MB at most.")


ENDPOINTS: dict[tuple[str, str], Endpoint] = {
    ("POST", "/api/v1/alerts"): _upload,
    ("GET", "/api/v1/notifications"): json_endpoint(schemas.NotificationQuery, _notifications),
}
