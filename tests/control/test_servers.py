"""Over HTTP, with two server processes on one database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Barrier

import pytest

from console import briefing as console_briefing
from control import schemas as control_schemas
from tests.support.server import Server, Team
from tests.support.services import eventually

PEERS = [f"peer{number}" for number in range(6)]
MEMBERS = {"owner": {"type": "human", "role": "admin"}} | {n: {"type": "agent"} for n in PEERS}
PUSH = {"tool": "Bash", "input": {"command": "git push"}}


@pytest.fixture(scope="module")
def servers(new_server):
    with ExitStack() as stack:
        first = new_server(stack).start()
        yield first, stack.enter_context(Server(first.home, **first.environment)).start()


@pytest.fixture
def doors(servers):
    """One team, through each server."""
    team = servers[0].new_team(members=MEMBERS, approvals={"rules": [{"input": "git push"}]})
    return team, Team(servers[1], team.name, team.tokens)


def at_once(doors, *calls):
    """Post each (member, path, body) at the same moment, to the servers in turn."""
    start = Barrier(len(calls))

    def post(number):
        start.wait()
        return doors[number % 2].post(*calls[number])

    with ThreadPoolExecutor(len(calls)) as pool:
        return list(pool.map(post, range(len(calls))))


def test_of_many_who_race_for_a_file_one_gets_the_lease(doors):
    for turn in range(5):
        globs = [f"{turn}/a.py", f"{turn}/*.py", f"{turn}"] * 2
        calls = [(n, "/leases", {"paths": [glob]}) for n, glob in zip(PEERS, globs, strict=True)]
        assert sorted(r.status_code for r in at_once(doors, *calls)) == [201] + [409] * 5
    assert len(doors[1].get("owner", "/leases").json()["leases"]) == 5


def test_work_has_one_holder_however_offers_and_answers_race(doors):
    path = f"/work/{doors[0].post('peer0', '/work', {'title': 'Refunds'}).json()['id']}"
    doors[0].post("peer0", "/leases", {"paths": ["a.py"]})
    holder = "peer0"
    for _ in range(5):
        others = [name for name in PEERS if name != holder]
        offers = at_once(
            doors, *((holder, f"{path}/handoff", {"to": n, "state": ""}) for n in others)
        )
        [to] = [r.json()["work"]["offered_to"] for r in offers if r.status_code == 201]

        *accepts, cancel = at_once(
            doors, *((name, f"{path}/accept") for name in others), (holder, f"{path}/cancel")
        )

        winners = [n for n, r in zip(others, accepts, strict=True) if r.status_code == 200]
        assert (winners, cancel.status_code) in (([to], 403), ([], 200))
        holder = to if winners else holder
        assert doors[1].get("owner", path).json()["holder"] == holder
        assert [each["holder"] for each in doors[0].get("owner", "/leases").json()["leases"]] == [
            holder
        ]


def test_an_approval_is_used_once_however_many_calls_race_for_it(doors):
    for _ in range(5):
        request = doors[0].post("peer0", "/gate", PUSH).json()["approval"]
        doors[1].post("owner", f"/approvals/{request}/approve").raise_for_status()
        answers = at_once(doors, *[("peer0", "/gate", PUSH)] * 6)
        assert sorted(r.json()["decision"] for r in answers) == ["allow"] + ["deny"] * 5


def test_racing_reports_all_count_and_each_key_once(doors):
    at_once(doors, *(("peer0", "/usage", {"money": "0.1", "key": f"{n // 2}"}) for n in range(6)))
    assert doors[0].get("owner", "/usage").json()["team"]["money"] == "0.3"


def test_a_loop_is_seen_across_servers_and_its_release_wakes_the_reader(doors):
    for turn in range(14):
        door, name, to = doors[turn % 2], PEERS[turn % 2], PEERS[1 - turn % 2]
        door.ack(name, *(message["seq"] for message in door.inbox(name)))
        verdict = door.send(name, to, "info", "Thanks").json()
    [loop] = control_schemas.Loops(**doors[0].get("owner", "/loops").json()).loops
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(doors[0].inbox, to, wait=10, channels="peer")
        doors[1].post("owner", f"/loops/{loop.id}/release").raise_for_status()
        assert [message["seq"] for message in reading.result()] == [verdict["seq"]]


def waiting(doors, act):
    """The answer to a call that waits at one server while `act(request)` happens."""
    with ThreadPoolExecutor() as pool:
        call = pool.submit(doors[0].post, "peer0", "/gate", PUSH | {"wait": 50})
        eventually(lambda: doors[1].get("owner", "/approvals").json()["approvals"])
        assert not call.done()
        act(doors[1].get("owner", "/approvals").json()["approvals"][0]["id"])
        return call.result(timeout=20).json()


@pytest.mark.parametrize(("verb", "cause"), [("approve", None), ("decline", "declined")])
def test_a_call_can_wait_at_the_gate_for_the_decision(doors, verb, cause):
    answer = waiting(doors, lambda request: doors[1].post("owner", f"/approvals/{request}/{verb}"))
    assert answer["cause"] == cause
    assert len(doors[0].get("owner", "/members/peer0/activity").json()["activity"]) == 1


def test_a_correction_ends_the_wait(doors):
    answer = waiting(doors, lambda _: doors[1].send("owner", "peer0", "correction", "Stop"))
    assert (answer["cause"], answer["messages"][0]["body"]) == ("approval", "Stop")


def test_a_wait_ends_in_a_denial_when_the_request_runs_out(servers):
    team = servers[0].new_team(approvals={"timeout": "1s", "rules": [{"tool": "*"}]})
    assert team.post("backend", "/gate", PUSH | {"wait": 50}).json()["cause"] == "declined"


def test_a_paused_agent_can_wait_to_be_resumed(doors):
    doors[1].post("owner", "/members/peer0/pause")
    with ThreadPoolExecutor() as pool:
        call = pool.submit(doors[0].post, "peer0", "/gate", {"tool": "Read", "wait": 50})
        eventually(
            lambda: doors[1].get("owner", "/members").json()["members"][1]["state"] == "paused"
        )
        doors[1].post("owner", "/members/peer0/resume")
        assert call.result(timeout=20).json()["decision"] == "allow"


def test_answers_have_the_shapes_that_the_openapi_document_gives(doors):
    team = doors[0]
    work = team.post("peer0", "/work", {"title": "Refunds"})
    offer = {"to": "peer1", "state": "Half done"}
    for shape, response in [
        (control_schemas.WorkItem, work),
        (control_schemas.Offered, team.post("peer0", f"/work/{work.json()['id']}/handoff", offer)),
        (control_schemas.Granted, team.post("peer0", "/leases", {"names": ["db"]})),
        (control_schemas.LeaseConflict, team.post("peer1", "/leases", {"names": ["db"]})),
        (console_briefing.Briefing, team.get("peer0", "/me")),
        (control_schemas.GateDecision, team.post("peer0", "/gate", PUSH)),
        (control_schemas.Approvals, team.get("owner", "/approvals")),
        (control_schemas.Calls, team.get("owner", "/members/peer0/activity")),
        (control_schemas.OwnBudgetStatus, team.post("peer0", "/usage", {"tokens": 1})),
        (
            control_schemas.SpendReport,
            team.post("owner", "/budgets", {"money": "2.50", "per": "day"}),
        ),
        (control_schemas.Released, team.post("peer0", "/leases/release")),
    ]:
        assert shape(**response.json()).model_dump(exclude_unset=True) == response.json()


@pytest.mark.parametrize(
    "path", ["/work/{}/accept", "/leases/{}/renew", "/approvals/{}/approve", "/loops/{}/release"]
)
def test_an_unknown_id_is_not_found(doors, path):
    name = "peer0" if path.startswith(("/work", "/leases")) else "owner"
    assert {doors[0].post(name, path.format(n)).status_code for n in (0, 1, 10**30)} == {404}


def test_a_long_call_is_read_to_its_end(doors):
    def cause(ending):
        call = {"tool": "Bash", "input": "true; " * 20_000 + ending}
        return doors[0].post("peer0", "/gate", call).json()["cause"]

    endings = ["ls", "git push", "fivewire approve 1"]
    assert list(map(cause, endings)) == [None, "approval", "tripwire"]
