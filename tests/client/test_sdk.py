import asyncio
import inspect
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import fivewire.messages
from fivewire import Agent, AsyncAgent, AsyncClient, Client
from tests.client.clients import Awaited
from tests.support.services import eventually, free_port


def drafts(count, to="frontend"):
    return [{"to": to, "kind": "info", "body": f"note {n}"} for n in range(count)]


def test_a_message_arrives_with_its_envelope_and_can_be_answered(team, connect):
    backend, frontend = connect(team, "backend"), connect(team, "frontend")
    sent = backend.send("frontend", "question", "어느 필드? 🙂")
    [message] = frontend.read().messages
    assert (message.seq, message.channel, message.body) == (sent.seq, "peer", "어느 필드? 🙂")
    assert "backend" in message.envelope
    frontend.answer(message, "this one")
    assert backend.next_message(wait=5).reply_to == sent.seq


def test_a_correction_passes_a_backlog_that_is_being_worked_through(team, connect):
    connect(team, "backend").send_batch(drafts(30))
    messages = connect(team, "frontend").inbox(wait=0)
    assert next(messages).body == "note 0"
    team.send("owner", "frontend", "correction", "stop")
    assert [message.body for message in messages] == ["stop", *(f"note {n}" for n in range(1, 30))]
    assert team.inbox("frontend") == []


def test_a_message_whose_handling_did_not_finish_comes_again(team, connect):
    connect(team, "backend").send_batch(drafts(3))
    for message in connect(team, "frontend").inbox(wait=0):
        if message.body == "note 1":
            break
    assert [message["body"] for message in team.inbox("frontend")] == ["note 1", "note 2"]


def test_a_waiting_reader_gets_a_message_sent_later(team, connect):
    threading.Timer(0.2, team.send, ["owner", "backend", "correction", "later"]).start()
    assert connect(team, "backend").next_message().body == "later"


def test_a_quiet_message_ends_no_wait_and_comes_with_the_next(team, connect, monkeypatch):
    def send_between_polls():
        team.send("frontend", "backend", "info", "fyi", quiet=True)
        yield from range(2)  # two polls run out with only the quiet message
        team.send("lead", "backend", "goal", "wake")

    sends, read = send_between_polls(), fivewire.messages.read

    def poll(client, **options):
        if options.get("wait"):
            next(sends, None)
        return read(client, **options)

    monkeypatch.setattr("fivewire.messages.LONG_POLL", 0.2)
    monkeypatch.setattr("fivewire.messages.read", poll)
    messages = connect(team, "backend").inbox()
    assert [next(messages).body, next(messages).body] == ["wake", "fyi"]


def test_a_paused_agent_gets_only_sideways_messages_until_it_is_resumed(team, connect):
    backend = connect(team, "backend")
    team.send("lead", "backend", "instruction", "work")
    team.post("owner", "/members/backend/pause")
    team.send("owner", "backend", "question", "why?")
    assert [message.body for message in backend.inbox(wait=0.1)] == ["why?"]
    assert not backend.gate("shell")
    with pytest.raises(fivewire.Paused):
        backend.send("lead", "report", "done")
    threading.Timer(0.2, team.post, ["owner", "/members/backend/resume"]).start()
    assert backend.next_message(wait=10).body == "work"
    assert backend.gate("shell", {"command": "ls"})


def test_a_refusal_says_what_to_send_instead(team, connect):
    with pytest.raises(fivewire.Refused, match="Kinds allowed to frontend") as refusal:
        connect(team, "backend").send("frontend", "instruction", "do it")
    assert refusal.value.violation == "peer_directive"
    assert "request" in refusal.value.allowed_kinds


def test_a_batch_with_failures_raises_and_says_what_became_of_each(team, connect):
    mixed = [*drafts(1), {"to": "frontend", "kind": "goal", "body": "x"}, *drafts(1, "nobody")]
    with pytest.raises(fivewire.BatchFailed, match="2 of 3") as failed:
        connect(team, "backend").send_batch(mixed)
    kinds = [fivewire.Sent, fivewire.Refused, fivewire.Invalid]
    assert list(map(type, failed.value.results)) == kinds
    assert list(failed.value.failures) == [1, 2]


def test_a_group_send_lists_each_copy_and_raises_if_one_is_refused(team, connect):
    lead = connect(team, "lead")
    sent = lead.send("@subordinates", "info", "hello")
    assert {copy.recipient for copy in sent.group} == {"backend", "frontend"}
    with pytest.raises(fivewire.BatchFailed):
        lead.send("@subordinates", "correction", "hello")


def test_throttled_messages_are_sent_when_the_server_says_and_in_order(server, connect):
    team = server.new_team(limits={"messages_per_minute": 600})
    backend = connect(team, "backend")
    backend.send_batch(drafts(603))
    backend.send("frontend", "info", "note 603")
    bodies = [message["body"] for message in team.inbox("frontend", limit=1000)]
    assert bodies == [f"note {n}" for n in range(604)]


def test_a_throttle_that_outlasts_the_retries_is_an_error(server, connect):
    backend = connect(server.new_team(limits={"messages_per_minute": 1}), "backend", retry_for=5)
    with pytest.raises(fivewire.BatchFailed):
        backend.send_batch(drafts(2))
    with pytest.raises(fivewire.Throttled) as throttled:
        backend.send("frontend", "info", "more")
    assert throttled.value.retry_after > 5


def test_the_briefing_names_the_goal_and_contacts(team, connect):
    team.send("lead", "backend", "goal", "ship it")
    backend = connect(team, "backend")
    briefing = backend.briefing()
    assert (briefing.name, briefing.goal.body) == ("backend", "ship it")
    assert "instruction" in {one.name: one.kinds for one in briefing.contacts}["tester"]
    backend.presence("idle")
    states = {one["name"]: one["state"] for one in team.get("owner", "/members").json()["members"]}
    assert states["backend"] == "idle"


def test_killing_the_server_mid_send_neither_loses_nor_repeats_a_message(own_server):
    server = own_server().start()
    team = server.new_team()
    stop, sent = threading.Event(), []

    def keep_sending(name, client):
        while not stop.is_set():
            body = f"{name} {len(sent)} {time.monotonic()}"
            client.send("frontend", "info", body)
            sent.append(body)
            time.sleep(0.005)

    shared = Agent(server.url, team.tokens["backend"])
    with shared, asyncio.Runner() as runner, ThreadPoolExecutor() as pool:
        awaited = Awaited(AsyncAgent(server.url, team.tokens["backend"]), runner)
        senders = [pool.submit(keep_sending, *one) for one in enumerate([shared] * 3 + [awaited])]
        try:
            eventually(lambda: len(sent) > 50)
            server.kill()
            before = len(sent)
            server.start()
            eventually(lambda: len(sent) > before + 50)
        finally:
            stop.set()
        for sender in senders:
            sender.result()
        awaited.close()
    with Agent(server.url, team.tokens["frontend"]) as frontend:
        assert sorted(message.body for message in frontend.inbox(wait=0)) == sorted(sent)


def test_an_unreachable_server_is_named_and_the_key_is_kept():
    url = f"http://127.0.0.1:{free_port()}"
    with pytest.raises(fivewire.Unreachable, match=url) as error:
        Agent(url, "fw_agent_x", retry_for=0.1).send("lead", "report", "x", key="k")
    assert error.value.keys == ["k"]


@pytest.mark.parametrize(
    ("token", "complaint"),
    [
        ("", "not set"),
        ("fw_human_x", "fivewire login"),
        ("fw_system_x", "a system's"),
        ("fw_agent_x\r\nX: y", "single line"),
    ],
)
def test_an_agent_refuses_a_token_that_is_not_an_agents(monkeypatch, token, complaint):
    monkeypatch.setenv("FIVEWIRE_TOKEN", token)
    with pytest.raises(fivewire.Misconfigured, match=complaint):
        Agent()


@pytest.mark.parametrize("url", ["localhost:8000", "http://a:b@host", "http://host:port"])
def test_a_malformed_address_is_refused(url):
    with pytest.raises(fivewire.Misconfigured, match="FIVEWIRE_URL"):
        Agent(url, "fw_agent_x")


def test_both_clients_offer_the_same_calls():
    def calls(client):
        methods = inspect.getmembers(client, inspect.isfunction)
        return {
            name: list(inspect.signature(f).parameters) for name, f in methods if name[0] != "_"
        }

    assert calls(Client) == calls(AsyncClient)
    assert all(getattr(fivewire, name) for name in fivewire.__all__)


def test_the_entry_point_imports_nothing_up_front():
    code = "import sys; had = {*sys.modules}; import fivewire.cli; print(*{*sys.modules} - had)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert sorted(loaded) == ["fivewire", "fivewire.cli", "fivewire.variables"]
