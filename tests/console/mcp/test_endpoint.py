import subprocess
import sys
import time

import httpx
import pytest

from tests.support.server import ROOT

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


def post_mcp(server, token, headers=None, json=LIST, **request):
    headers = {"Accept": "application/json, text/event-stream"} | (headers or {})
    return server.call(token, "POST", f"{server.url}/mcp", headers, json=json, **request)


@pytest.mark.parametrize("token", [None, "fw_agent_unknown"])
def test_a_valid_token_is_needed(server, token):
    response = post_mcp(server, token)

    assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")


@pytest.mark.parametrize("member", ["owner", "ci"])
def test_only_an_agents_token_is_accepted(team, member):
    response = post_mcp(team.server, team.tokens[member])

    assert response.status_code == 403
    assert "needs an agent's token" in response.json()["detail"]


def test_a_revoked_token_stops_at_once(team):
    issued = team.post("owner", "/tokens", {"member": "backend"}).json()
    assert post_mcp(team.server, issued["token"]).status_code == 200

    team.server.call(team.tokens["owner"], "DELETE", f"/tokens/{issued['id']}").raise_for_status()

    assert post_mcp(team.server, issued["token"]).status_code == 401


def test_host_and_origin_are_checked(team):
    def status(**headers):
        return post_mcp(team.server, team.tokens["backend"], headers).status_code

    assert status(Origin=team.server.url) == 200
    assert status(Origin="https://elsewhere.example") == status(Origin="null") == 403
    assert status(Host="elsewhere.example") == 400


def test_a_reader_that_hung_up_is_handed_nothing(team):
    call = {"method": "tools/call", "params": {"name": "read_inbox", "arguments": {"wait": 50}}}
    post_mcp(team.server, team.tokens["backend"])
    with pytest.raises(httpx.ReadTimeout):
        post_mcp(team.server, team.tokens["backend"], json=LIST | call, timeout=0.5)
    time.sleep(0.2)

    seq = team.send("owner", "backend", "correction").json()["seq"]
    time.sleep(0.3)

    assert team.get("owner", f"/messages/{seq}").json()["receipt"]["state"] == "queued"


def test_the_library_is_not_loaded_at_start_up(server):
    check = "import sys, console.asgi; sys.exit('mcp' in sys.modules)"

    subprocess.run([sys.executable, "-c", check], env=server.environment, cwd=ROOT, check=True)
