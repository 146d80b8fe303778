import pytest

from agents.briefing import get_briefing
from channels_core.errors import Forbidden
from channels_core.messages.dispatch import send_messages
from channels_core.schemas import Send


def test_a_refusal_says_what_may_be_sent_instead(shop):
    result = shop.send("backend", "frontend", "instruction")

    assert result["violation"] == "peer_directive"
    assert "request" in result["allowed_kinds"]
    assert "instruction" not in result["allowed_kinds"]
    assert shop.inbox("frontend") == []


@pytest.mark.parametrize("claim", [{"sender": "owner"}, {"from": "backend"}, {"channel": None}])
def test_naming_a_sender_or_channel_is_a_violation(shop, claim):
    assert shop.send("backend", "frontend", "info", **claim)["violation"] == "claimed_identity"


def test_a_viewer_cannot_send(shop):
    with pytest.raises(Forbidden):
        shop.send("viewer", "backend", "correction")


def test_a_group_makes_one_entry_per_recipient(shop):
    results = shop.send("lead", "@subordinates", "instruction")["results"]

    assert [result["recipient"] for result in results] == ["backend", "frontend"]
    assert [shop.inbox(r["recipient"])[0]["seq"] for r in results] == [r["seq"] for r in results]


def test_a_group_of_one_is_treated_as_a_single_send(shop):
    assert shop.send("backend", "@supervisor", "report")["route"] == "report"
    assert shop.send("backend", "@peers", "info")["route"] == "peer"


@pytest.mark.parametrize("to", ["nobody", "@subordinates", "@peers", "@all"])
def test_an_unknown_name_or_empty_group_lists_the_valid_names(shop, to):
    result = shop.send("tester", to, "info")

    assert result["code"] == 422
    assert "backend, frontend" in result["detail"]


@pytest.mark.parametrize("kind", ["info", "goal"])
def test_the_same_key_returns_the_first_result_even_after_the_rules_change(shop, kind):
    first = shop.send("backend", "frontend", kind, key="k")
    shop.apply(rules={"peer": {"allow": ["goal"], "deny": ["info"]}})

    assert shop.send("backend", "frontend", kind, key="k") == first
    assert len(shop.inbox("frontend")) == (first["status"] == "accepted")


def test_a_key_repeated_within_one_commit_sends_once(shop):
    send = Send(to="@subordinates", kind="info", body="x", key="k")

    first, second = shop.do("lead", send_messages, [send, send])

    assert first == second
    assert len(shop.inbox("backend")) == 1


def test_a_key_with_other_content_is_a_conflict_for_its_sender_only(shop):
    shop.send("backend", "lead", "report", "one", key="k")

    assert shop.send("backend", "lead", "report", "two", key="k")["code"] == 409
    assert shop.send("frontend", "lead", "report", "two", key="k")["status"] == "accepted"


def test_an_agent_cannot_reply_to_a_message_that_it_never_had(shop):
    other = shop.send("operator", "frontend", "question")["seq"]

    assert shop.send("backend", "operator", "answer", reply_to=other)["code"] == 422


def test_an_answer_goes_sideways_only_to_the_human_who_asked(shop):
    asked = shop.send("operator", "backend", "question")["seq"]

    assert shop.send("backend", "owner", "answer", reply_to=asked)["status"] == "refused"
    assert shop.send("backend", "operator", "answer", reply_to=asked)["route"] == "reply"


def test_only_a_supervisors_goal_becomes_the_goal(shop):
    shop.apply(mode="observe")
    shop.send("lead", "backend", "goal", "Ship refunds")
    shop.send("frontend", "backend", "goal", "Do my work")
    shop.send("tester", "backend", "goal", "No, mine")

    assert get_briefing(shop.roster, shop.actor("backend"))["goal"]["body"] == "Ship refunds"


def test_the_rate_limit_binds_one_agent_and_refills(shop, clock):
    shop.apply(limits={"messages_per_minute": 7})
    asked = shop.send("operator", "backend", "question")["seq"]

    results = [shop.send("backend", "lead", "report", key=str(n)) for n in range(8)]

    assert [result.get("code") for result in results] == [None] * 7 + [429]
    assert shop.send("backend", "lead", "report", key="0") == results[0]
    assert shop.send("backend", "operator", "answer", reply_to=asked)["status"] == "accepted"
    assert shop.send("frontend", "lead", "report")["status"] == "accepted"
    assert all(shop.send("owner", "lead", "info")["status"] == "accepted" for _ in range(20))
    clock.shift(results[-1]["retry_after"] + 0.001)
    assert shop.send("backend", "lead", "report", key="7")["status"] == "accepted"
    assert shop.send("backend", "lead", "report")["code"] == 429
