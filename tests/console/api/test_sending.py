import json
import re

import pytest


def test_a_message_reaches_its_recipient_in_an_envelope(team):
    sent = team.send("lead", "backend", "goal", "Ship refunds")

    assert sent.status_code == 201
    assert sent.json() == {"status": "accepted", "seq": sent.json()["seq"], "route": "supervise"}
    [message] = team.inbox("backend")
    assert (message["channel"], message["sender"]) == ("upstream", "lead")
    assert "Ship refunds" in message["envelope"]


def test_each_outcome_has_its_status(team):
    refused = team.send("backend", "frontend", "instruction")
    group = team.send("lead", "@subordinates", "info", key="k")

    assert refused.status_code == 403
    assert set(refused.json()) == {"status", "seq", "violation", "detail", "allowed_kinds"}
    assert (group.status_code, len(group.json()["results"])) == (200, 2)
    assert team.send("lead", "backend", "info", key="k").status_code == 409
    assert team.send("lead", "nobody", "info").status_code == 422


def test_a_conflict_gives_a_program_its_cause(team):
    team.send("lead", "backend", "info", key="k")
    reused = team.send("lead", "backend", "info", "other", key="k")
    team.post("operator", "/members/lead/pause")
    paused = team.send("lead", "backend", "info"), team.post("lead", "/work", {"title": "x"})

    assert (reused.status_code, reused.json()["cause"]) == (409, "key_reused")
    assert {(each.status_code, each.json()["cause"]) for each in paused} == {(409, "paused")}


def test_a_batch_gets_one_result_for_each_message(team):
    addresses = [("lead", "report"), ("lead", "goal"), ("nobody", "info"), ("tester", "goal")]
    messages = [{"to": to, "kind": kind, "body": "x"} for to, kind in addresses]

    response = team.post("backend", "/messages/batch", {"messages": messages})

    statuses = [result["status"] for result in response.json()["results"]]
    assert (response.status_code, statuses) == (200, ["accepted", "refused", "error", "accepted"])


def test_a_throttled_agent_gets_retry_after(server):
    team = server.new_team(limits={"messages_per_minute": 1})
    team.send("lead", "backend", "info")

    response = team.send("lead", "backend", "info")

    assert response.status_code == 429
    assert 50 < int(response.headers["Retry-After"]) <= 61


def test_any_unicode_is_kept_and_the_unstorable_is_replaced(team):
    raw = json.dumps(NOTE | {"key": "\0", "body": "한 😀 \0 \ud800 \\ \t"})

    assert team.post("lead", "/messages", content=raw.encode()).status_code == 201
    assert team.inbox("backend")[0]["body"] == "한 😀 \ufffd \ufffd \\ \t"


NOTE = {"to": "backend", "kind": "info", "body": "x"}


@pytest.mark.parametrize(
    ("path", "raw", "status", "cause"),
    [
        ("/messages", NOTE | {"replyto": 1}, 422, "'replyto'.*'reply_to'"),
        ("/messages", NOTE | {"\ud800": 1}, 422, "unknown key"),
        ("/messages", NOTE | {"kind": "order"}, 422, "kind.*'order'"),
        ("/messages", NOTE | {"kind": "\ud800"}, 422, "kind"),
        ("/messages", NOTE | {"body": 5}, 422, "body"),
        ("/messages", NOTE | {"cites": 2**70}, 422, "cites"),
        ("/messages", NOTE | {"body": "한" * 87_382}, 413, "256 KiB"),
        ("/messages?dry=1", NOTE, 422, "'dry'"),
        ("/messages", "{", 422, "not valid JSON"),
        ("/messages", "[" * 100_000, 422, "nested"),
        ("/messages", "[]", 422, "keys and values"),
        ("/messages/batch", {"messages": [NOTE] * 1001}, 413, "1,000"),
        ("/messages/batch", {"messages": [NOTE, {"to": "x"}]}, 422, r"messages\.1\.kind"),
        ("/messages/batch", {"messages": [NOTE | {"body": "x" * 250_000}] * 34}, 413, "8 MiB"),
        ("/presence", {"stat": "idle"}, 422, "'stat'.*'state'"),
        ("/presence", "{", 422, "not valid JSON"),
    ],
    ids=lambda value: str(ascii(value))[-20:],
)
def test_bad_input_names_its_cause_and_sends_nothing(team, path, raw, status, cause):
    response = team.post("lead", path, content=raw if isinstance(raw, str) else json.dumps(raw))

    assert response.status_code == status
    assert re.search(cause, response.json()["detail"])
    assert team.inbox("backend") == []


def test_a_body_of_exactly_the_limit_is_delivered(team):
    team.send("lead", "backend", "info", "é" * 131_072)

    assert len(team.inbox("backend")[0]["body"]) == 131_072


@pytest.mark.parametrize("chunked", [False, True])
def test_a_huge_request_is_refused_before_it_is_stored(team, chunked):
    megabytes = [b"x" * 2**20] * 30
    response = team.post(
        "lead", "/messages", content=iter(megabytes) if chunked else b"".join(megabytes)
    )

    assert (response.status_code, response.json()) == (
        413,
        {"detail": "This request may be 8 MiB at most."},
    )
