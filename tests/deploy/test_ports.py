import errno
import socket
import sys
from contextlib import ExitStack

import pytest

from deploy.local import parts
from deploy.local.parts import free_port, listening

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux reserves ports")


def test_a_port_is_not_handed_out_twice(monkeypatch):
    with ExitStack() as reservations:
        monkeypatch.setattr(parts, "_reservations", reservations)
        ports = [free_port() for _ in range(600)]
    assert len(set(ports)) == len(ports)


def test_a_port_stays_reserved_while_its_server_is_down():
    port = free_port()
    for _ in range(2):
        with socket.create_server(("127.0.0.1", port)):
            assert listening(port)
        assert not listening(port)
    with socket.socket() as other, pytest.raises(OSError, match=str(errno.EADDRINUSE)):
        other.bind(("127.0.0.1", port))
