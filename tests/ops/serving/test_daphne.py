"""What Daphne and Twisted get wrong without our overrides.

Limits on size are in tests/guards/test_connections.py, a WebSocket that sends too fast is in
tests/console/sockets/test_back_pressure.py, and stopping is in test_shutdown.py.
"""

import socket
from contextlib import ExitStack

import httpx
import pytest

from tests.ops.serving import patched
from tests.support.services import eventually

pytestmark = pytest.mark.any_database

UPGRADE = (
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
    f"Sec-WebSocket-Key: {'A' * 22}==\r\n"
)


@pytest.fixture(scope="module")
def server(new_server):
    with ExitStack() as stack:
        patches = patched.extra_routes, patched.short_body_timeout
        yield patched.with_patches(new_server(stack), *patches).start()


def request(server, line, headers=""):
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=15)
    connection.sendall(f"{line} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n".encode())
    return connection


def progress(server, path):
    return server.call(None, "GET", f"{server.url}/test/progress").json().get(path, 0)


def settled_progress(server, path):
    """Each request takes several turns of the server's event loop."""
    return max(progress(server, path) for _ in range(30))


@pytest.mark.parametrize(
    ("path", "headers"), [("/test/stream", ""), ("/test/socket", UPGRADE)], ids=["http", "socket"]
)
def test_a_sender_waits_for_a_client_that_does_not_read_until_it_disconnects(server, path, headers):
    with request(server, f"GET {path}", headers):
        eventually(lambda: progress(server, path))
        assert settled_progress(server, path) < 20
    eventually(lambda: progress(server, path) == patched.CHUNKS, timeout=8)


def test_a_send_on_a_closing_socket_is_dropped_without_an_error(server):
    with request(server, "GET /test/late", UPGRADE):
        eventually(lambda: progress(server, "/test/late") == patched.CHUNKS, timeout=8)


def test_a_response_that_fails_halfway_is_cut_off_and_so_is_the_next(server):
    for _ in range(2):
        with pytest.raises((httpx.RemoteProtocolError, httpx.ReadError)):
            httpx.get(f"{server.url}/test/failure", timeout=8, trust_env=False)


def test_a_large_body_that_stalls_times_out(server):
    with request(server, "POST /api/v1/alerts", f"Content-Length: {2**22}\r\n") as stalled:
        stalled.sendall(bytes(2**21))
        assert stalled.recv(4096).startswith(b"HTTP/1.1 408")


def test_a_body_without_a_length_is_refused_before_it_ends(server):
    with request(server, "POST /sign-in/", "Transfer-Encoding: chunked\r\n") as endless:
        endless.sendall(b"20000\r\n" + bytes(0x20000))
        assert endless.recv(4096).startswith(b"HTTP/1.1 413")


def test_only_two_large_bodies_are_read_at_a_time(server):
    path, length = "/api/test/hold", f"Content-Length: {2**21}\r\n"
    with ExitStack() as stack:
        callers = [stack.enter_context(request(server, f"POST {path}", length)) for _ in range(3)]
        for caller in callers:
            caller.sendall(bytes(2**21))
        eventually(lambda: progress(server, path) >= 2)
        assert settled_progress(server, path) == 2
    eventually(lambda: progress(server, path) == 3, timeout=8)


def test_a_form_is_not_parsed_before_authentication(server):
    headers = {"Content-Type": "multipart/form-data"}  # with no boundary, a parser would refuse it
    assert server.call(None, "POST", "/alerts", headers, content=b"x").status_code == 401
