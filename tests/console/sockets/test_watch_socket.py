import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.support.teams import MEMBERS


def watching(team, member="viewer", query="", **options):
    return connect(
        f"ws://127.0.0.1:{team.server.port}/ws/v1/watch?{query}",
        additional_headers={"Authorization": f"Bearer {team.tokens[member]}"},
        proxy=None,
        **options,
    )


def hello(socket):
    frame = json.loads(socket.recv(15))
    assert frame["type"] == "hello", frame
    return frame["cursor"]


def messages(socket, count):
    found = []
    while len(found) < count:
        frame = json.loads(socket.recv(15))
        assert frame["cursor"] == frame["messages"][-1]["seq"]
        found += frame["messages"]
    return found


def flood(team, count, body="text"):
    batch = {"messages": [{"to": "backend", "kind": "info", "body": body}] * count}
    return [r["seq"] for r in team.post("frontend", "/messages/batch", batch).json()["results"]]


def test_watchers_who_join_during_a_flood_get_each_message_once_and_in_order(team):
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        sending = pool.submit(lambda: [seq for n in range(40) for seq in flood(team, 1 + n * 7)])
        sockets = [
            stack.enter_context(watching(team, query=query, max_queue=None))
            for query in ["after=0", "", "", "after=0", "", ""]
        ]
        sent = sending.result() + flood(team, 1)
        for socket in sockets:
            cursor = hello(socket)
            expected = [seq for seq in sent if seq > cursor]
            assert [message["seq"] for message in messages(socket, len(expected))] == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", ["peer", "order", "elsewhere", "last"]),
        ("member=backend", ["peer", "order", "last"]),
        ("member=backend&channel=peer&refused=true", ["peer", "refused", "last"]),
    ],
)
def test_a_watcher_gets_what_it_asked_for(team, query, expected):
    with watching(team, query=query) as socket:
        hello(socket)
        team.send("frontend", "backend", "info", "peer")
        team.send("frontend", "backend", "instruction", "refused")
        team.send("lead", "backend", "instruction", "order")
        team.send("lead", "frontend", "instruction", "elsewhere")
        team.send("backend", "frontend", "info", "last")
        assert [message["body"] for message in messages(socket, len(expected))] == expected


def test_a_stalled_watcher_holds_up_nobody_and_misses_nothing(team):
    with watching(team, max_queue=1) as stalled, watching(team, max_queue=None) as quick:
        hello(stalled), hello(quick)
        sent = [seq for _ in range(5) for seq in flood(team, 30, "x" * 200_000)]
        for socket in (quick, stalled):
            assert [message["seq"] for message in messages(socket, len(sent))] == sent


@pytest.mark.parametrize(
    ("member", "query", "code", "cause"),
    [
        ("backend", "", 4403, "needs a human"),
        ("viewer", "member=bakend", 4404, "backend"),
        ("viewer", "channel=peer", 4422, "name one"),
        ("viewer", "after=99999", 4422, "ends at"),
        ("viewer", "afer=1", 4422, "'after'"),
    ],
)
def test_it_says_why_it_closes(team, member, query, code, cause):
    with watching(team, member, query) as socket:
        assert cause in json.loads(socket.recv(15))["detail"]
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(15)
    assert closed.value.rcvd.code == code


def test_a_removed_person_gets_nothing_that_came_later(server):
    team = server.new_team()
    with watching(team) as socket:
        hello(socket)
        server.new_team(team.name, members={k: v for k, v in MEMBERS.items() if k != "viewer"})
        flood(team, 1)
        assert json.loads(socket.recv(15))["type"] == "error"
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(15)
    assert closed.value.rcvd.code == 4401
