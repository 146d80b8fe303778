"""The official MCP client, as one member of a team."""

from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

MODES = {"2025-11-25": "legacy", "2026-07-28": "auto"}


@asynccontextmanager
async def connect(team, member, version):
    headers = {"Authorization": f"Bearer {team.tokens[member]}"}
    async with httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http:
        transport = streamable_http_client(f"{team.server.url}/mcp", http_client=http)
        async with Client(transport, mode=MODES[version]) as client:
            assert client.protocol_version == version
            yield client
