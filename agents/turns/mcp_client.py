"""Tools of MCP servers. Each call passes the gate, and runs at most once."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from agents.config import ToolServer, read_config
from agents.models import Seat, Turn
from agents.providers.schemas import sanitize_json
from agents.services.state import RunState
from agents.turns.completion import stale_reason
from agents.turns.tool_calls import PENDING, Result, as_output
from channels_core import vocabulary as channels_core_vocabulary
from channels_core.errors import Rejected
from channels_core.text import one_line
from channels_core.validation import parse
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


class Use(NamedTuple):
    team: str
    tool: dict[str, Any]
    arguments: dict[str, Any]
    turn_id: int
    place: int


def next_use(table: RunState, seat: Seat) -> Use | None:
    """The seat's next tool call that the gate allows. Those that it denies get their results."""
    turn = Turn.objects.get(run=table.run, number=seat.tool_turn or 0)
    offered = {tool["name"]: tool for tool in table.run.tools or ()}
    for place, call in enumerate(turn.kept().calls):
        if turn.results[place] == PENDING:
            denial = _denial(table, seat, turn, call.name, call.arguments)
            turn.results[place] = denial or _UNKNOWN
            turn.save(update_fields=["results"])
            if denial is None:
                return Use(
                    table.log.roster.name, offered[call.name], call.arguments, turn.pk, place
                )
    seat.tool_turn = None
    seat.save()
    presence.record_activity(table.log, seat.name, channels_core_vocabulary.AgentState.IDLE)
    return None


def _denial(
    table: RunState, seat: Seat, turn: Turn, name: str, given: dict[str, Any]
) -> Result | None:
    if why := stale_reason(table, turn):
        return {"status": "denied", "detail": why}
    named = [given[key] for key in _PATH_KEYS if key in given]
    paths = [path for value in named for path in (value if isinstance(value, list) else [value])]
    call = {"tool": name, "input": given, "paths": [p for p in paths if isinstance(p, str)]}
    try:
        answer = check_gate(table.log, table.actor(seat), parse(ToolCall, call | {"peek": True}))
    except Rejected as rejection:
        return {"status": "error", "detail": rejection.detail}
    seat.may_be_waiting |= answer["approval"] is not None
    seat.save(update_fields=["may_be_waiting"])
    return {"status": "denied", "detail": answer["reason"]} if answer["cause"] else None


def keep_result(use: Use, result: Result) -> None:
    turn = Turn.objects.get(pk=use.turn_id)
    turn.results[use.place] = result
    turn.size += len(str(result))
    turn.save(update_fields=["results", "size"])


def call_tool(use: Use) -> Result:
    async def call() -> Result:
        async with _connected(use.team, use.tool["server"]) as client:
            answer = await client.call_tool(use.tool["tool"], use.arguments)
        text = "\n".join(getattr(part, "text", f"[{part.type}]") for part in answer.content)
        return {"status": "error" if answer.is_error else "ok"} | as_output(text)

    try:
        return asyncio.run(call())
    except Exception as error:
        return {"status": "error", "detail": f"The tool's server failed: {explain(error)}"}


def list_tools(team: str, servers: list[str]) -> list[dict[str, Any]]:
    async def offered_by(server: str) -> list[dict[str, Any]]:
        async with _connected(team, server) as client:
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


def explain(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return one_line(mask(sanitize_json(f"{type(error).__name__}: {error}")))


@asynccontextmanager
async def _connected(team: str, name: str) -> AsyncIterator["Client"]:
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.streamable_http import streamable_http_client

    server: ToolServer = read_config().tools_for(team)[name]
    key = os.environ[server.key_variable].strip() if server.key_variable else ""
    async with asyncio.timeout(TIMEOUT_SECONDS), AsyncExitStack() as stack:
        way: Any
        if server.url:
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            http = httpx2.AsyncClient(headers=headers, timeout=TIMEOUT_SECONDS)
            way = streamable_http_client(
                server.url, http_client=await stack.enter_async_context(http)
            )
        else:  # the SDK passes on only a few harmless variables, and so none of the models' keys
            program, *arguments = server.command
            env = {server.key_variable: key} if key else None
            way = StdioServerParameters(command=program, args=arguments, env=env)
        yield await stack.enter_async_context(Client(way))
