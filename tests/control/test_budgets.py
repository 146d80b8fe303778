import pytest

from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.teams.team_file import read_team, write_team
from channels_core.validation import parse
from control.schemas import NewBudget, Usage
from control.selectors import team_spend
from control.services import usage
from control.services.pauses import pause, resume
from tests.control.helpers import alerts, gate, records
from tests.support.jobs import run_due
from tests.support.teams import MEMBERS


def report(shop, name="backend", **figures):
    return shop.do(name, usage.report_usage, parse(Usage, figures))


def limit(shop, agent="backend", by="owner", **budget):
    shop.do(by, usage.set_budget, NewBudget(agent=agent, **budget))


def spend(shop, name="viewer"):
    return team_spend(shop.roster, shop.actor(name))


def test_there_is_one_alert_at_80_percent_and_a_pause_at_100(shop):
    limit(shop, tokens=100)
    assert [report(shop, tokens=n)["level"] for n in (79, 1, 19)] == ["ok", "low", "low"]
    assert gate(shop, "backend")["decision"] == "allow"
    assert alerts(shop, "backend") == ["backend's budget is running low: 80 of 100 tokens."]

    assert report(shop, tokens=1)["paused"]

    assert gate(shop, "backend")["cause"] == "budget"
    assert shop.roster.pauses["backend"].sender == "fivewire"
    assert [record.recipient for record in records(shop, "budget.spent")] == ["backend"]
    assert gate(shop, "frontend")["decision"] == "allow"


def test_resuming_does_not_help_and_raising_the_budget_does(shop):
    limit(shop, money="1")
    report(shop, money="1")
    shop.do("operator", resume, "backend")
    assert shop.send("backend", "lead", "info")["code"] == 409
    with pytest.raises(Forbidden):
        limit(shop, by="backend", money="2")

    limit(shop, money="2")

    assert gate(shop, "backend")["decision"] == "allow"
    assert len(records(shop, "budget.restored")) == 1


@pytest.mark.parametrize("human_first", [True, False])
def test_raising_a_budget_never_lifts_a_humans_pause(shop, human_first):
    limit(shop, tokens=1)
    steps = [lambda: report(shop, tokens=1), lambda: shop.do("operator", pause, "backend")]
    for step in steps[::-1] if human_first else steps:
        step()
    limit(shop)
    assert gate(shop, "backend")["cause"] == "paused"


def test_the_teams_budget_pauses_everyone_and_newcomers_too(shop):
    budgets = {"team": {"tokens": 10}, "agents": {"backend": {"tokens": 6}}}
    shop.apply(budgets=budgets)
    report(shop, tokens=6)
    report(shop, "frontend", tokens=4)
    shop.apply(budgets=budgets, members=MEMBERS | {"docs": {"type": "agent"}})
    assert set(shop.roster.pauses) == {"lead", "backend", "frontend", "tester", "docs"}

    limit(shop, None, tokens=100)
    assert set(shop.roster.pauses) == {"backend"}


def test_a_daily_budget_starts_again_at_midnight(shop, clock):
    shop.apply(budgets={"each_agent": {"tokens": 10, "per": "Day"}})
    report(shop, tokens=10)
    clock.shift(16 * 3600 - 1)
    run_due()
    assert "backend" in shop.roster.pauses
    clock.shift(1)
    run_due()
    assert shop.roster.pauses == {}
    assert spend(shop)["team"]["tokens"] == 10


def test_unreported_usage_is_unknown_for_tokens_and_money_separately(shop):
    limit(shop, money="5")
    report(shop, tokens=0)
    seen = spend(shop)
    assert [seen["agents"]["backend"][key] for key in ("tokens", "money", "level")] == [
        0,
        None,
        None,
    ]
    assert seen["agents"]["lead"]["tokens"] is None
    assert seen["team"]["unreported"]["tokens"] == ["lead", "frontend", "tester"]
    assert list(spend(shop, "lead")["agents"]) == ["lead"]


def test_money_adds_up_exactly(shop):
    limit(shop, money="1")
    for _ in range(10):
        account = report(shop, money=0.1)
    assert (account["money"], account["paused"]) == ("1", True)


def test_a_key_counts_once_and_a_session_counts_its_increase(shop):
    assert [report(shop, tokens=5, money=0.5, key="a")["tokens"] for _ in range(2)] == [5, 5]
    with pytest.raises(Conflict):
        report(shop, tokens=6, key="a")
    totals = [report(shop, tokens=total, session="s")["tokens"] for total in (10, 30, 20, 31)]
    assert totals == [15, 35, 35, 36]
    assert report(shop, money="0.25", session="s")["money"] == "0.75"


@pytest.mark.parametrize("figures", [{}, {"tokens": -1}, {"money": "NaN"}, {"money": "1e99"}])
def test_a_senseless_report_is_refused(shop, figures):
    with pytest.raises(Invalid):
        report(shop, **figures)


def test_the_sections_survive_being_written_out_and_are_left_out_when_unused(shop):
    assert not {"gate", "approvals", "budgets", "loops"} & shop.roster.spec.as_data().keys()
    shop.apply(budgets={"team": {"money": 0.1}}, loops={"chain": "off"})
    again = read_team(write_team(shop.roster.spec))
    assert (str(again.budgets.team.money), again.loops.chain) == ("0.100000000000", 0)
