"""Every tool that an agent can call, over MCP or as a hosted agent."""

from collections.abc import Awaitable, Callable
from functools import cache
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from agents.models import Pattern, Run
from agents.providers.schemas import Function, ToolResult
from agents.tools import arguments, text
from agents.tools.actions import TurnActions
from alerts.tools import ReadAlertsArguments, read_alerts
from channels_core import schemas
from channels_core.log.transaction import Log
from channels_core.messages import async_api
from channels_core.teams.roster import Actor, Roster
from channels_core.validation import Strict
from channels_core.vocabulary import Kind
from control.schemas import LeaseRequest, NewWork, Usage
from control.selectors import list_leases
from control.services import usage, work
from control.services.leases import acquire_leases, release_leases


class Tool(NamedTuple):
    name: str
    description: str
    arguments: type[BaseModel]
    offered_to: Literal["mcp", "hosted", "both"]
    # The service that it calls, by where that runs. Its last parameter takes the arguments.
    read: Callable[[Roster, Actor, Any], str] | None = None
    write: Callable[[Log, Actor, Any], ToolResult] | None = None
    on_event_loop: Callable[[Actor, Any], Awaitable[str | ToolResult]] | None = None  # MCP only
    in_turn: Callable[[TurnActions, Any], ToolResult] | None = None  # hosted only
    read_only: bool = False  # a hint to MCP clients, which `read` implies
    mcp_only_arguments: tuple[str, ...] = ()
    pattern: Pattern | None = None  # offered only in runs of this pattern


async def _send_message(actor: Actor, send: schemas.Send) -> ToolResult:
    return (await async_api.send(actor, [send]))[0]


async def _read_inbox(actor: Actor, given: arguments.ReadInbox) -> str:
    read = schemas.Read(wait=given.wait, limit=given.limit)
    return text.describe_inbox(await async_api.read_inbox(actor, read))


TOOLS = [
    Tool(
        "send_message",
        "Send a message to a member of your team. To answer one, use the kind 'answer' with its "
        "seq as reply_to.\n{addressing}",
        schemas.Send,
        "both",
        on_event_loop=_send_message,
        in_turn=TurnActions.send_message,
        mcp_only_arguments=("key", "quiet"),
    ),
    Tool(
        "read_inbox",
        "Read your messages, most urgent first. Each envelope states its sender's authority over "
        "you. Call this between steps and before you finish.",
        arguments.ReadInbox,
        "mcp",
        on_event_loop=_read_inbox,
        read_only=True,
    ),
    Tool(
        "acknowledge",
        "Take messages that you have read out of your inbox, by their seqs.",
        schemas.Acks,
        "mcp",
        on_event_loop=lambda actor, given: async_api.acknowledge(actor, given.seqs),
    ),
    Tool(
        "read_alerts",
        "The firing alerts that you own, in full: the findings behind a summary in your inbox.",
        ReadAlertsArguments,
        "both",
        read=read_alerts,
    ),
    Tool(
        "whoami",
        "Your team, goal, standing corrections, leases and work, and whom you may address.",
        Strict,
        "mcp",
        read=lambda roster, actor, _: text.describe_member(roster, actor),
    ),
    Tool(
        "take_leases",
        "Lease files (relative to the project) or named resources before you change them, so that "
        "peers keep off. All or none: a refusal names the holder. Asking again renews.",
        LeaseRequest,
        "both",
        write=acquire_leases,
        mcp_only_arguments=("work",),
    ),
    Tool(
        "release_leases",
        "Give up one of your leases, or all of them.",
        arguments.LeaseId,
        "both",
        write=lambda log, actor, given: {"released": release_leases(log, actor, given.lease)},
    ),
    Tool(
        "list_leases",
        "Who has leased what.",
        Strict,
        "mcp",
        read=lambda roster, actor, _: text.escaped_json({"leases": list_leases(roster, actor)}),
    ),
    Tool(
        "open_work",
        "Begin a piece of work, held by you, that you can later hand off or finish.",
        NewWork,
        "mcp",
        write=work.open_work,
    ),
    Tool(
        "hand_off",
        "Offer work that you hold to a peer. You stay responsible until the peer accepts.",
        arguments.OfferWork,
        "mcp",
        write=lambda log, actor, given: work.offer_work(log, actor, given.work, given),
    ),
    Tool(
        "cancel_offer",
        "Take back your offer of work.",
        arguments.WorkId,
        "mcp",
        write=lambda log, actor, given: work.cancel_offer(log, actor, given.work),
    ),
    Tool(
        "accept_work",
        "Take over work offered to you, with its leases and its holder's standing corrections.",
        arguments.WorkId,
        "mcp",
        write=lambda log, actor, given: work.accept_work(log, actor, given.work),
    ),
    Tool(
        "decline_work",
        "Turn down work offered to you.",
        arguments.DeclineWork,
        "mcp",
        write=lambda log, actor, given: work.decline_work(log, actor, given.work, given.reason),
    ),
    Tool(
        "finish_work",
        "End work that you hold, and its leases.",
        arguments.WorkId,
        "mcp",
        write=lambda log, actor, given: work.finish_work(log, actor, given.work),
    ),
    Tool(
        "report_usage",
        "Add tokens or money to your spend. Report only figures that you were given: never guess.",
        Usage,
        "mcp",
        write=usage.report_usage,
    ),
    Tool(
        "hand_off",  # the run is the work, and it moves at once
        "Give the work to another agent of this run.",
        arguments.HandOffRun,
        "hosted",
        in_turn=TurnActions.hand_off,
        pattern=Pattern.HANDOFF,
    ),
    Tool(
        "save_note",
        "Keep something that was agreed or finished.",
        arguments.SaveNote,
        "hosted",
        in_turn=TurnActions.save_note,
    ),
    Tool("end_turn", "End your turn.", arguments.EndTurn, "hosted", in_turn=TurnActions.end_turn),
]
MCP_TOOLS = {tool.name: tool for tool in TOOLS if tool.offered_to != "hosted"}
HOSTED_TOOLS = {tool.name: tool for tool in TOOLS if tool.offered_to != "mcp"}


def run_functions(run: Run) -> list[Function]:
    external = [Function(tool["name"], tool["about"], tool["schema"]) for tool in run.tools or ()]
    return built_in_functions(run.pattern) + external


@cache
def built_in_functions(pattern: str) -> list[Function]:
    offered = [tool for tool in HOSTED_TOOLS.values() if tool.pattern in (None, pattern)]
    return [_declare(tool, pattern) for tool in offered]


def _declare(tool: Tool, pattern: str) -> Function:
    schema = arguments.input_schema(tool.arguments)
    # Without bounds and patterns: they cost tokens in every call, and validation reports them.
    schema["properties"] = fields = {
        name: {key: field[key] for key in ("type", "enum", "items", "description") if key in field}
        for name, field in schema["properties"].items()
        if name not in tool.mcp_only_arguments
    }
    for field in fields.values():
        if "items" in field:
            field["items"] = {"type": field["items"]["type"]}
    if tool.name == "send_message":
        kinds = [kind for kind in fields["kind"]["enum"] if kind not in (Kind.INFO, Kind.HANDOFF)]
        fields["kind"]["enum"] = [Kind.INFO.value, *kinds]  # only hand_off moves a run's work
        if pattern == Pattern.ROUNDTABLE:
            fields["to"]["description"] = "@peers for everyone at the table, or a human's name."
    addressing = "The team's rules decide which kinds may go to whom."
    return Function(tool.name, tool.description.format(addressing=addressing), schema)
