"""What the HTTP routes that skip Django's request cycle share."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from django.db import OperationalError
from pydantic import BaseModel

from channels_core.errors import NO_DATABASE, Rejected, TooLarge, Unavailable
from channels_core.schemas import MAX_REQUEST_BYTES
from channels_core.teams.roster import Actor
from channels_core.validation import parse, read_json
from web.api.responses import SERVER_FAILED, ApiResponse, error_response, refuse_unknown_query
from web.asgi import Receive, Scope, SendEvent, authenticate, query_params

logger = logging.getLogger(__name__)

Result = TypeVar("Result")
Endpoint = Callable[[Scope, Receive], Awaitable[ApiResponse[Any]]]


class ClientDisconnected(Exception):
    pass


def json_endpoint(
    schema: type[BaseModel], route: Callable[[Actor, Any], Awaitable[ApiResponse[Any]]]
) -> Endpoint:
    """For a token's holder, whose request is the query of a GET or the body of a POST."""

    async def endpoint(scope: Scope, receive: Receive) -> ApiResponse[Any]:
        actor = await authenticate(scope)
        body = await read_body(receive, MAX_REQUEST_BYTES, "This request may be 8 MiB at most.")
        if scope["method"] == "GET":
            request = parse(schema, query_params(scope))
        else:
            refuse_unknown_query(query_params(scope), [])
            request = parse(schema, read_json(body))
        if getattr(request, "wait", 0):
            return await cancel_on_disconnect(route(actor, request), receive)
        return await route(actor, request)

    return endpoint


async def serve_endpoint(
    endpoint: Endpoint, scope: Scope, receive: Receive, send: SendEvent
) -> None:
    try:
        response = await endpoint(scope, receive)
    except ClientDisconnected:
        return
    except Rejected as rejection:
        response = error_response(rejection)
    except OperationalError:
        response = error_response(Unavailable(NO_DATABASE))
    except Exception:
        logger.exception("%s %s failed", scope["method"], scope["path"])
        response = ApiResponse(500, {"detail": SERVER_FAILED})
    await send_json(response, send)


async def send_json(response: ApiResponse[Any], send: SendEvent) -> None:
    body = response.content
    headers = [(name.encode(), value.encode()) for name, value in response.headers.items()]
    headers.append((b"Content-Length", b"%d" % len(body)))
    await send({"type": "http.response.start", "status": response.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


async def read_body(receive: Receive, limit: int, refusal: str) -> bytes:
    chunks, size = [], 0
    while (event := await receive())["type"] == "http.request":
        chunks.append(event.get("body", b""))
        size += len(chunks[-1])
        if size > limit:
            raise TooLarge(refusal)
        if not event.get("more_body"):
            return b"".join(chunks)
    raise ClientDisconnected


async def cancel_on_disconnect(waiting: Awaitable[Result], receive: Receive) -> Result:
    """Stop waiting with the caller, or a message would count as delivered to nobody."""
    work, departure = asyncio.ensure_future(waiting), asyncio.ensure_future(receive())
    departure.add_done_callback(lambda _: work.cancel())
    try:
        return await work
    except asyncio.CancelledError:
        if departure.done():
            raise ClientDisconnected from None
        raise
    finally:
        departure.cancel()
