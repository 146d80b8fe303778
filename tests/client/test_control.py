import threading
from decimal import Decimal
from pathlib import Path

import pytest

import fivewire
from tests.client.shell import Shell
from tests.support.services import eventually

NEEDS_APPROVAL = {"rules": [{"tool": "deploy"}]}


def test_an_agent_reads_the_findings_behind_a_summary(team):
    findings = [{"type": "lint.warning", "title": title} for title in "ab"]
    team.post("ci", "/alerts?to=backend", findings)
    team.post("ci", "/alerts?to=backend", {"type": "build.failed", "title": "c"})
    with fivewire.Agent(team.server.url, team.tokens["backend"]) as backend:
        [summary] = [one for one in backend.read().messages if "read_alerts" in one.body]
        assert [alert.title for alert in backend.read_alerts(summary)] == ["b", "a"]
        assert len(backend.read_alerts()) == 3


def test_a_lease_keeps_others_out_until_its_block_ends_even_by_an_error(team):
    backend, frontend = (
        fivewire.Agent(team.server.url, team.tokens[name]) for name in ("backend", "frontend")
    )
    with backend, frontend:
        with pytest.raises(ZeroDivisionError), backend.lease("shop/**") as leases:  # noqa: PT012
            assert frontend.gate("edit", paths=Path("shop/api.py")).cause == "lease"
            with pytest.raises(fivewire.Conflict, match="backend holds"):
                frontend.take_leases("shop/api.py")
            raise ZeroDivisionError
        assert frontend.gate("edit", paths=["shop/api.py"])
        assert not backend.gate("edit", leases=leases)


def test_work_passes_to_a_peer_with_its_leases(team, connect):
    backend, frontend = connect(team, "backend"), connect(team, "frontend")
    work = backend.open_work("Refunds")
    leases = backend.take_leases("shop/**", names="staging-db", work=work)
    assert backend.hand_off(work, "frontend", "half done").holder == "backend"
    [offered] = frontend.briefing().work
    assert frontend.accept(offered).holder == "frontend"
    backend.release(*leases)
    assert {lease.target for lease in frontend.briefing().leases} == {"shop/**", "staging-db"}
    assert frontend.finish(work).status == "finished"


def test_usage_adds_up_exactly(team, connect):
    backend = connect(team, "backend")
    backend.report_usage(tokens=5, money=0.1)
    assert backend.report_usage(tokens=5, money=Decimal("0.2"))[:2] == (10, "0.3")


def test_waiting_at_the_gate_outlasts_a_pause_and_the_clients_timeout(team, connect):
    backend = connect(team, "backend", retry_for=0)
    team.post("owner", "/members/backend/pause")
    with pytest.raises(fivewire.Denied) as denied:
        backend.wait_at_gate("shell", timeout=0.1)
    assert denied.value.decision.cause == "paused"
    backend.timeout = 0.2
    threading.Timer(0.4, team.post, ["owner", "/members/backend/resume"]).start()
    assert backend.wait_at_gate("shell")


def test_a_message_is_not_shown_as_delivered_to_an_agent_that_waits_at_the_gate(team, connect):
    backend, owner = connect(team, "backend"), connect(team, "owner")
    team.post("owner", "/members/backend/pause")
    seq = owner.send("backend", "correction", "Use the staging database.").seq
    with pytest.raises(fivewire.Denied):
        backend.wait_at_gate("shell", timeout=0.2)
    assert owner.call("GET", f"/messages/{seq}")["receipt"]["state"] == "queued"
    backend.read()
    assert owner.call("GET", f"/messages/{seq}")["receipt"]["state"] == "delivered"


@pytest.mark.parametrize("verb", ["approve", "decline"])
def test_a_human_decides_on_a_waiting_call_from_the_command_line(server, tmp_path, verb):
    team = server.new_team(approvals=NEEDS_APPROVAL)
    shell = Shell(team, tmp_path).logged_in()

    def decide():
        [pending] = eventually(lambda: shell("approvals", "--json")["approvals"])
        shell(verb, pending["id"], "--reason", "Because.")

    human = threading.Thread(target=decide)
    human.start()
    with fivewire.Agent(server.url, team.tokens["backend"]) as backend:
        if verb == "approve":
            assert backend.wait_at_gate("deploy", timeout=20)
        else:
            with pytest.raises(fivewire.Denied, match="Because"):
                backend.wait_at_gate("deploy", timeout=20)
    human.join()


def test_leases_and_work_from_the_command_line(team, tmp_path):
    shell = Shell(team, tmp_path).logged_in()
    work = shell("work", "open", "Refunds", "--json", member="backend")["id"]
    shell("lease", "take", "shop/**", "--work", work, member="backend")
    assert "backend holds" in shell("lease", "take", "shop/a.py", member="frontend", status=3)
    shell("work", "hand-off", work, "frontend", "half done", member="backend")
    assert "offered to frontend" in shell("work")
    shell("work", "accept", work, member="frontend")
    assert "frontend  exclusive  shop/**" in shell("lease")
    assert "unknown" in shell("usage")
