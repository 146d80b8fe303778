import pytest

from console.selectors.health import SAME_CALLS, agent_problems
from control.schemas import Usage
from control.selectors import team_presence
from control.services.gate import ToolCall, check_gate
from control.services.usage import report_usage

pytestmark = pytest.mark.usefixtures("clock")


def signs(shop):
    found = agent_problems(shop.roster, team_presence(shop.roster))
    return {name: problem.symptom.name for name, problem in found.items()}


def call(shop, given=None):
    shop.do("backend", check_gate, ToolCall(tool="Bash", input=given))


def work_for(shop, clock, minutes):
    for minute in range(minutes):
        clock.shift(60)
        call(shop, f"step {minute}")


def test_an_agent_is_stuck_after_long_work_without_a_word_and_until_it_speaks(shop, clock):
    work_for(shop, clock, 15)
    assert signs(shop) == {}
    work_for(shop, clock, 1)
    assert signs(shop) == {"backend": "stuck"}
    shop.send("backend", "tester", "info")
    assert signs(shop) == {}


def test_an_agent_that_has_just_started_again_is_not_stuck(shop, clock):
    work_for(shop, clock, 10)
    clock.shift(8 * 3600)
    assert signs(shop) == {"backend": "lost"}
    work_for(shop, clock, 2)
    assert signs(shop) == {}


def test_the_same_call_again_and_again_is_looping_unless_its_input_is_unknown(shop):
    for _ in range(SAME_CALLS):
        call(shop)
    assert signs(shop) == {}
    for _ in range(SAME_CALLS):
        assert signs(shop) == {}
        call(shop, "make test")
    assert signs(shop) == {"backend": "looping"}
    call(shop, "cat log")
    assert signs(shop) == {}


@pytest.mark.parametrize(("agent", "above"), [("backend", "lead"), ("lead", "owner")])
def test_a_blocker_blocks_until_it_is_answered(shop, agent, above):
    seq = shop.send(agent, above, "blocker")["seq"]
    assert signs(shop) == {agent: "blocked"}
    shop.send(above, agent, "answer", reply_to=seq)
    assert signs(shop) == {}


def test_a_spent_budget_blocks(shop):
    shop.apply(budgets={"each_agent": {"tokens": 10}})
    shop.do("tester", report_usage, Usage(tokens=10))
    assert signs(shop) == {"tester": "blocked"}
