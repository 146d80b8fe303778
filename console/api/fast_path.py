"""The agents' busy routes as plain ASGI, which calls the functions that ninja documents."""

from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from channels_core.schemas import Acks, Batch, Read, Send
from channels_core.teams.roster import Actor
from console.api import messages
from control.api import report_usage
from control.schemas import Usage
from control.tool_calls import ToolCall
from web.api.base import Caller
from web.api.fast_path import Endpoint, json_endpoint
from web.api.responses import ApiResponse
from web.asgi import Scope

Body = TypeVar("Body", bound=BaseModel)


def _endpoint(schema: type[Body], route: Callable[[Caller, Body], Awaitable[object]]) -> Endpoint:
    async def call(actor: Actor, body: Body) -> ApiResponse[Any]:
        result = await route(Caller(actor), body)
        return result if isinstance(result, ApiResponse) else ApiResponse(200, result)

    return json_endpoint(schema, call)


_ENDPOINTS = {
    ("POST", "/api/v1/messages"): _endpoint(Send, messages.send_message),
    ("POST", "/api/v1/messages/batch"): _endpoint(Batch, messages.send_batch),
    ("GET", "/api/v1/inbox"): _endpoint(Read, messages.read_inbox),
    ("POST", "/api/v1/acks"): _endpoint(Acks, messages.acknowledge),
    ("POST", "/api/v1/gate"): _endpoint(ToolCall, messages.ask_the_gate),
    ("POST", "/api/v1/presence"): _endpoint(messages.Activity, messages.declare_presence),
    ("POST", "/api/v1/usage"): _endpoint(Usage, report_usage),
}


def find(scope: Scope) -> Endpoint | None:
    return _ENDPOINTS.get((scope["method"], scope["path"]))
