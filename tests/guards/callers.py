"""Making a row's request over HTTP, a socket or MCP, and reading each response the same way."""

import json
from html.parser import HTMLParser
from string import Template
from typing import NamedTuple

import httpx
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from channels_core.teams.team_file import read_yaml

_FILE_FIELDS = ("files",)
# A message that each kind of member may send.
SENDS = {"owner": ("lead", "info"), "bystander": ("backend", "info"), "system": ("lead", "event")}


class Caller(NamedTuple):
    label: str
    role: str  # as the table's groups have it; empty for one who is no member
    credential: str
    client: httpx.Client
    foreign: bool = False
    team_in_url: str = ""  # if not the row's own
    cross_site: bool = False


class Response(NamedTuple):
    status: int
    text: str


class Attempt:
    """A row with its words filled in. One that changes things gets new ones."""

    def __init__(self, row, world, admin):
        self.row, self.world, self.shown = row, world, None
        make = world.lasting if row.only_reads else lambda word: getattr(world, word)()
        self.values = {word: make(word) for word in {*row.words} - {"to", "kind"}}
        if row.verb == "FORM":
            page = admin.get(Template(row.target).substitute(self.values))
            self.shown = FormParser(page.raise_for_status().text).fields
            self.shown.pop("csrfmiddlewaretoken")

    def filled(self, caller, **instead):
        to, kind = SENDS.get(caller.role, ("lead", "question"))
        values = {"to": to, "kind": kind, "team": self._team(caller), "name": self.world.name()}
        values = self.values | values | instead
        return [Template(text).substitute(values) for text in (self.row.target, self.row.body)]

    def by(self, caller):
        target, body = self.filled(caller)
        data = body if self.row.verb == "REGION" else read_yaml(body) if body else None
        return exchange(self.row, caller, self._team(caller), target, data, self.shown)

    def _team(self, caller):
        return caller.team_in_url or self.world.ours.name


def exchange(row, caller, team, target, data, shown):
    if row.verb == "REGION":
        return _region(caller, team, target, data)
    if row.verb == "SOCKET":
        return _frames(caller, target, data, _is_last_greeting)
    if row.verb == "FRAME":
        frame = {"type": target, **data}
        return _frames(caller, "/ws/v1/agent?window=0", frame, lambda got: got["type"] == "result")
    if row.verb == "TOOL":
        return _tool(caller, target, data)
    if row.credential == "token":
        return _call(caller, row.verb, target, data)
    return _page(caller, row.method, target, (shown or {}) | (data or {}))


def _call(caller, method, path, data):
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    content = None if data is None else json.dumps(data)
    response = caller.client.request(method, path, content=content, headers=headers)
    if path.endswith("/batch") and response.is_success:
        return Response(_status_of(response.json()), response.text)
    return Response(response.status_code, response.text)


def _status_of(result):
    [verdict] = result.get("results", [result])
    return {"refused": 403, "error": verdict.get("code")}.get(verdict.get("status"), 200)


def _tool(caller, name, arguments):
    call = {"method": "tools/call", "params": {"name": name, "arguments": arguments or {}}}
    reply = _call(caller, "POST", "/mcp", {"jsonrpc": "2.0", "id": 1, **call})
    response = json.loads(reply.text)
    if reply.status == 200 and "error" in response:  # the tool itself raised
        return reply._replace(status=500)
    failed = reply.status == 200 and response["result"]["isError"]
    return reply._replace(status=409) if failed else reply  # a tool's error has no code


def _page(caller, method, path, form):
    request = {}
    if method == "POST":
        files = {key: ("upload.json", form.pop(key)) for key in _FILE_FIELDS if key in form}
        if not caller.cross_site:
            form["csrfmiddlewaretoken"] = caller.client.cookies["csrftoken"]
        request = {"data": form, "files": files or None}
    response = caller.client.request(method, path, **request)
    turned_away = response.headers.get("Location", "").startswith("/sign-in/") and "out" not in path
    return Response(
        401 if turned_away else response.status_code, f"{response.text} {response.headers}"
    )


def _region(caller, team, name, argument):
    hello = {"regions": [[name, argument]]}
    reply = _frames(caller, f"/ws/console/{team}", hello, lambda got: got["type"] == "region")
    if reply.status == 200 and json.loads(reply.text)[-1]["html"].startswith(_NOTICE):
        return reply._replace(status=404)
    return reply


_NOTICE = '<p class="notice warn">'


def _is_last_greeting(frame):
    return frame["type"] in ("state", "messages") or frame.get("current")


def open_socket(client, path, origin=None):
    url = str(client.base_url).rstrip("/")
    sent = client.build_request("GET", "/").headers
    headers = {name: sent[name] for name in ("Authorization", "Cookie") if name in sent}
    options = {"origin": origin or url, "proxy": None, "max_size": None, "max_queue": None}
    return connect(f"ws{url[4:]}{path}", additional_headers=headers, **options)


def _frames(caller, path, first, is_last):
    got = []
    try:
        with open_socket(caller.client, path, caller.cross_site and "http://other.test") as socket:
            if first is not None:
                socket.send(json.dumps(first))
            while not (got and is_last(got[-1])):
                got.append(next_frame(socket))
    except InvalidStatus as refusal:
        if refusal.response.status_code != 403:  # which every refused handshake gets
            raise
        return Response(403 if caller.cross_site else 401, "")
    except ConnectionClosed as closed:
        return Response(closed.rcvd.code - 4000, json.dumps(got))
    return Response(_status_of(got[-1]), json.dumps(got))


def next_frame(socket):
    """A page's updates come in marked pieces, each of which it acknowledges."""
    whole = b""
    while isinstance(piece := socket.recv(30), bytes):
        socket.send('{"type": "ack"}')
        whole += piece[1:]
        if piece.startswith(b"."):
            return json.loads(whole)
    return json.loads(piece)


class FormParser(HTMLParser):
    """What a browser would post from a page if nothing were changed."""

    def __init__(self, page):
        super().__init__()
        self.fields, self._open, self._in_template = {}, None, False
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        self._in_template |= tag == "template"
        if self._in_template or "disabled" in given:
            return
        unticked = given.get("type") in ("checkbox", "radio") and "checked" not in given
        if tag == "input" and "name" in given and not unticked and given.get("type") != "file":
            self.fields.setdefault(given["name"], []).append(given.get("value", ""))
        elif tag in ("select", "textarea") and "name" in given:
            self._open = (tag, self.fields.setdefault(given["name"], []))
        elif tag == "option" and self._open and ("selected" in given or not self._open[1]):
            self._open[1][:] = [given.get("value", "")]

    def handle_data(self, data):
        if self._open and self._open[0] == "textarea":
            self._open[1].append(data)

    def handle_endtag(self, tag):
        self._in_template &= tag != "template"
        if tag in ("select", "textarea"):
            self._open = None
