"""The Connect panel: how to become one agent, and whether anything has."""

import json
import shlex
import sys
from pathlib import Path
from urllib.parse import urlsplit

from django.http import HttpResponse
from django.shortcuts import render

from accounts.views.tokens import CredentialForm
from channels_core.teams.roster import find_agent
from channels_core.tokens import issue_token
from control.selectors import presence_of
from fivewire.connect.clis import CLIS
from web.auth import TeamRequest
from web.base_url import request_base_url
from web.live.regions import Context, Viewer
from web.settings_pages import settings_view

_CLIENTS = {key: cli.title for key, cli in CLIS.items()} | {"sdk": "SDK", "mcp": "MCP"}


@settings_view
def connect_page(request: TeamRequest, name: str) -> HttpResponse:
    viewer, form = Viewer.of(request), CredentialForm(request)
    find_agent(viewer.roster, name)
    request.roster.member(name)  # raises for one that has left the team
    token = form.issue(lambda log: issue_token(log, request.actor, name, "Connect panel"))
    url = request_base_url(request)
    # Without a token, `fivewire connect` asks for one.
    given = f"FIVEWIRE_TOKEN={token} " if token else ""
    start = f"{given}{shlex.quote(_program(url)) if viewer.is_admin else 'fivewire'} connect"
    headers = {"Authorization": f"Bearer {token or 'TOKEN'}"}
    server = {"type": "http", "url": f"{url}/mcp", "headers": headers}
    context = {
        "viewer": viewer,
        "agent": name,
        "form": form,
        "token": token,
        "chosen": request.POST.get("way") if request.POST.get("way") in _CLIENTS else "claude",
        "ways": _CLIENTS,
        "clis": [(key, f"{start} {key} --url {shlex.quote(url)}") for key in CLIS],
        "exports": f"export FIVEWIRE_URL={shlex.quote(url)} FIVEWIRE_TOKEN={token or 'TOKEN'}",
        "mcp": json.dumps({"mcpServers": {"fivewire": server}}, indent=2),
    }
    return render(request, "connect/page.html", context, status=form.status)


def _program(url: str) -> str:
    """On the server's own machine, the command that came with it, which no PATH need hold."""
    beside = Path(sys.executable).with_name("fivewire")
    is_local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
    in_container = Path("/.dockerenv").exists() or Path("/run/.containerenv").exists()
    return str(beside) if is_local and not in_container and beside.exists() else "fivewire"


def connection_status(viewer: Viewer, name: str) -> Context:
    return {"agent": name, "now": presence_of(viewer.roster, find_agent(viewer.roster, name))}
