import pytest

from channels_core.errors import Forbidden, Invalid
from control.selectors import team_presence
from control.services.gate import check_gate
from control.services.pauses import pause, resume
from control.tool_calls import ToolCall
from tests.support.teams import MEMBERS


def gate(shop, name):
    return shop.do(name, check_gate, ToolCall(tool="Bash"))


def state(shop, name):
    return team_presence(shop.roster)[name].state


def test_an_agent_is_paused_only_once_it_has_met_the_gate(shop):
    shop.do("operator", pause, "backend", reason="Wrong branch")
    shop.inbox("backend")
    shop.send("backend", "lead", "report")
    assert state(shop, "backend") == "pause_requested"

    answer = gate(shop, "backend")

    assert answer["decision"] == "deny"
    assert "Wrong branch" in answer["reason"]
    assert state(shop, "backend") == "paused"
    assert gate(shop, "tester")["decision"] == "allow"


def test_a_second_pause_must_be_met_again(shop):
    shop.do("operator", pause, "backend")
    gate(shop, "backend")
    shop.do("operator", resume, "backend")
    assert gate(shop, "backend")["decision"] == "allow"

    shop.do("operator", pause, "backend")

    assert state(shop, "backend") == "pause_requested"


def test_a_paused_agent_may_read_and_answer_a_human_and_nothing_else(shop):
    from_peer = shop.send("frontend", "backend", "question")["seq"]
    shop.do("operator", pause, "backend")
    asked = shop.send("operator", "backend", "question")["seq"]

    assert [message["seq"] for message in gate(shop, "backend")["messages"]] == [asked]
    assert len(shop.inbox("backend")) == 2
    assert shop.send("backend", "operator", "answer", reply_to=asked)["status"] == "accepted"
    assert shop.send("backend", "frontend", "answer", reply_to=from_peer)["code"] == 409
    assert shop.send("backend", "operator", "question")["code"] == 409


def test_a_paused_subtree_takes_in_agents_who_join_it(shop):
    shop.do("operator", pause, "backend", subtree=True)
    assert set(shop.roster.pauses) == {"backend", "tester"}

    under_tester = {"type": "agent", "supervisor": "tester"}
    shop.apply(members=MEMBERS | {"new": under_tester, "frontend": under_tester})
    assert set(shop.roster.pauses) == {"backend", "tester", "new", "frontend"}

    shop.do("operator", resume, "backend", subtree=True)
    assert not shop.roster.pauses


def test_a_paused_team_takes_in_new_agents_but_not_one_that_was_resumed(shop):
    shop.do("operator", pause, None)
    shop.do("operator", resume, "lead")

    shop.apply(members=MEMBERS | {"new": {"type": "agent"}})

    assert set(shop.roster.pauses) == {"backend", "frontend", "tester", "new"}


@pytest.mark.parametrize("name", ["lead", "backend", "viewer", "ci"])
@pytest.mark.parametrize("order", [pause, resume])
def test_only_an_operator_pauses_and_resumes(shop, name, order):
    with pytest.raises(Forbidden):
        shop.do(name, order, "backend")


def test_a_human_cannot_be_paused(shop):
    with pytest.raises(Invalid):
        shop.do("operator", pause, "owner")


def test_mail_outlasts_a_long_pause(shop, clock):
    shop.send("lead", "backend", "instruction", "Afterwards, ship it.")
    shop.do("operator", pause, "backend")
    for _ in range(10):
        shop.inbox("backend")
        clock.shift(180)
    assert [message["body"] for message in shop.inbox("backend")] == ["Afterwards, ship it."]


def test_a_goal_outlasts_a_long_task_with_many_gate_calls(shop, clock):
    shop.send("lead", "backend", "goal", "Ship it.")
    shop.inbox("backend")
    for _ in range(10):
        clock.shift(180)
        gate(shop, "backend")
    assert [message["body"] for message in shop.inbox("backend")] == ["Ship it."]
