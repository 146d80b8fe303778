import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from pydantic import TypeAdapter

from agents.briefing import Briefing
from channels_core import schemas
from control.schemas import AgentStates, GateDecision, Members
from tests.support.services import eventually


def bodies(response):
    return [message["body"] for message in response.raise_for_status().json()["messages"]]


def state(team, name):
    members = team.get("viewer", "/members").json()["members"]
    return next(member["state"] for member in members if member["name"] == name)


def test_a_waiting_agent_is_woken_by_a_message(team):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(team.inbox, "backend", wait=50)
        eventually(lambda: state(team, "backend") == "waiting")
        team.send("operator", "backend", "correction", "Stop")

        assert waiting.result(timeout=10)[0]["body"] == "Stop"


def test_a_wait_on_an_empty_inbox_ends_empty(team):
    assert team.inbox("backend", wait=0.1) == []


def test_nothing_is_delivered_to_an_agent_that_hung_up(team):
    token = team.tokens["backend"]
    with pytest.raises(httpx.ReadTimeout):
        team.server.call(token, "GET", "/inbox?wait=50", timeout=0.3)
    time.sleep(0.3)

    seq = team.send("operator", "backend", "correction").json()["seq"]
    time.sleep(0.3)

    assert team.get("viewer", f"/messages/{seq}").json()["receipt"]["state"] == "queued"


def test_history_is_per_channel_newest_first_and_paged(team):
    sent = [team.send("lead", "backend", "info", str(n)).json()["seq"] for n in range(3)]
    team.send("backend", "lead", "report", "3")
    team.send("frontend", "backend", "info", "peer")
    path = "/members/backend/messages"

    assert bodies(team.get("viewer", path, channel="upstream")) == ["3", "2", "1", "0"]
    assert bodies(team.get("backend", path, channel="upstream", before=sent[2], limit=1)) == ["1"]
    assert bodies(team.get("viewer", path, limit=2)) == ["peer", "3"]
    assert bodies(team.get("viewer", "/members/lead/messages", channel="upstream")) == []


def test_refused_text_never_reaches_its_target(team):
    seq = team.send("frontend", "backend", "correction", "forged").json()["seq"]
    path = "/members/backend/messages"

    assert bodies(team.get("backend", path, refused=True)) == []
    assert team.get("backend", f"/messages/{seq}").status_code == 404
    assert bodies(team.get("viewer", path)) == []
    assert bodies(team.get("viewer", path, refused=True, channel="sideways")) == []
    assert bodies(team.get("viewer", path, refused=True, channel="peer")) == ["forged"]
    [violation] = team.get("viewer", "/violations").json()["violations"]
    assert (violation["seq"], violation["violation"]) == (seq, "forged_sideways")


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/inbox?wiat=1", 422, "'wait'"),
        ("/inbox?wait=nan", 422, "wait"),
        ("/inbox?limit=1001", 422, "limit"),
        ("/members/backend/messages?chanel=peer", 422, "'channel'"),
        ("/members/backend/messages?channel=up", 422, "channel"),
        ("/members/backend/messages?limit=1001", 422, "limit"),
        ("/members/nobody/messages", 404, "backend"),
        ("/members/%00/messages", 404, "backend"),
        ("/members/%00/stream", 404, "backend"),
        (f"/messages/{2**70}", 404, "no message"),
        ("/nothing", 404, "no such call"),
        ("/gate", 405, "POST"),
    ],
)
def test_a_wrong_query_names_its_cause(team, path, status, cause):
    response = team.get("owner", path)

    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_responses_match_their_openapi_schemas(team):
    team.send("lead", "backend", "goal")
    correction = team.send("operator", "backend", "correction")
    seq = correction.json()["seq"]
    responses = [
        (schemas.Accepted, correction),
        (schemas.Refused, team.send("backend", "lead", "goal")),
        (schemas.Group, team.send("lead", "@subordinates", "info")),
        (schemas.Failed, team.send("lead", "nobody", "info")),
        (schemas.MessageWithReceipt, team.post("operator", f"/messages/{seq}/pin")),
        (schemas.Inbox, team.get("backend", "/inbox")),
        (GateDecision, team.post("backend", "/gate", {"tool": "Read"})),
        (schemas.Acknowledged, team.post("backend", "/acks", {"seqs": [seq]})),
        (Briefing, team.get("backend", "/me")),
        (schemas.History, team.get("viewer", "/members/backend/messages")),
        (schemas.Violations, team.get("viewer", "/violations")),
        (Members, team.get("viewer", "/members")),
        (AgentStates, team.post("operator", "/members/backend/pause")),
        (AgentStates, team.post("operator", "/team/resume")),
    ]
    documented = team.server.call(None, "GET", "/openapi.json").json()["components"]["schemas"]

    for schema, response in responses:
        adapter = TypeAdapter(schema)
        read = adapter.validate_json(response.content)
        assert adapter.dump_python(read, mode="json", exclude_unset=True) == response.json()
        assert schema.__name__ in documented
