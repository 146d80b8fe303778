"""Sending through MCP, timed at the official client."""

from bench.harness import Row, new_server, percentile, text, timings
from tests.console.mcp.client import MODES, connect


async def measure(database):
    with new_server(database) as server:
        team = server.start().new_team()
        for version in MODES:
            taken = await sends(team, version)
            yield Row(f"MCP send, protocol {version}, p50", percentile(taken, 50), "ms", at_most=15)
            yield Row(f"MCP send, protocol {version}, p99", percentile(taken, 99), "ms")


async def sends(team, version):
    async with connect(team, "frontend", version) as client:

        async def send():
            message = {"to": "backend", "kind": "info", "body": text()}
            result = await client.call_tool("send_message", message)
            assert not result.is_error, result.content

        await client.list_tools()
        return await timings(send)
