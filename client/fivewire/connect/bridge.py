"""The server's MCP endpoint over standard input and output.

A CLI that spoke HTTP itself would need the token in its configuration or its environment.
"""

import json
import sys
import threading
from typing import Any

import httpx

from fivewire.errors import FivewireError
from fivewire.hooks.connection import find_connection
from fivewire.settings import find_address
from fivewire.transport import ssl_context

_TIMEOUT_SECONDS = 90  # reading the inbox may rightly take 50
_VERSION = "io.modelcontextprotocol/protocolVersion"


class Bridge:
    def __init__(self, connection_file: str | None) -> None:
        self._connection_file = connection_file
        self._version: str | None = None  # from the handshake, in the revisions that have one
        self._writing = threading.Lock()

    def serve(self) -> None:
        for line in sys.stdin.buffer:
            if line.strip():
                threading.Thread(target=self._relay, args=[line]).start()

    def _relay(self, line: bytes) -> None:
        request: dict[str, Any] = {}
        try:
            request |= json.loads(line)
            reply = self._post(line, request)
        except (FivewireError, OSError, httpx.HTTPError, ValueError, TypeError) as error:
            failure = {"code": -32000, "message": f"The call to Fivewire failed: {error}"}
            reply = {"jsonrpc": "2.0", "error": failure}
        if "id" in request and "method" in request:
            if request["method"] == "initialize":
                self._version = reply.get("result", {}).get("protocolVersion")
            with self._writing:
                print(json.dumps(reply | {"id": request["id"]}), flush=True)

    def _post(self, line: bytes, request: dict[str, Any]) -> dict[str, Any]:
        connection = find_connection(self._connection_file)  # each time: the token may be new
        address, params = find_address(connection.url), request.get("params") or {}
        headers = {
            "Authorization": f"Bearer {connection.token}",
            "Content-Type": "application/json",
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": params.get("_meta", {}).get(_VERSION, self._version),
            "Mcp-Method": request.get("method"),
            "Mcp-Name": params.get("name") or params.get("uri"),
        }
        response = httpx.post(
            address.url.removesuffix("/api/v1") + "/mcp",
            content=line,
            headers={name: value for name, value in headers.items() if value},
            timeout=_TIMEOUT_SECONDS,
            verify=ssl_context(address),
            trust_env=False,
        )
        is_json = "json" in response.headers.get("Content-Type", "")
        reply: dict[str, Any] = json.loads(response.content or b"{}") if is_json else {}
        if "jsonrpc" not in reply:
            raise FivewireError(reply.get("detail") or f"status {response.status_code}")
        return reply
