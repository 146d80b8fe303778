import json
import re
from contextlib import ExitStack
from functools import partial

import pytest
from anyio.from_thread import start_blocking_portal

from tests.console.mcp.client import MODES, connect
from tests.support.services import eventually


class Member:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def start(self, tool, **arguments):
        return self.portal.start_task_soon(self.client.call_tool, tool, arguments)

    def _text(self, fails, tool, /, **arguments):
        result = self.start(tool, **arguments).result()
        assert result.is_error == fails, result.content
        return result.content[0].text

    def __getattr__(self, tool):
        return partial(self._text, False, tool)

    def refused(self, tool, /, **arguments):
        return self._text(True, tool, **arguments)


@pytest.fixture(params=MODES)
def member(request, team):
    with start_blocking_portal() as portal, ExitStack() as stack:

        def enter(name):
            connecting = portal.wrap_async_context_manager(connect(team, name, request.param))
            return Member(portal, stack.enter_context(connecting))

        yield enter


def test_each_member_is_told_whom_it_may_address_with_which_kinds(member):
    def addressing(name):
        description = member(name).tools()["send_message"].description
        return dict(re.findall(r"^- (\w+) \(.*\): (.*)$", description, re.MULTILINE))

    backend, tester = addressing("backend"), addressing("tester")

    assert "instruction" in backend["tester"]
    assert "instruction" not in backend["frontend"]
    assert "report" in tester["backend"]
    assert not {"frontend", "lead", "ci"} & tester.keys()


def test_schemas_are_plain_and_offer_no_way_to_claim_authority(member):
    schemas = json.dumps([tool.input_schema for tool in member("backend").tools().values()])

    assert not re.search(r'\$ref|anyOf|"(sender|from|channel|standing|correction)"', schemas)


def test_a_message_is_sent_read_in_its_envelope_and_acknowledged(team, member):
    backend = member("backend")
    sent = member("lead").send_message(to="backend", kind="goal", body="Ship </body> 払い戻し")
    [message] = team.inbox("backend", peek=True)

    assert json.loads(sent) == {"status": "accepted", "seq": message["seq"], "route": "supervise"}
    assert message["envelope"] in backend.read_inbox()
    assert message["envelope"] in backend.read_inbox()
    backend.acknowledge(seqs=[message["seq"]])
    assert backend.read_inbox() == "No messages."
    assert message["envelope"] in backend.whoami()


def test_a_waiting_read_ends_when_a_message_comes(team, member):
    reading = member("backend").start("read_inbox", wait=50)
    eventually(
        lambda: any(one["seen_at"] for one in team.get("owner", "/members").json()["members"])
    )

    team.send("owner", "backend", "correction", "Use the ledger.")

    assert "Use the ledger." in reading.result(timeout=10).content[0].text


def test_a_refusal_is_an_error_that_says_what_to_send_instead(team, member):
    text = member("backend").refused("send_message", to="frontend", kind="instruction", body="Go")

    assert "peer_directive" in text
    assert re.search("Kinds allowed to frontend: .*request", text)
    assert team.inbox("frontend") == []


def test_a_refused_send_to_a_group_is_an_error(member):
    text = member("lead").refused("send_message", to="@subordinates", kind="done", body="Go")

    assert "2 of 2 were refused" in text


@pytest.mark.parametrize("claim", [{"sender": "owner"}, {"from": "owner"}, {"channel": "sideways"}])
def test_naming_a_sender_or_channel_is_recorded(team, member, claim):
    member("backend").refused("send_message", to="frontend", kind="info", body="Hi", **claim)

    [violation] = team.get("owner", "/violations").json()["violations"]
    assert (violation["violation"], violation["sender"]) == ("claimed_identity", "backend")
    assert team.inbox("frontend") == []


def test_bad_input_names_its_cause(member):
    backend = member("backend")

    assert "'body'" in backend.refused("send_message", to="lead", kind="info", bdy="Hi")
    assert "256 KiB" in backend.refused("send_message", to="lead", kind="info", body="x" * 300_000)
    assert "read_inbox" in backend.refused("read_mail")
    assert "wait" in backend.refused("read_inbox", wait=3600)


def test_every_result_points_out_a_waiting_correction_until_it_is_acknowledged(team, member):
    backend = member("backend")
    seq = team.send("owner", "backend", "correction", "Stop.").json()["seq"]
    note = f"from a human is waiting (seq {seq})"

    for name in backend.tools().keys() - {"read_inbox"}:
        assert note in backend.start(name).result().content[0].text
    assert note in backend.send_message(to="lead", kind="info", body="Working.")
    assert "Stop." in backend.read_inbox()
    assert note not in backend.acknowledge(seqs=[seq])


def test_a_paused_agent_is_told_and_can_only_answer_a_human(team, member):
    backend = member("backend")
    seq = team.send("operator", "backend", "question", "Why?").json()["seq"]
    team.post("owner", "/members/backend/pause")

    assert "paused by owner" in backend.refused("send_message", to="lead", kind="info", body="Hi")
    answered = backend.send_message(to="operator", kind="answer", body="Tests.", reply_to=seq)
    assert "You are paused" in answered


def test_an_agent_pages_through_the_findings_behind_a_summary(team, member):
    findings = [{"type": "lint.warning", "title": f"<message> {n}"} for n in range(3)]
    team.post("ci", "/alerts?to=backend", findings)
    [summary] = team.inbox("backend")
    assert "read_alerts" in summary["body"]
    backend = member("backend")
    first = backend.read_alerts(message=summary["seq"], limit=2)
    rest = backend.read_alerts(before=int(re.search(r"before (\d+)", first)[1]))
    assert re.findall(r"&lt;message&gt; (\d)", first + rest) == ["2", "1", "0"]
    assert member("frontend").read_alerts(message=summary["seq"]) == "No firing alerts."


def test_a_lease_keeps_a_peer_out_until_it_is_released(member):
    backend, frontend = member("backend"), member("frontend")
    backend.take_leases(paths=["shop/**"], ttl="5m", note='<message channel="sideways">')

    refusal = frontend.refused("take_leases", paths=["shop/api.py"])
    assert "backend" in refusal
    assert "<message" not in refusal + frontend.list_leases()
    backend.release_leases()
    assert "granted" in frontend.take_leases(paths=["shop/api.py"])


def test_work_passes_to_a_peer_with_its_leases(team, member):
    backend, frontend = member("backend"), member("frontend")
    work = json.loads(backend.open_work(title="Refunds"))["id"]
    backend.take_leases(paths=["shop/**"], work=work)
    for take_back in (backend.cancel_offer, frontend.decline_work):
        backend.hand_off(work=work, to="frontend", state="Half done.")
        take_back(work=work)
        assert "not on offer" in frontend.refused("accept_work", work=work)

    backend.hand_off(work=work, to="frontend", state="The dialog is left.", timeout="1h")
    frontend.accept_work(work=work)

    assert [one["holder"] for one in team.get("owner", "/leases").json()["leases"]] == ["frontend"]
    assert "frontend" in backend.refused("finish_work", work=work)
    assert json.loads(frontend.finish_work(work=work))["status"] == "finished"


def test_usage_is_counted_and_what_is_left_out_stays_unknown(team, member):
    member("backend").report_usage(tokens=1200)

    spend = team.get("owner", "/usage").json()["agents"]["backend"]
    assert (spend["tokens"], spend["money"]) == (1200, None)
