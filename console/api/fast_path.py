"""The agents' busy routes, as plain ASGI. The ninja routers document these same functions."""

from typing import Any, Literal

from channels_core import vocabulary as channels_core_vocabulary
from channels_core.log.writer import writer
from channels_core.messages import async_api
from channels_core.schemas import Acks, Batch, Read, Send
from channels_core.teams.roster import Actor
from channels_core.validation import Strict
from control import presence, usage
from control.api.fast_path import report_usage
from control.gate import check
from control.gate.tool_calls import ToolCall
from web.api.fast_path import Endpoint, json_endpoint
from web.api.responses import ApiResponse, send_result_response
from web.asgi import Scope


class Activity(Strict):
    state: Literal["working", "idle"]


async def send_message(actor: Actor, send: Send) -> ApiResponse[Any]:
    [verdict] = await async_api.send(actor, [send])
    return send_result_response(verdict)


async def send_batch(actor: Actor, batch: Batch) -> ApiResponse[Any]:
    return ApiResponse(200, {"results": await async_api.send(actor, batch.messages)})


async def read_inbox(actor: Actor, read: Read) -> ApiResponse[Any]:
    return ApiResponse(200, await async_api.read_inbox(actor, read))


async def acknowledge(actor: Actor, acks: Acks) -> ApiResponse[Any]:
    return ApiResponse(200, await async_api.acknowledge(actor, acks.seqs))


async def ask_gate(actor: Actor, call: ToolCall) -> ApiResponse[Any]:
    return ApiResponse(200, await check.ask_gate(actor, call))


async def declare_presence(actor: Actor, activity: Activity) -> ApiResponse[Any]:
    state = channels_core_vocabulary.AgentState(activity.state)
    await writer.submit(actor.team_id, lambda log: presence.declare(log, actor, state))
    return ApiResponse(200, activity.model_dump())


_DOORS = {
    ("POST", "/api/v1/messages"): json_endpoint(Send, send_message),
    ("POST", "/api/v1/messages/batch"): json_endpoint(Batch, send_batch),
    ("GET", "/api/v1/inbox"): json_endpoint(Read, read_inbox),
    ("POST", "/api/v1/acks"): json_endpoint(Acks, acknowledge),
    ("POST", "/api/v1/gate"): json_endpoint(ToolCall, ask_gate),
    ("POST", "/api/v1/presence"): json_endpoint(Activity, declare_presence),
    ("POST", "/api/v1/usage"): json_endpoint(usage.Usage, report_usage),
}


def find(scope: Scope) -> Endpoint | None:
    return _DOORS.get((scope["method"], scope["path"]))
