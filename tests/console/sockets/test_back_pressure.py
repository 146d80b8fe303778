import json
import socket

import pytest
from websockets.client import ClientProtocol
from websockets.uri import parse_uri


def test_a_client_that_never_reads_its_results_is_no_longer_read(team):
    """Without back-pressure the server would take all of it, and keep every result in memory."""
    protocol = ClientProtocol(parse_uri(f"ws://127.0.0.1:{team.server.port}/ws/v1/agent"))
    request = protocol.connect()
    request.headers["Authorization"] = f"Bearer {team.tokens['backend']}"
    protocol.send_request(request)
    with socket.create_connection(("127.0.0.1", team.server.port), timeout=3) as deaf:
        deaf.sendall(b"".join(protocol.data_to_send()))
        protocol.receive_data(deaf.recv(4096))
        protocol.send_text(json.dumps({"type": "nonsense", "id": "x" * 200}).encode())
        frames = b"".join(protocol.data_to_send()) * 4000
        with pytest.raises(TimeoutError):
            [deaf.sendall(frames) for _ in range(60)]
        assert team.send("frontend", "backend", "info").status_code == 201
