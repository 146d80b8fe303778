"""Over HTTP, with two server processes on one database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest
from pydantic import TypeAdapter

from agents import briefing
from control import schemas
from tests.support.server import Server, Team
from tests.support.services import eventually

PEERS = [f"peer{number}" for number in range(6)]
MEMBERS = {"owner": {"type": "human", "role": "admin"}} | {n: {"type": "agent"} for n in PEERS}
PUSH = {"tool": "Bash", "input": {"command": "git push"}}


@pytest.fixture(scope="module")
def processes(new_server):
    with ExitStack() as stack:
        first = new_server(stack).start()
        yield first, stack.enter_context(Server(first.home, **first.environment)).start()


@pytest.fixture
def servers(processes):
    """One team, through each server."""
    team = processes[0].new_team(members=MEMBERS, approvals={"rules": [{"input": "git push"}]})
    return team, Team(processes[1], team.name, team.tokens)


def at_once(servers, *calls):
    """Post each (member, path, body) at the same moment, to the servers in turn."""
    start = Barrier(len(calls))

    def post(number):
        start.wait()
        return servers[number % 2].post(*calls[number])

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(post, range(len(calls))))


def test_of_many_who_race_for_a_file_one_gets_the_lease(servers):
    for turn in range(5):
        globs = [f"{turn}/a.py", f"{turn}/*.py", f"{turn}"] * 2
        calls = [(n, "/leases", {"paths": [glob]}) for n, glob in zip(PEERS, globs, strict=True)]
        assert sorted(r.status_code for r in at_once(servers, *calls)) == [201] + [409] * 5
    assert len(servers[1].get("owner", "/leases").json()["leases"]) == 5


def test_work_has_one_holder_however_offers_and_answers_race(servers):
    path = f"/work/{servers[0].post('peer0', '/work', {'title': 'Refunds'}).json()['id']}"
    servers[0].post("peer0", "/leases", {"paths": ["a.py"]})
    holder = "peer0"
    for _ in range(5):
        others = [name for name in PEERS if name != holder]
        offers = at_once(
            servers, *((holder, f"{path}/handoff", {"to": n, "state": ""}) for n in others)
        )
        [to] = [r.json()["work"]["offered_to"] for r in offers if r.status_code == 201]

        *accepts, cancel = at_once(
            servers, *((name, f"{path}/accept") for name in others), (holder, f"{path}/cancel")
        )

        winners = [n for n, r in zip(others, accepts, strict=True) if r.status_code == 200]
        assert (winners, cancel.status_code) in (([to], 403), ([], 200))
        holder = to if winners else holder
        assert servers[1].get("owner", path).json()["holder"] == holder
        assert [each["holder"] for each in servers[0].get("owner", "/leases").json()["leases"]] == [
            holder
        ]


def test_an_approval_is_used_once_however_many_calls_race_for_it(servers):
    for _ in range(5):
        request = servers[0].post("peer0", "/gate", PUSH).json()["approval"]
        servers[1].post("owner", f"/approvals/{request}/approve").raise_for_status()
        responses = at_once(servers, *[("peer0", "/gate", PUSH)] * 6)
        assert sorted(r.json()["decision"] for r in responses) == ["allow"] + ["deny"] * 5


def test_racing_reports_all_count_and_each_key_once(servers):
    at_once(servers, *(("peer0", "/usage", {"money": "0.1", "key": f"{n // 2}"}) for n in range(6)))
    assert servers[0].get("owner", "/usage").json()["team"]["money"] == "0.3"


def test_a_loop_is_seen_across_servers_and_its_release_wakes_the_reader(servers):
    for turn in range(14):
        server, name, to = servers[turn % 2], PEERS[turn % 2], PEERS[1 - turn % 2]
        server.ack(name, *(message["seq"] for message in server.inbox(name)))
        result = server.send(name, to, "info", "Thanks").json()
    listed = servers[0].get("owner", "/loops").text
    [loop] = TypeAdapter(schemas.Loops).validate_json(listed)["loops"]
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(servers[0].inbox, to, wait=10, channels="peer")
        servers[1].post("owner", f"/loops/{loop['id']}/release").raise_for_status()
        assert [message["seq"] for message in reading.result()] == [result["seq"]]


def waiting(servers, act):
    """The response to a call that waits at one server while `act(request)` happens."""
    with ThreadPoolExecutor() as pool:
        call = pool.submit(servers[0].post, "peer0", "/gate", PUSH | {"wait": 50})
        eventually(lambda: servers[1].get("owner", "/approvals").json()["approvals"])
        assert not call.done()
        act(servers[1].get("owner", "/approvals").json()["approvals"][0]["id"])
        return call.result(timeout=20).json()


@pytest.mark.parametrize(("verb", "cause"), [("approve", None), ("decline", "declined")])
def test_a_call_can_wait_at_the_gate_for_the_decision(servers, verb, cause):
    response = waiting(
        servers, lambda request: servers[1].post("owner", f"/approvals/{request}/{verb}")
    )
    assert response["cause"] == cause
    assert len(servers[0].get("owner", "/members/peer0/activity").json()["activity"]) == 1


def test_a_correction_ends_the_wait(servers):
    response = waiting(servers, lambda _: servers[1].send("owner", "peer0", "correction", "Stop"))
    assert (response["cause"], response["messages"][0]["body"]) == ("approval", "Stop")


def test_a_wait_ends_in_a_denial_when_the_request_runs_out(processes):
    team = processes[0].new_team(approvals={"timeout": "1s", "rules": [{"tool": "*"}]})
    assert team.post("backend", "/gate", PUSH | {"wait": 50}).json()["cause"] == "declined"


def test_a_paused_agent_can_wait_to_be_resumed(servers):
    servers[1].post("owner", "/members/peer0/pause")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(servers[0].post, "peer0", "/gate", {"tool": "Read", "wait": 50})
        eventually(
            lambda: servers[1].get("owner", "/members").json()["members"][1]["state"] == "paused"
        )
        servers[1].post("owner", "/members/peer0/resume")
        assert call.result(timeout=20).json()["decision"] == "allow"


def test_responses_have_the_shapes_that_the_openapi_document_gives(servers):
    team = servers[0]
    work = team.post("peer0", "/work", {"title": "Refunds"})
    offer = {"to": "peer1", "state": "Half done"}
    for shape, response in [
        (schemas.WorkItem, work),
        (schemas.Offered, team.post("peer0", f"/work/{work.json()['id']}/handoff", offer)),
        (schemas.Granted, team.post("peer0", "/leases", {"names": ["db"]})),
        (schemas.LeaseConflict, team.post("peer1", "/leases", {"names": ["db"]})),
        (briefing.Briefing, team.get("peer0", "/me")),
        (schemas.GateDecision, team.post("peer0", "/gate", PUSH)),
        (schemas.Approvals, team.get("owner", "/approvals")),
        (schemas.Calls, team.get("owner", "/members/peer0/activity")),
        (schemas.OwnBudgetStatus, team.post("peer0", "/usage", {"tokens": 1})),
        (
            schemas.SpendReport,
            team.post("owner", "/budgets", {"money": "2.50", "per": "day"}),
        ),
        (schemas.Released, team.post("peer0", "/leases/release")),
    ]:
        schema = TypeAdapter(shape)
        assert (
            schema.dump_python(schema.validate_json(response.text), mode="json") == response.json()
        )


@pytest.mark.parametrize(
    "path", ["/work/{}/accept", "/leases/{}/renew", "/approvals/{}/approve", "/loops/{}/release"]
)
def test_an_unknown_id_is_not_found(servers, path):
    name = "peer0" if path.startswith(("/work", "/leases")) else "owner"
    assert {servers[0].post(name, path.format(n)).status_code for n in (0, 1, 10**30)} == {404}


def test_a_long_call_is_read_to_its_end(servers):
    def cause(ending):
        call = {"tool": "Bash", "input": "true; " * 20_000 + ending}
        return servers[0].post("peer0", "/gate", call).json()["cause"]

    endings = ["ls", "git push", "fivewire approve 1"]
    assert list(map(cause, endings)) == [None, "approval", "tripwire"]
