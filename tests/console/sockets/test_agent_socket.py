import json

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.teams import MEMBERS


def open_socket(team, token, query=""):
    return connect(
        f"ws://127.0.0.1:{team.server.port}/ws/v1/agent{query}",
        additional_headers={"Authorization": f"Bearer {token}"},
        proxy=None,
    )


def next_frame(socket, kind):
    while (frame := json.loads(socket.recv(timeout=10)))["type"] != kind:
        pass
    return frame


def ask(socket, **frame):
    socket.send(json.dumps(frame))
    return next_frame(socket, "result")


def flood(team, count, body="x"):
    messages = [{"to": "backend", "kind": "info", "body": body}] * count
    team.post("frontend", "/messages/batch", {"messages": messages}).raise_for_status()


def test_an_agent_sends_receives_and_acknowledges_on_one_socket(team):
    with open_socket(team, team.tokens["backend"]) as socket:
        assert next_frame(socket, "hello")["name"] == "backend"
        sent = ask(socket, type="send", id="a", to="lead", kind="report", body="Done")
        forged = ask(socket, type="send", id=2, to="tester", kind="correction", body="Stop")
        team.send("operator", "backend", "correction", "Slow down")
        [message] = next_frame(socket, "messages")["messages"]
        acked = ask(socket, type="ack", seqs=[message["seq"]])

    assert (sent["id"], sent["route"]) == ("a", "report")
    assert (forged["id"], forged["violation"]) == (2, "forged_sideways")
    assert (message["body"], acked["acknowledged"]) == ("Slow down", 1)
    assert team.inbox("backend") == []


def test_a_correction_passes_a_backlog(team):
    flood(team, 1000)
    with open_socket(team, team.tokens["backend"], "?window=5") as socket:
        assert len(next_frame(socket, "messages")["messages"]) == 5
        team.send("operator", "backend", "correction")

        assert [m["kind"] for m in next_frame(socket, "messages")["messages"]] == ["correction"]


def test_a_backlog_of_large_bodies_arrives_once_and_in_order(team):
    flood(team, 30, "x" * 200_000)
    seen = []
    with open_socket(team, team.tokens["backend"], "?window=12") as socket:
        while len(seen) < 30:
            seqs = [message["seq"] for message in next_frame(socket, "messages")["messages"]]
            socket.send(json.dumps({"type": "ack", "seqs": seqs}))
            seen += seqs

    assert seen == list(range(seen[0], seen[0] + 30))


def test_what_was_not_acknowledged_comes_on_the_next_connection(team):
    flood(team, 1)
    received = []
    for _ in range(2):
        with open_socket(team, team.tokens["backend"]) as socket:
            received += next_frame(socket, "messages")["messages"]

    assert received[0] == received[1]


def test_a_pause_is_pushed_and_enforced(team):
    with open_socket(team, team.tokens["backend"]) as socket:
        assert not next_frame(socket, "state")["paused"]
        team.post("operator", "/members/backend/pause")

        assert next_frame(socket, "state")["paused"]
        assert ask(socket, type="gate", tool="Bash")["decision"] == "deny"
        assert ask(socket, type="send", to="lead", kind="info", body="x")["code"] == 409


@pytest.mark.parametrize("frame", ["{", "[]", '{"type": "sned"}', '{"type": "ack"}', '{"id": []}'])
def test_a_bad_frame_gets_an_error_and_the_socket_stays_open(team, frame):
    with open_socket(team, team.tokens["backend"]) as socket:
        socket.send(frame)

        assert next_frame(socket, "result")["code"] == 422
        assert ask(socket, type="batch", messages=[])["results"] == []


def test_a_bad_token_cannot_connect(team):
    with pytest.raises(InvalidStatus), open_socket(team, "wrong"):
        pass


def test_revoking_closes_the_socket(team):
    with open_socket(team, team.tokens["tester"]) as socket:
        team.server.new_team(team.name, members={k: v for k, v in MEMBERS.items() if k != "tester"})

        with pytest.raises(ConnectionClosed, match="4401"):
            next_frame(socket, "messages")


def test_a_message_sent_just_before_closing_arrives_though_the_writer_is_busy(team):
    batch = {"type": "batch", "messages": [{"to": "lead", "kind": "info", "body": "x"}] * 1000}
    with (
        open_socket(team, team.tokens["frontend"], "?window=0") as busy,
        open_socket(team, team.tokens["tester"], "?window=0") as brief,
    ):
        for _ in range(15):
            busy.send(json.dumps(batch))
        next_frame(busy, "result")
        brief.send(json.dumps({"type": "send", "to": "backend", "kind": "done", "body": "Bye"}))
        brief.close()

        assert [message["body"] for message in team.inbox("backend", wait=10)] == ["Bye"]
