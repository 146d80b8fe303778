"""A stand-in for a notification service."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class StubReceiver(ThreadingHTTPServer):
    """Keeps what is posted to it. It responds with `status` and `answer` once `free` is set."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.received, self.status, self.free = [], 200, threading.Event()
        self.pending = {}  # the requests that wait for `free`, by the sender's port
        self.answer = b""
        self.free.set()
        self.url = f"json://127.0.0.1:{self.server_port}/hook/s3cr3t-t0ken"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def titles(self):
        return [message["title"] for message in self.received]

    def handle_error(self, request, address):
        """A sender that was killed leaves a broken pipe."""

    def __exit__(self, *problem):
        self.free.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.received.append(body)
        self.server.pending[self.client_address[1]] = body
        self.server.free.wait()
        del self.server.pending[self.client_address[1]]
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", str(len(self.server.answer)))
        self.end_headers()
        self.wfile.write(self.server.answer)

    def log_message(self, *arguments):
        pass
