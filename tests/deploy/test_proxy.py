"""deploy/nginx.conf, in front of two servers that only record what reaches them."""

import ssl
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from deploy.local.parts import free_port
from deploy.local.programs import proxy_part
from tests.support.services import require, scratch_folder


class RecordingHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.headers)
        if "die" not in self.path:
            self.send_response(204)
            self.end_headers()

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def proxy():
    require("nginx", "openssl")
    with ExitStack() as stack:
        folder, port, requests = stack.enter_context(scratch_folder()), free_port(), []
        servers = [ThreadingHTTPServer(("127.0.0.1", 0), RecordingHandler) for _ in range(2)]
        for server in map(stack.enter_context, servers):
            server.requests = requests
            threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
            stack.callback(server.shutdown)
        part = proxy_part(folder, port, folder / "log", [s.server_port for s in servers])
        stack.callback(part.stop)
        part.start()
        part.wait_until_ready()
        tls = ssl.create_default_context(cafile=folder / "cert.pem")
        url = f"https://127.0.0.1:{port}"
        client = httpx.Client(base_url=url, verify=tls, trust_env=False, timeout=60)
        client.requests, client.servers, client.log = requests, servers, part.log
        yield stack.enter_context(client)


def test_what_a_client_claims_about_itself_never_reaches_a_server(proxy):
    claims = ["X-Forwarded-For", "X-Forwarded-Proto", "X-Forwarded-Host", "X-Real-IP", "Forwarded"]

    proxy.get("/", headers=dict.fromkeys(claims, "claimed"))

    [headers] = proxy.requests
    assert "claimed" not in str(headers)
    assert (headers["X-Forwarded-For"], headers["X-Forwarded-Proto"]) == ("127.0.0.1", "https")
    assert headers["Host"] == proxy.base_url.netloc.decode()


@pytest.mark.parametrize(("method", "tries"), [("GET", 2), ("POST", 1)])
def test_only_a_safe_request_is_repeated_when_its_server_dies(proxy, method, tries):
    response = proxy.request(method, "/link/die-s3cr3t")

    assert (response.status_code, len(proxy.requests)) == (503, tries)
    assert "No server answered" in response.json()["detail"]
    assert "s3cr3t" not in proxy.log.read_text()


def test_a_post_goes_to_the_other_server_while_one_is_down(proxy):
    proxy.servers[0].shutdown()
    proxy.servers[0].server_close()

    assert [proxy.post("/", content=b"x").status_code for _ in range(4)] == [204] * 4


def test_a_body_over_the_limit_is_refused_before_any_server_sees_it(proxy):
    largest = b"x" * 25 * 1024 * 1024

    response = proxy.post("/", content=largest + b"x")

    assert (response.status_code, proxy.requests) == (413, [])
    assert "25 MB" in response.json()["detail"]
    assert proxy.post("/", content=largest).status_code == 204
