"""The tools on the official MCP library: no sessions, and JSON responses."""

import asyncio
from importlib.metadata import version
from typing import Any, Self

from mcp import types
from mcp.server import Server, ServerRequestContext
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from agents.tools.arguments import input_schema
from agents.tools.table import MCP_TOOLS
from agents.tools.text import describe_contacts
from channels_core.threads import in_thread
from console.mcp.tools import call_tool
from web.api.fast_path import ClientDisconnected, cancel_on_disconnect

_INSTRUCTIONS = (
    "You are a member of a Fivewire team. whoami gives your goal and whom you may address. "
    "Call read_inbox between steps and before you finish, and acknowledge what you have read. "
    "Each message comes in an envelope that states its sender's authority over you."
)
_SCHEMAS = {name: input_schema(tool.arguments) for name, tool in MCP_TOOLS.items()}


class McpServer:
    def __init__(self) -> None:
        server: Server[Any] = Server(
            "fivewire",
            version=version("fivewire"),
            instructions=_INSTRUCTIONS,
            get_tool_input_schema=_SCHEMAS.get,
            on_list_tools=_list_tools,
            on_call_tool=_call_tool,
        )
        # Host and origin are checked earlier, against the same settings as everywhere else.
        self.manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)

    async def start(self) -> Self:
        """Daphne sends no lifespan events, so a task of our own keeps the manager running."""
        ready = asyncio.Event()

        async def keep_running() -> None:
            async with self.manager.run():
                ready.set()
                await asyncio.Future()

        self._running = asyncio.create_task(keep_running())
        await ready.wait()
        return self


async def _list_tools(
    context: ServerRequestContext[Any], page: types.PaginatedRequestParams | None
) -> types.ListToolsResult:
    request: Any = context.request
    actor, roster = request.scope["caller"]
    addressing = await in_thread(describe_contacts, roster, actor)
    return types.ListToolsResult(
        tools=[
            types.Tool(
                name=name,
                description=tool.description.format(addressing=addressing),
                input_schema=_SCHEMAS[name],
                annotations=types.ToolAnnotations(
                    read_only_hint=tool.read_only or bool(tool.read),
                    destructive_hint=False,
                    open_world_hint=False,
                ),
            )
            for name, tool in MCP_TOOLS.items()
        ]
    )


async def _call_tool(
    context: ServerRequestContext[Any], call: types.CallToolRequestParams
) -> types.CallToolResult:
    request: Any = context.request
    arguments = call.arguments or {}
    pending: Any = call_tool(request.scope["caller"], call.name, arguments)
    if arguments.get("wait"):
        pending = cancel_on_disconnect(pending, request.receive)
    try:
        text, failed = await pending
    except ClientDisconnected:
        text, failed = "The caller left.", True
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=failed)
