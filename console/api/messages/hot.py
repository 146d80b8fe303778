"""The agents' busy routes, as plain ASGI. The ninja routers document these same functions."""

from typing import Literal

from channels_core.control import presence
from channels_core.control.gate import asking
from channels_core.control.gate.calls import ToolCall
from channels_core.control.spending import usage
from channels_core.log.writer import writer
from channels_core.messages import exchange
from channels_core.messages.schemas import Acks, Batch, Read, Send
from channels_core.teams.roster import Actor
from channels_core.validation import Strict
from console.api.answers import Answer, verdict_answer
from console.api.doors import Door, json_door
from console.serving.scopes import Scope


class Activity(Strict):
    state: Literal["working", "idle"]


async def send_message(actor: Actor, send: Send) -> Answer:
    [verdict] = await exchange.send(actor, [send])
    return verdict_answer(verdict)


async def send_batch(actor: Actor, batch: Batch) -> Answer:
    return Answer(200, {"results": await exchange.send(actor, batch.messages)})


async def read_inbox(actor: Actor, read: Read) -> Answer:
    return Answer(200, await exchange.read_inbox(actor, read))


async def acknowledge(actor: Actor, acks: Acks) -> Answer:
    return Answer(200, await exchange.acknowledge(actor, acks.seqs))


async def ask_gate(actor: Actor, call: ToolCall) -> Answer:
    return Answer(200, await asking.ask_gate(actor, call))


async def declare_presence(actor: Actor, activity: Activity) -> Answer:
    state = presence.State(activity.state)
    await writer.submit(actor.team_id, lambda log: presence.declare(log, actor, state))
    return Answer(200, activity.model_dump())


async def report_usage(actor: Actor, report: usage.Usage) -> Answer:
    spend = await writer.submit(actor.team_id, lambda log: usage.report_usage(log, actor, report))
    return Answer(200, spend)


_DOORS = {
    ("POST", "/api/v1/messages"): json_door(Send, send_message),
    ("POST", "/api/v1/messages/batch"): json_door(Batch, send_batch),
    ("GET", "/api/v1/inbox"): json_door(Read, read_inbox),
    ("POST", "/api/v1/acks"): json_door(Acks, acknowledge),
    ("POST", "/api/v1/gate"): json_door(ToolCall, ask_gate),
    ("POST", "/api/v1/presence"): json_door(Activity, declare_presence),
    ("POST", "/api/v1/usage"): json_door(usage.Usage, report_usage),
}


def find(scope: Scope) -> Door | None:
    return _DOORS.get((scope["method"], scope["path"]))
