"""Headers, bodies and frames that are too long, too slow or too many, under a cap on memory."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.guards.sizes import ALERT, KIB, MIB, NOTE, in_chunks, padded
from tests.support.services import eventually

pytestmark = pytest.mark.any_database


def opened(server, start):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=30)
    connection.sendall(start.encode())
    return connection


def head(path, length, token="none"):
    return (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {token}\r\n"
        f"Content-Length: {length}\r\n\r\n"
    )


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        (f"X-Long: {'x' * 16_000}\r\n", b"200"),
        (f"X-Long: {'x' * 16 * KIB}\r\n", b"431"),
        (f"X-Some: {'x' * 1000}\r\n" * 17, b"431"),
        ("A: b\r\n" * 499, b"200"),
        ("A: b\r\n" * 500, b"431"),
    ],
    ids=lambda value: str(value if len(value) == 3 else len(value)),
)
def test_headers_have_a_size_and_a_number(team, headers, status):
    with opened(team.server, f"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n") as sent:
        response = sent.recv(4096)
    assert response.split()[1] == status
    assert status == b"200" or b"16 KiB" in response


@pytest.mark.parametrize(
    ("path", "length"),
    [("/sign-in/", MIB), ("/api/v1/messages", 9 * MIB), ("/api/v1/hooks/x", 26 * MIB)],
)
def test_a_declared_length_is_refused_before_any_of_the_body_is_sent(team, path, length):
    with opened(team.server, head(path, length)) as sent:
        assert sent.recv(4096).startswith(b"HTTP/1.1 413")


def test_half_sent_bodies_hold_nobody_up_and_are_never_carried_out(team):
    whole = json.dumps(NOTE)
    start = head("/api/v1/messages", len(whole) + 1, team.tokens["backend"]) + whole
    with ExitStack() as stack:
        slow, *_ = [stack.enter_context(opened(team.server, start)) for _ in range(200)]
        assert team.send("owner", "backend", "correction").status_code == 201
        slow.sendall(b" ")
        assert slow.recv(4096).startswith(b"HTTP/1.1 201")
    assert [each["sender"] for each in team.inbox("lead")].count("backend") == 1


def test_half_sent_uploads_cannot_fill_the_disk_or_stop_small_requests(team):
    def upload():
        return team.post("ci", "/alerts", content=padded(ALERT, 25 * MIB))

    with ExitStack() as stack:
        for _ in range(21):
            stalled = stack.enter_context(opened(team.server, head("/api/v1/alerts", 25 * MIB)))
            stalled.sendall(bytes(25 * MIB - 1))
        refused = upload()
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "5")
        assert "512 MiB" in refused.json()["detail"]
        assert team.send("owner", "backend", "correction").status_code == 201
    eventually(lambda: upload().status_code == 200)


@pytest.mark.parametrize(
    ("member", "path", "size", "count", "status"),
    [
        (None, "/alerts", 25 * MIB, 20, 401),
        (None, "/work", 8 * MIB, 40, 401),
        ("backend", "/messages/batch", 8 * MIB, 40, 422),
    ],
)
def test_many_large_bodies_at_once_take_turns(team, member, path, size, count, status):
    body = padded({"messages": [{"to": [[]] * 200_000}]}, size)
    start = head(f"/api/v1{path}", size, team.tokens.get(member))
    before = peak_megabytes(team.server, reset=True)
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        waiting = [stack.enter_context(opened(team.server, start)) for _ in range(count)]
        list(pool.map(lambda each: each.sendall(memoryview(body)[:-1]), waiting))
        for each in waiting:
            each.sendall(b" ")
        assert {int(each.recv(4096).split()[1]) for each in waiting} == {status}
    assert peak_megabytes(team.server) - before < 300


def peak_megabytes(server, reset=False):
    process = Path(f"/proc/{server.process.pid}")
    if reset:
        (process / "clear_refs").write_text("5")
    return int((process / "status").read_text().partition("VmHWM:")[2].split()[0]) // KIB


@pytest.mark.parametrize("pieces", [lambda frame: frame, in_chunks], ids=["whole", "in pieces"])
def test_a_frame_past_the_limit_closes_only_its_own_socket(team, pieces):
    options = {"additional_headers": {"Authorization": f"Bearer {team.tokens['backend']}"}}
    with connect(f"ws{team.server.url[4:]}/ws/v1/agent", proxy=None, **options) as link:

        def send(size):
            link.send(pieces(padded({"type": "send", **NOTE}, size)))
            while (frame := json.loads(link.recv(30)))["type"] != "result":
                pass
            return frame

        assert send(8 * MIB)["status"] == "accepted"
        with pytest.raises(ConnectionClosed) as closed:
            send(8 * MIB + 1)
    assert closed.value.rcvd.code == 1009
    assert str(8 * MIB) in closed.value.rcvd.reason
    assert len(team.inbox("lead")) == 1
