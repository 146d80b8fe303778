"""Calling the tools of MCP servers. Each call passes the gate, and runs at most once."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from agents.config import read_config
from agents.models import ExternalTool, Seat, Turn
from agents.providers.schemas import FunctionCall, ToolResult, sanitize_json
from agents.services.state import RunState
from agents.tools.text import output_result
from agents.turns.completion import stale_reason
from agents.turns.tool_calls import PENDING
from channels_core.errors import Rejected
from channels_core.text import one_line
from channels_core.validation import parse
from channels_core.vocabulary import AgentState
from control.gate.masking import mask
from control.services import presence
from control.services.gate import check_gate
from control.tool_calls import ToolCall

if TYPE_CHECKING:
    from mcp import Client

TIMEOUT_SECONDS = 120
_PATH_KEYS = ("path", "paths", "file_path", "source", "destination")
# Stored before a tool runs, so this is what the model reads if the worker dies meanwhile.
_UNKNOWN = {
    "status": "unknown",
    "detail": "It was interrupted, and may or may not have had effect.",
}


class ExternalCall(NamedTuple):
    team: str
    tool: ExternalTool
    arguments: dict[str, Any]
    turn_id: int
    position: int


def next_call(state: RunState, seat: Seat) -> ExternalCall | None:
    """The seat's next tool call that the gate allows. Those that it denies get their results."""
    turn = Turn.objects.get(run=state.run, number=seat.tool_turn or 0)
    team, offered = state.log.roster.name, {tool["name"]: tool for tool in state.run.tools or ()}
    for position, call in enumerate(turn.get_reply().calls):
        if turn.results[position] == PENDING:
            denial = _denial(state, seat, turn, call)
            turn.results[position] = denial or _UNKNOWN
            turn.save(update_fields=["results"])
            if denial is None:
                return ExternalCall(team, offered[call.name], call.arguments, turn.pk, position)
    seat.tool_turn = None
    seat.save()
    presence.record_activity(state.log, seat.name, AgentState.IDLE)
    return None


def _denial(state: RunState, seat: Seat, turn: Turn, call: FunctionCall) -> ToolResult | None:
    if why := stale_reason(state, turn):
        return {"status": "denied", "detail": why}
    named = [call.arguments[key] for key in _PATH_KEYS if key in call.arguments]
    paths = [path for value in named for path in (value if isinstance(value, list) else [value])]
    paths = [path for path in paths if isinstance(path, str)]
    request = {"tool": call.name, "input": call.arguments, "paths": paths, "peek": True}
    try:
        decision = check_gate(state.log, state.actor(seat), parse(ToolCall, request))
    except Rejected as rejection:
        return {"status": "error", "detail": rejection.detail}
    seat.may_be_waiting |= decision["approval"] is not None
    seat.save(update_fields=["may_be_waiting"])
    return {"status": "denied", "detail": decision["reason"]} if decision["cause"] else None


def save_result(call: ExternalCall, result: ToolResult) -> None:
    turn = Turn.objects.get(pk=call.turn_id)
    turn.results[call.position] = result
    turn.size += len(str(result))
    turn.save(update_fields=["results", "size"])


def call_tool(call: ExternalCall) -> ToolResult:
    async def request() -> ToolResult:
        async with _connect(call.team, call.tool["server"]) as client:
            response = await client.call_tool(call.tool["tool"], call.arguments)
        text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in response.content)
        return output_result(text, "error" if response.is_error else "ok")

    try:
        return asyncio.run(request())
    except Exception as error:
        return {"status": "error", "detail": f"The tool's server failed: {describe_error(error)}"}


def list_tools(team: str, servers: list[str]) -> list[ExternalTool]:
    async def offered_by(server: str) -> list[ExternalTool]:
        async with _connect(team, server) as client:
            page = await client.list_tools()
            found = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                found += page.tools
        return [
            {
                "name": re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{tool.name}")[:64],
                "about": tool.description or "",
                "schema": tool.input_schema,
                "server": server,
                "tool": tool.name,
            }
            for tool in found
        ]

    listed = [tool for server in servers for tool in asyncio.run(offered_by(server))]
    return list({tool["name"]: sanitize_json(tool) for tool in listed}.values())


def describe_error(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return one_line(mask(sanitize_json(f"{type(error).__name__}: {error}")))


@asynccontextmanager
async def _connect(team: str, name: str) -> AsyncIterator["Client"]:
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.streamable_http import streamable_http_client

    server = read_config().tools_for(team)[name]
    key = os.environ[server.key_variable].strip() if server.key_variable else ""
    async with asyncio.timeout(TIMEOUT_SECONDS), AsyncExitStack() as stack:
        transport: Any
        if server.url:
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            http = httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_SECONDS)
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http)
        else:  # the SDK passes on only a few harmless variables, and so none of the models' keys
            program, *arguments = server.command
            env = {server.key_variable: key} if key else None
            transport = StdioServerParameters(command=program, args=arguments, env=env)
        yield await stack.enter_async_context(Client(transport))
