"""Teams on the cluster, and clients that reach them through the proxy."""

import asyncio
import json
import ssl
import subprocess
import time
from collections import Counter

import httpx
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from channels_core.schemas import MAX_REQUEST_BYTES
from fivewire.base import Backoff
from fivewire.errors import Unreachable

RECOVERY_SECONDS = 120  # seconds for anything to recover: two of the longest leases on a job
BROKEN_SOCKET = (OSError, EOFError, WebSocketException)

_SET_UP = """
import json, sys
from tests.support.remote import create_team, issue_login_link
spec = json.load(sys.stdin)
print(json.dumps([create_team(spec), issue_login_link(spec["team"], "owner")]))
"""


class DrillFailure(Exception):
    """The product did what it must not, or did not recover."""


async def wait_until(check, what, timeout=RECOVERY_SECONDS):
    deadline = time.monotonic() + timeout
    while not check():
        if time.monotonic() > deadline:
            raise DrillFailure(
                f"after {timeout} s, still waiting for {what() if callable(what) else what}"
            )
        await asyncio.sleep(0.05)


class TeamClient:
    """A new team, whose human admin is `owner`."""

    def __init__(self, cluster, spec):
        self.cluster, self.name = cluster, spec["team"]
        self.retries = Counter()  # failures that a client had to retry, by cause
        self._tls = ssl.create_default_context(cafile=cluster.certificate)
        self._clients = {}
        done = subprocess.run(
            cluster.command("shell", "--no-imports", "-c", _SET_UP),
            env=cluster.environment,
            input=json.dumps(spec),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise DrillFailure(f"could not make a team: {done.stderr[-2000:]}")
        self._tokens, self._link = json.loads(done.stdout)

    async def __aenter__(self):
        self.browser = self._client("a browser")
        (await self.browser.get(self._link, follow_redirects=True)).raise_for_status()
        return self

    async def __aexit__(self, *problem):
        for client in self._clients.values():
            await client.aclose()

    async def call(self, member, method, path, body=None, *, expect=(200, 201), via="", **query):
        """Repeat until there is a response, at the SDK's pace. `via` names a server to ask."""
        base = f"http://127.0.0.1:{self.cluster.ports[via]}" if via else ""
        request = {"json": body, "params": query, "headers": self._bearer(member)}
        request["timeout"] = 30 + query.get("wait", 0)
        patience = Backoff(RECOVERY_SECONDS)
        while True:
            try:
                url = f"{base}/api/v1{path}"
                response = await self._client(member).request(method, url, **request)
            except httpx.TransportError as error:
                cause = type(error).__name__
            else:
                if response.status_code in expect:
                    return response
                if response.status_code != 503:
                    raise DrillFailure(
                        f"{method} {path} got {response.status_code}: {response.text:.300}"
                    )
                cause = "503"
            await self.back_off(patience, cause, f"{method} {path}")

    async def get(self, member, path, **query):
        return (await self.call(member, "GET", path, **query)).json()

    async def post(self, member, path, body=None, **options):
        return (await self.call(member, "POST", path, body, **options)).json()

    async def back_off(self, patience, cause, what):
        self.retries[cause] += 1
        if (delay := patience.delay(Unreachable(cause))) is None:
            raise DrillFailure(f"{what} still fails after {RECOVERY_SECONDS} s: {cause}")
        await asyncio.sleep(delay)

    def agent_socket(self, member, window):
        return self._socket(f"/ws/v1/agent?window={window}", self._bearer(member))

    def console_socket(self):
        cookie = "; ".join(f"{name}={value}" for name, value in self.browser.cookies.items())
        headers = {"Cookie": cookie, "Origin": self.cluster.url}
        return self._socket(f"/ws/console/{self.name}", headers)

    def _socket(self, path, headers):
        return connect(
            f"wss://127.0.0.1:{self.cluster.port}{path}",
            ssl=self._tls,
            additional_headers=headers,
            compression=None,
            max_size=MAX_REQUEST_BYTES,
            max_queue=1,  # so that a stalled reader stalls its connection
            ping_interval=None,
            open_timeout=60,
            close_timeout=1,
            proxy=None,
        )

    def _bearer(self, member):
        return {"Authorization": f"Bearer {self._tokens[member]}"}

    def _client(self, member):
        if member not in self._clients:
            self._clients[member] = httpx.AsyncClient(
                base_url=self.cluster.url, verify=self._tls, trust_env=False, timeout=60
            )
        return self._clients[member]
