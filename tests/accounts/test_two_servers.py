"""Access that ends on one server ends on another that shares its database."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from accounts.services.throttle import PER_NAME
from tests.support.server import Server
from tests.support.services import eventually
from tests.support.teams import MEMBERS, team_data

PATIENCE = 12  # seconds; less than a waiting inbox's heartbeat, which would hide a missed wake-up
PASSWORD = "plum tree rain"


@pytest.fixture(scope="module")
def servers(new_server):
    with ExitStack() as stack:
        near = new_server(stack).start()
        yield near, stack.enter_context(Server(near.home, **near.environment)).start()


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


class Access:
    """One member's credentials. They are used on the far server, and ended on the near one."""

    def __init__(self, servers, stack, name):
        self.near, self.far = servers
        self.team, self.stack, self.name = self.near.new_team(), stack, name
        self.bearer = {"Authorization": f"Bearer {self.team.tokens[name]}"}

    def client(self):
        # A small window, so that a download waits for its reader.
        options = [(socket.SOL_SOCKET, socket.SO_RCVBUF, 65536)]
        transport = httpx.HTTPTransport(socket_options=options)
        return self.stack.enter_context(httpx.Client(transport=transport, timeout=60))

    def post(self, browser, url, **fields):
        browser.get(f"{self.near.url}/sign-in/")
        return browser.post(
            url, data={"csrfmiddlewaretoken": browser.cookies["csrftoken"]} | fields
        )

    def sign_in(self):
        url = self.team.post("owner", "/invitations", {"name": self.name}).json()["url"]
        self.browser = self.client()
        assert self.post(self.browser, url, new=PASSWORD, again=PASSWORD).status_code == 302

    def socket(self, path, **options):
        url = self.far.url.replace("http", "ws") + path
        return self.stack.enter_context(connect(url, proxy=None, open_timeout=60, **options))

    def _apply(self, members):
        file = {"yaml": json.dumps(team_data(self.team.name, members=members))}
        self.near.call(self.team.tokens["owner"], "PUT", "/team/file", json=file).raise_for_status()

    def remove(self):
        self._apply({name: spec for name, spec in MEMBERS.items() if name != self.name})

    def lower_role(self):
        self._apply(MEMBERS | {self.name: {"type": "human", "role": "viewer"}})

    def revoke(self):
        tokens = self.team.get("owner", "/tokens").json()["tokens"]
        [path] = [f"/tokens/{token['id']}" for token in tokens if token["member"] == self.name]
        self.near.call(self.team.tokens["owner"], "DELETE", path).raise_for_status()

    def reset(self):
        self.team.post("owner", f"/people/{self.name}/reset").raise_for_status()

    def sign_out(self):
        assert self.post(self.browser, f"{self.near.url}/sign-out/").status_code == 302

    def change_password(self):
        other, new = self.client(), dict.fromkeys(["new", "again"], "fig bush snow")
        fields = {"team": self.team.name, "name": self.name, "password": PASSWORD}
        self.post(other, f"{self.near.url}/sign-in/", **fields)
        account = f"{self.near.url}/teams/{self.team.name}/account/"
        assert self.post(other, account, current=PASSWORD, **new).status_code == 302


@pytest.fixture
def access(servers, stack):
    return lambda name: Access(servers, stack, name)


def close_code(connection):
    def closed():
        try:
            connection.recv(timeout=1)
        except TimeoutError:
            pass
        except ConnectionClosed as closing:
            return closing.rcvd.code

    return eventually(closed, PATIENCE)


@pytest.mark.parametrize("end", ["remove", "reset", "sign_out", "change_password"])
def test_a_pages_socket_closes(access, end):
    person = access("operator")
    person.sign_in()
    cookie = {"Cookie": f"fivewire_session={person.browser.cookies['fivewire_session']}"}
    path = f"/ws/console/{person.team.name}"
    page = person.socket(path, origin=person.far.url, additional_headers=cookie)
    page.send("{}")
    assert "pulse" in str(page.recv(60))
    getattr(person, end)()
    assert close_code(page) == 4401


@pytest.mark.parametrize("end", ["remove", "revoke"])
@pytest.mark.parametrize("name", ["tester", "operator"])
def test_a_tokens_socket_closes(access, name, end):
    member = access(name)
    connection = member.socket("/ws/v1/agent", additional_headers=member.bearer)
    assert [json.loads(connection.recv(60))["type"] for _ in range(2)] == ["hello", "state"]
    getattr(member, end)()
    assert close_code(connection) == 4401


def test_a_lowered_role_binds_a_tokens_open_socket(access):
    person = access("operator")
    connection = person.socket("/ws/v1/agent", additional_headers=person.bearer)

    def correct():
        connection.send(
            json.dumps({"type": "send", "to": "lead", "kind": "correction", "body": "x"})
        )
        frames = (json.loads(connection.recv(60)) for _ in range(5))
        return next(frame for frame in frames if frame["type"] == "result")["status"]

    assert correct() == "accepted"
    person.lower_role()
    assert correct() != "accepted"


@pytest.mark.parametrize("end", ["remove", "revoke"])
@pytest.mark.parametrize(
    ("name", "path"), [("tester", "inbox"), ("operator", "members/lead/stream")]
)
def test_a_long_poll_ends(access, name, path, end):
    member = access(name)
    url = f"{member.far.url}/api/v1/{path}?wait=30"
    with ThreadPoolExecutor(1) as pool:
        poll = pool.submit(member.client().get, url, headers=member.bearer)
        with pytest.raises(TimeoutError):
            poll.result(0.5)
        getattr(member, end)()
        assert poll.result(PATIENCE).status_code == 401


@pytest.mark.parametrize("end", ["revoke", "sign_out"])
def test_an_export_breaks_off_and_does_not_look_whole(access, end):
    person = access("operator")
    batch = [{"to": "backend", "kind": "info", "body": "x " * 8_000}] * 400
    for _ in range(2):
        person.team.post("lead", "/messages/batch", {"messages": batch}).raise_for_status()
    person.team.send("lead", "backend", "info", "the last word")
    person.sign_in()
    path = (
        "api/v1/export" if end == "revoke" else f"teams/{person.team.name}/audit/export/log.jsonl"
    )
    received = []
    with person.browser.stream("GET", f"{person.far.url}/{path}", headers=person.bearer) as export:
        assert export.status_code == 200
        chunks = export.iter_bytes()
        next(chunks)
        getattr(person, end)()
        with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
            received.extend(chunks)
    assert b"the last word" not in b"".join(received)
    assert person.client().get(f"{person.far.url}/healthz").status_code == 200


def test_guesses_at_once_on_both_servers_share_one_allowance(access):
    person = access("viewer")

    def guess(number):
        url = f"{(person.near, person.far)[number % 2].url}/sign-in/"
        return person.post(person.client(), url, name="nobody", password="wrong").status_code

    with ThreadPoolExecutor(6) as pool:
        assert sorted(pool.map(guess, range(PER_NAME + 4))) == [403] * PER_NAME + [429] * 4


def test_of_many_who_accept_one_invitation_at_once_one_gets_in(access):
    person = access("viewer")
    url = httpx.URL(person.team.post("owner", "/invitations", {"name": "ann"}).json()["url"])

    def accept(server):
        own = url.copy_with(port=server.port)
        return person.post(person.client(), own, new=PASSWORD, again=PASSWORD).status_code

    with ThreadPoolExecutor(4) as pool:
        assert sorted(pool.map(accept, [person.near, person.far] * 2)) == [302, 410, 410, 410]
