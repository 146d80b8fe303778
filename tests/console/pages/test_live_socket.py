import json
from contextlib import contextmanager, suppress

import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.teams import MEMBERS
from web.live.flow_control import FRAME_BYTES, WINDOW

WATCH = {"panes": {"agent": "backend", "cursor": 0, "filters": {"peer": {}}}}


@contextmanager
def watching(team, session, hello=WATCH, **options):
    cookie = f"fivewire_session={session.cookies['fivewire_session']}" if session else "none=1"
    with connect(
        f"ws://127.0.0.1:{team.server.port}/ws/console/{team.name}",
        **{"origin": team.server.url} | options,
        additional_headers={"Cookie": cookie},
        proxy=None,
        max_queue=None,
    ) as socket:
        with suppress(ConnectionClosed):
            socket.send(json.dumps(hello))
        yield socket


def updates(socket):
    data = b""
    for _ in range(500):
        frame = socket.recv(15)
        with suppress(ConnectionClosed):
            socket.send('{"type": "ack"}')
        data += frame[1:]
        if frame.startswith(b"."):
            yield json.loads(data)
            data = b""


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        [update for update, _ in zip(updates(socket), range(90), strict=False)]
    return closed.value.rcvd.code


@pytest.mark.parametrize("origin", [None, "null", "http://127.0.0.1:1", "http://example.com"])
def test_it_refuses_another_origin(team, as_, origin):
    with pytest.raises(InvalidStatus), watching(team, as_("viewer"), origin=origin):
        pass


def test_it_reveals_nothing_to_strangers(team, outsider):
    for session in (None, outsider):
        with watching(team, session) as socket, pytest.raises(ConnectionClosed) as closed:
            socket.recv(15)
        assert closed.value.rcvd.code == 4401


def test_it_closes_on_sign_out(team, sign_in):
    session = sign_in(team, "operator")
    with watching(team, session) as socket:
        next(updates(socket))
        session.post(f"{team.server.url}/sign-out/")
        assert close_code(socket) == 4401


def test_it_closes_when_the_person_is_removed(server, sign_in):
    team = server.new_team()
    with watching(team, sign_in(team, "viewer")) as socket:
        next(updates(socket))
        server.new_team(team.name, members={k: v for k, v in MEMBERS.items() if k != "viewer"})
        assert close_code(socket) == 4401


def test_it_closes_on_a_request_that_it_cannot_read(team, as_):
    with watching(team, as_("viewer"), {"regoins": []}) as socket:
        assert close_code(socket) == 4422


def test_a_page_that_stops_reading_is_sent_a_bounded_backlog_then_catches_up(team, as_):
    def flood(text):
        messages = [{"to": "backend", "kind": "info", "body": text + '"' * 2900}] * 50
        team.post("frontend", "/messages/batch", {"messages": messages}).raise_for_status()

    with watching(team, as_("viewer")) as socket:
        frames = []
        while len(frames) < WINDOW:
            flood("early")
            frames.append(socket.recv(15))
        flood("late")
        with pytest.raises(TimeoutError):
            socket.recv(1.5)
        assert max(map(len, frames)) == FRAME_BYTES + 1
        received = b""
        for _ in frames:
            socket.send('{"type": "ack"}')
        while b"<p>late" not in received:
            received = received[-10:] + socket.recv(15)[1:]
            socket.send('{"type": "ack"}')


def test_a_shared_region_outlasts_the_person_who_opened_it_and_keeps_roles_apart(server, sign_in):
    members = MEMBERS | {"second": {"type": "human"}}
    team = server.new_team(members=members)
    hello = {"regions": [["banners", ""]]}

    def banner(socket):
        return next(u["html"] for u in updates(socket) if "team-paused" in u.get("html", ""))

    with watching(team, sign_in(team, "operator"), hello) as first:
        next(updates(first))
        with (
            watching(team, sign_in(team, "second"), hello) as second,
            watching(team, sign_in(team, "viewer"), hello) as viewer,
        ):
            next(updates(second)), next(updates(viewer))
            server.new_team(
                team.name, members={k: v for k, v in members.items() if k != "operator"}
            )
            team.post("owner", "/team/pause").raise_for_status()
            assert close_code(first) == 4401
            assert "Resume all" in banner(second)
            assert "Resume all" not in banner(viewer)
