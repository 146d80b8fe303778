"""Reading access.txt, and listing what the server really offers in the same terms."""

import re
from pathlib import Path
from string import Template
from typing import NamedTuple

from django.urls import get_resolver, resolve

from agents.tools import table
from alerts import fast_path
from alerts import selectors as alerts_selectors
from console.api import fast_path as messages_fast_path
from console.api.root import api
from console.mcp import endpoint
from console.sockets import routes
from ops.monitoring import probes
from web.registry import pages

_HUMANS = {"viewer", "operator", "admin"}
GROUPS = {
    "anyone": {"anyone"},
    "members": {*_HUMANS, "owner", "bystander", "system"},
    "humans": _HUMANS,
    "operators": {"operator", "admin"},
    "admins": {"admin"},
    "agents": {"owner", "bystander"},
    "owner": {"owner"},
    "system": {"system"},
    "webhook": {"webhook"},
    "scraper": {"scraper"},
    "nobody": set(),
}
_NAMED = ("FRAME", "TOOL", "REGION")


class Row(NamedTuple):
    credential: str  # public, token or session
    verb: str
    target: str
    allowed: set
    body: str

    def __str__(self):
        return f"{self.verb} {self.target}"

    @property
    def method(self):
        return "POST" if self.verb == "FORM" else self.verb

    @property
    def only_reads(self):
        return self.verb in ("GET", "SOCKET", "REGION")

    @property
    def words(self):
        return Template(f"{self.target} {self.body}").get_identifiers()

    @property
    def sample_path(self):
        return re.sub(r"\$\w+", "1", self.target).partition("?")[0]


def _read():
    for line in Path(__file__).with_name("access.txt").read_text().splitlines():
        if line.startswith("["):
            credential, _, prefix = line.strip("[]").partition(" ")
        elif line and not line.startswith("#"):
            request, who, body = [*re.split(r"  +", line, maxsplit=2), "", ""][:3]
            verb, _, target = request.partition(" ")
            assert " " not in target, f"Put two spaces between the columns of: {line}"
            allowed = set().union(*(GROUPS[group] for group in who.split()))
            yield Row(credential, verb, prefix + target, allowed, body)


ROWS = list(_read())


def _patterns(patterns, prefix=""):
    for each in patterns:
        if hasattr(each, "url_patterns"):
            yield from _patterns(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern), each


def list_routes():
    """Each thing that can be asked for. Django's pages do not declare their methods."""

    found = {
        route
        for route, pattern in _patterns(get_resolver().url_patterns)
        if pattern.name != "api-root"  # ninja's own, which is only ever a 404
    }
    for path, operations in api.get_openapi_schema()["paths"].items():
        route = resolve(re.sub(r"\{\w+\}", "1", path)).route
        found |= {f"{method.upper()} {route}" for method in operations}
    found |= {
        f"{method} {path[1:]}"
        for method, path in [*messages_fast_path._ENDPOINTS, *fast_path.ENDPOINTS]
    }
    found |= {alerts_selectors.WEBHOOK_PREFIX, *endpoint.PATHS, *probes.PATHS}
    found |= {f"SOCKET {each.pattern}" for each in routes._routes if str(each.pattern)}
    return (
        found
        | {f"TOOL {name}" for name in table.MCP_TOOLS}
        | {f"REGION {n}" for n in pages().regions}
    )


def covered_by(row):
    """The row's route, named as in `offered`."""

    path = row.sample_path
    if row.verb == "FRAME":
        return {"SOCKET ws/v1/agent"}
    if row.verb in _NAMED:
        return {str(row)}
    if row.verb == "SOCKET":
        return {next(f"SOCKET {r.pattern}" for r in routes._routes if r.pattern.match(path[1:]))}
    if path in (*endpoint.PATHS, *probes.PATHS):
        return {path}
    if path.startswith(alerts_selectors.WEBHOOK_PREFIX):
        return {alerts_selectors.WEBHOOK_PREFIX}
    route = resolve(path).route
    is_call = row.credential == "token" and path.startswith("/api/")
    return {route, f"{row.verb} {route}"} if is_call else {route}
