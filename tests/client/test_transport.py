"""The SDK's and the hook's transports: TLS, framing, lost responses and connection reuse."""

import asyncio
import socket
import ssl
import subprocess
from contextlib import nullcontext
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace

import pytest

import fivewire
from tests.support.services import free_port

every_transport = pytest.mark.parametrize("connect", ["sync", "async", "hook"], indirect=True)


@pytest.fixture(scope="module")
def identity(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    names = "subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), names, "-keyout", key, "-out", certificate], check=True)
    return certificate, key


@pytest.fixture
def proxy(team, identity, monkeypatch):
    certificate, key = identity
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    state = SimpleNamespace(tokens=team.tokens, responses_to_lose=0, calls=0)

    class Forwarder(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            state.calls += 1
            token = self.headers["Authorization"].split()[1]
            body = self.rfile.read(int(self.headers["Content-Length"]))
            response = team.server.call(
                token, "POST", self.path.removeprefix("/api/v1"), content=body
            )
            self.send_response(response.status_code)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            if state.responses_to_lose:
                state.responses_to_lose -= 1
                self.close_connection = True
            else:
                self.wfile.write(
                    b"%x\r\n%s\r\n0\r\n\r\n" % (len(response.content), response.content)
                )

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Forwarder) as front:
        front.socket = context.wrap_socket(front.socket, server_side=True)
        state.server = SimpleNamespace(url=f"https://127.0.0.1:{front.server_port}")
        Thread(target=front.serve_forever, args=[0.01]).start()
        yield state
        front.shutdown()


@every_transport
def test_a_send_whose_response_is_lost_is_repeated_and_delivered_once(team, proxy, connect):
    backend = connect(proxy, "backend")
    backend.send("lead", "report", "first")
    proxy.responses_to_lose = 2
    backend.send("lead", "report", "second")
    assert proxy.calls == 4
    assert [message["body"] for message in team.inbox("lead")] == ["first", "second"]


@every_transport
def test_a_call_that_is_unsafe_to_repeat_is_made_once(proxy, connect):
    proxy.responses_to_lose = 1
    with pytest.raises(fivewire.Unreachable):
        connect(proxy, "backend").call("POST", "/usage", {"tokens": 1})
    assert proxy.calls == 1


@every_transport
def test_an_untrusted_certificate_gets_no_token(proxy, connect, monkeypatch):
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(fivewire.Unreachable, match="certificate"):
        connect(proxy, "backend", retry_for=0).send("lead", "report", "x")
    assert proxy.calls == 0


@every_transport
def test_proxy_variables_are_ignored(team, connect, monkeypatch):
    for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert connect(team, "backend", retry_for=0).briefing().name == "backend"


@every_transport
def test_a_silent_server_times_out(team, relay, connect):
    relay.hang()
    behind = SimpleNamespace(server=relay, tokens=team.tokens)
    with pytest.raises(fivewire.Unreachable, match="timed out"):
        connect(behind, "backend", timeout=0.05, retry_for=0).briefing()


@every_transport
def test_a_connection_that_was_closed_while_idle_is_not_reused(team, relay, connect):
    backend = connect(SimpleNamespace(server=relay, tokens=team.tokens), "backend", retry_for=0)
    backend.briefing()
    relay.start()
    assert backend.call("POST", "/usage", {"tokens": 1})["tokens"] == 1


@every_transport
@pytest.mark.parametrize(
    ("raw", "error"),
    [
        (b'HTTP/1.0 200 OK\r\n\r\n{"a": 1}', None),
        (b'HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 8\r\n\r\n{"a": 1}', None),
        (b"HTTP/1.1 307 Moved\r\nLocation: /other\r\nContent-Length: 0\r\n\r\n", "status 307"),
        (b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}", "No answer"),
        (b"HTTP/1.1 200 OK\r\nContent-", "No answer"),
        (b"+PONG\r\n", "No answer"),
    ],
)
def test_only_a_complete_response_counts_and_no_redirect_is_followed(connect, raw, error):
    def respond():
        with listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(raw)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        Thread(target=respond).start()
        server = SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        team = SimpleNamespace(server=server, tokens={"backend": "fw_agent_x"})
        with pytest.raises(fivewire.FivewireError, match=error) if error else nullcontext():
            assert connect(team, "backend", retry_for=0).call("GET", "/me") == {"a": 1}


def test_an_async_client_outlives_a_cancelled_call_and_its_event_loop(team):
    backend = fivewire.AsyncAgent(team.server.url, team.tokens["backend"], retry_for=0)

    async def name_after_cancelling():
        await backend.briefing()
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(backend.read(wait=30), 0.05)
        return (await backend.briefing()).name

    assert [asyncio.run(name_after_cancelling()) for _ in range(2)] == ["backend"] * 2
    asyncio.run(backend.close())
