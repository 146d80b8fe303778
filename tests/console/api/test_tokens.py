import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.services import eventually
from tests.support.teams import MEMBERS

NOTE = {"to": "backend", "kind": "info", "body": "x"}
WITHOUT_TESTER = {name: member for name, member in MEMBERS.items() if name != "tester"}


@pytest.mark.parametrize("token", [None, "fw_agent_wrong"])
def test_every_call_needs_a_token_even_on_loopback(server, token):
    paths = server.call(None, "GET", "/openapi.json").json()["paths"]
    calls = [(method.upper(), path) for path in paths for method in paths[path]]
    assert len(calls) > 15

    for method, path in calls:
        response = server.call(token, method, re.sub(r"{\w+}", "1", path.removeprefix("/api/v1")))
        assert (path, response.status_code) == (path, 401)
        assert response.json()["detail"]


@pytest.mark.parametrize(
    ("member", "method", "path", "body"),
    [
        ("lead", "GET", "/members/backend/messages", None),
        ("ci", "GET", "/members/backend/messages", None),
        ("lead", "GET", "/violations", None),
        ("lead", "GET", "/members", None),
        ("lead", "POST", "/members/backend/pause", None),
        ("backend", "POST", "/members/backend/resume", None),
        ("lead", "POST", "/team/resume", None),
        ("viewer", "POST", "/members/backend/pause", None),
        ("viewer", "POST", "/messages", NOTE),
        ("backend", "POST", "/messages/1/withdraw", None),
        ("owner", "POST", "/gate", {"tool": "Read"}),
    ],
)
def test_a_wrong_role_is_forbidden(team, member, method, path, body):
    assert team.server.call(team.tokens[member], method, path, json=body).status_code == 403


def test_a_token_sees_only_its_own_team(server, team):
    other = server.new_team()
    team.send("lead", "backend", "info")

    assert other.inbox("backend") == []
    assert other.get("owner", "/members/backend/messages").json() == {"messages": []}


def test_a_token_revoked_by_another_process_stops_at_once(server, team):
    assert team.send("tester", "backend", "report").status_code == 201
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(team.get, "tester", "/inbox", wait=50)
        eventually(waiting.running)

        server.new_team(team.name, members=WITHOUT_TESTER)

        assert team.send("tester", "backend", "report").status_code == 401
        assert team.get("tester", "/me").status_code == 401
        assert waiting.result(timeout=10).status_code == 401


@pytest.mark.parametrize("path", ["/inbox", "/me"])
def test_an_unknown_host_is_refused(team, path):
    response = team.server.call(team.tokens["lead"], "GET", path, {"Host": "elsewhere.example"})

    assert response.status_code == 400
