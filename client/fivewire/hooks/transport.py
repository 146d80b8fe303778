"""HTTP/1.1 on a bare socket. Importing httpx, or even `http.client`, would slow every tool call."""

import socket
from select import select

from fivewire.base import NotConnected, Request, Response
from fivewire.client import Agent
from fivewire.settings import Address


class SocketTransport:
    """One connection, for the few requests that a hook makes in a row."""

    def __init__(self, address: Address, timeout: float) -> None:
        try:
            # The host as bytes, because text would load the IDNA codec.
            connection = socket.create_connection((address.host.encode(), address.port), timeout)  # type: ignore[arg-type]
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if address.tls:
                import ssl

                context = ssl.create_default_context()
                connection = context.wrap_socket(connection, server_hostname=address.host)
        except OSError as error:
            raise NotConnected(error.strerror or str(error)) from None
        self._socket, self._reader = connection, connection.makefile("rb")

    def send(self, request: Request) -> Response:
        lines = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        head = f"{request.method} {request.target} HTTP/1.1\r\n{lines}\r\n"
        self._socket.settimeout(request.read_timeout)
        self._socket.sendall(head.encode() + request.body)
        try:
            return self._read_response()
        except ValueError:
            raise ConnectionError("the response is incomplete, or is not HTTP") from None

    def is_reusable(self) -> bool:
        """An idle connection has nothing to read, unless the server has closed it."""
        return self._socket.fileno() >= 0 and not select([self._socket], [], [], 0)[0]

    def close(self) -> None:
        self._reader.close()
        self._socket.close()

    def _read_response(self) -> Response:
        version, status, *_ = self._reader.readline().split()
        headers = self._read_headers()
        if int(status) < 200:
            return self._read_response()
        keep_alive = version == b"HTTP/1.1" and b"close" not in headers.get(b"connection", b"")
        body = b""
        if b"chunked" in headers.get(b"transfer-encoding", b""):
            while size := int(self._reader.readline().partition(b";")[0], 16):
                body += self._read_exactly(size + 2)[:-2]
            self._read_headers()  # trailers
        elif b"content-length" in headers:
            body = self._read_exactly(int(headers[b"content-length"]))
        else:  # it ends with the connection
            body, keep_alive = self._reader.read(), False
        if not keep_alive:
            self.close()
        return Response(int(status), body)

    def _read_headers(self) -> dict[bytes, bytes]:
        return dict(line.lower().split(b":", 1) for line in iter(self._reader.readline, b"\r\n"))

    def _read_exactly(self, size: int) -> bytes:
        if len(data := self._reader.read(size)) != size:
            raise ValueError
        return data


class HookAgent(Agent):
    def _take_transport(self) -> SocketTransport:
        idle = self._idle.pop() if self._idle else None
        return idle if idle and idle.is_reusable() else SocketTransport(self.address, self.timeout)
