"""Calling a tool of the table for an MCP client, and writing its result as text."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from django.db import OperationalError

from agents.tools.table import MCP_TOOLS
from agents.tools.text import escaped_json, list_reminders
from channels_core.errors import NO_DATABASE, NotFound, Rejected
from channels_core.log.writer import writer
from channels_core.messages.envelope import escape
from channels_core.text import closest_match, quoted
from channels_core.threads import in_thread
from channels_core.validation import parse
from console.mcp.endpoint import Caller


class Outcome(NamedTuple):
    text: str
    failed: bool = False


async def call_tool(caller: Caller, name: str, arguments: dict[str, Any]) -> Outcome:
    try:
        text, failed = await _call_service(caller, name, arguments)
    except Rejected as rejection:
        text, failed = escape(rejection.detail), True
    except OperationalError:
        text, failed = NO_DATABASE, True
    reminders: list[str] = []
    with suppress(OperationalError):  # what was done must still be reported as done
        reminders = await in_thread(list_reminders, caller.actor, text)
    return Outcome("\n\n".join([*reminders, text]), failed)  # first, since clients cut long results


async def _call_service(caller: Caller, name: str, arguments: dict[str, Any]) -> Outcome:
    actor, roster = caller
    if tool := MCP_TOOLS.get(name):
        given = parse(tool.arguments, arguments)
        if tool.on_event_loop:
            result = await tool.on_event_loop(actor, given)
            return Outcome(result) if isinstance(result, str) else _outcome(result)
        if write := tool.write:
            return _outcome(
                await writer.submit(actor.team_id, lambda log: write(log, actor, given))
            )
        if tool.read:
            return Outcome(await in_thread(tool.read, roster, actor, given))
    hint = f"The nearest is {closest_match(name, list(MCP_TOOLS))}. Tools: {', '.join(MCP_TOOLS)}."
    raise NotFound(f"There is no tool {quoted(name)}. {hint}")


def _outcome(result: Mapping[str, Any]) -> Outcome:
    """Services return a refusal as a value, since they log it."""
    results = result.get("results", [result])
    refused = [one for one in results if one.get("status") in ("refused", "error")]
    if not refused:
        return Outcome(escaped_json(result))
    if len(results) > 1:
        summary = f"{len(refused)} of {len(results)} were refused. Do not repeat the others."
        return Outcome(f"{summary}\n{escaped_json(results)}", True)
    cause = f" ({result['violation']})" if "violation" in result else ""
    return Outcome(f"Refused{cause}: {escape(result['detail'])}", True)
