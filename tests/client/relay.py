import socket
from contextlib import suppress
from threading import Thread
from urllib.parse import urlsplit


class Relay:
    """A TCP relay in front of a running server, for outages that need no restart."""

    def __init__(self, url):
        self._target = "127.0.0.1", urlsplit(url).port
        self._port, self._sockets = 0, []
        self.start()
        self.url = f"http://127.0.0.1:{self._port}"

    def start(self):
        Thread(target=self._accept, args=[self.hang()], daemon=True).start()

    def hang(self):
        """Take connections, and never respond."""
        self.stop()
        listener = socket.create_server(("127.0.0.1", self._port))
        self._port = listener.getsockname()[1]
        self._sockets.append(listener)
        return listener

    def stop(self):
        """Break every connection, and refuse new ones."""
        while self._sockets:
            with self._sockets.pop(0) as one, suppress(OSError):
                one.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                pair = listener.accept()[0], socket.create_connection(self._target)
                self._sockets += pair
                for ends in (pair, pair[::-1]):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    Thread(target=_forward, args=ends, daemon=True).start()


def _forward(source, sink):
    with suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
