import json

import pytest

from channels_core.errors import Conflict, Forbidden, Invalid, NotFound
from channels_core.models import LogRow
from channels_core.needs import open_needs
from control.selectors import get_approval
from control.services import approvals
from control.services.pauses import pause, resume
from tests.control.helpers import alerts, gate
from tests.support.jobs import run_due

RULES = [
    {"tool": "bash", "input": "git push", "why": "It publishes"},
    {"tool": "mcp__db__*", "input": {"query": "drop * table"}, "agents": "Backend"},
    {"paths": "deploy"},
]


@pytest.fixture(autouse=True)
def _rules(shop):
    shop.apply(approvals={"rules": RULES})


def push(shop, name="backend", command="git push origin"):
    return gate(shop, name, "Bash", input={"command": command})


def decide(shop, request, by="operator", *, approve=True, reason=""):
    return shop.do(by, approvals.decide_approval, request, approve=approve, reason=reason)


def shown(shop, request, to="viewer"):
    return get_approval(shop.roster, shop.actor(to), request)


@pytest.mark.parametrize(
    ("agent", "tool", "call", "cause"),
    [
        ("backend", "Bash", {"input": "cd x &&\n GIT   push"}, "approval"),
        ("backend", "Bash", {"input": {"command": ["git", "push"]}}, "approval"),
        ("backend", "Bash", {"input": "git status"}, None),
        ("backend", "mcp__db__run", {"input": {"query": "DROP TABLE t"}}, "approval"),
        ("backend", "mcp__db__run", {"input": {"note": "drop table t"}}, None),
        ("frontend", "mcp__db__run", {"input": {"query": "drop table t"}}, None),
        ("frontend", "Write", {"paths": ["src/../deploy/prod.yml"]}, "approval"),
        ("frontend", "Read", {"paths": ["deploy/prod.yml"]}, None),
    ],
)
def test_a_rule_fits_when_all_that_it_names_fits(shop, agent, tool, call, cause):
    assert gate(shop, agent, tool, **call)["cause"] == cause


def test_an_approval_lets_that_call_by_that_agent_through_once(shop):
    request = push(shop)["approval"]
    assert push(shop)["approval"] == request
    assert [(need.reason, need.seq) for need in open_needs(shop.team.pk)] == [("approval", request)]

    decide(shop, request)

    assert not open_needs(shop.team.pk).exists()
    assert "operator approved" in alerts(shop, "backend")[0]
    assert push(shop, "frontend")["decision"] == "deny"
    assert push(shop, command="git push origin --force")["decision"] == "deny"
    assert push(shop)["decision"] == "allow"
    assert push(shop)["approval"] > request
    assert shown(shop, request)["status"] == "used"


def test_only_an_operator_decides_and_only_once(shop):
    request = push(shop)["approval"]
    for name in ("backend", "lead", "viewer", "ci"):
        with pytest.raises(Forbidden):
            decide(shop, request, name)
    with pytest.raises(NotFound):
        shown(shop, request, "lead")
    decide(shop, request, approve=False, reason="Not on a Friday")
    with pytest.raises(Conflict, match="declined"):
        decide(shop, request, "owner")

    response = push(shop)
    assert response["cause"] == "declined"
    assert "Not on a Friday" in response["reason"]
    assert not open_needs(shop.team.pk).exists()


def test_a_timeout_never_approves(shop, clock):
    request = push(shop)["approval"]
    clock.shift(1800)
    with pytest.raises(Conflict, match="expired"):
        decide(shop, request)
    run_due()
    assert "not approved" in alerts(shop, "backend")[0]
    assert not open_needs(shop.team.pk).exists()
    assert push(shop)["decision"] == "deny"


def test_an_unused_approval_goes_stale(shop, clock):
    decide(shop, push(shop)["approval"])
    clock.shift(1800)
    assert push(shop)["cause"] == "approval"


def test_a_pause_wins_and_does_not_use_the_approval_up(shop):
    decide(shop, push(shop)["approval"])
    shop.do("operator", pause, "backend")
    assert push(shop)["cause"] == "paused"
    shop.do("operator", resume, "backend")
    assert push(shop)["decision"] == "allow"


def test_the_human_sees_all_of_the_action_and_its_secrets_go_afterwards(shop):
    command = f"git push {'x ' * 20_000} TOKEN='hunter2$(rm -rf .)' \u202e\0\ud800 é"
    request = push(shop, command=command)["approval"]

    action = shown(shop, request)["action"]
    assert json.loads(action)["input"] == {"command": command}
    assert "\\u202e" in action

    decide(shop, request, approve=False)
    assert "hunter2" not in shown(shop, request)["action"]
    assert not LogRow.objects.filter(body__contains="hunter2").exists()


def test_requests_are_bounded_in_size_and_number(shop):
    assert "256 KiB" in push(shop, command="git push" + "x" * 300_000)["reason"]
    causes = [push(shop, command=f"git push {number}")["cause"] for number in range(21)]
    assert causes == ["approval"] * 20 + ["declined"]


def test_a_rule_with_a_mistake_is_refused(shop):
    with pytest.raises(Invalid, match="nearest is 'backend'"):
        shop.apply(approvals={"rules": [{"tool": "Bash", "agents": ["backnd"]}]})
    with pytest.raises(Invalid, match="needs a tool"):
        shop.apply(approvals={"rules": [{"why": "Because"}]})
