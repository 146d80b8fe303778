"""What agents report having spent, and setting the budgets that it counts against."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from channels_core import clock, sql
from channels_core.errors import Conflict, Forbidden
from channels_core.log.transaction import Log
from channels_core.team_changes import edit_team
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.safeguards import Budget, Money, Period, ShortText, format_decimal
from channels_core.text import quoted
from channels_core.validation import Strict, Text
from channels_core.vocabulary import MemberType, Role
from channels_core.wakeups import WATCHERS
from control import budgets, hourly_spend
from control.budgets import TEAM, Amount, Used
from control.models import UsageMark


class Usage(Strict):
    tokens: Annotated[int, Field(strict=True, ge=0, le=10**12)] | None = None
    money: Money | None = Field(None, description="An exact decimal, best sent as a string.")
    key: ShortText | None = Field(None, description="A report counts once per key.")
    session: ShortText | None = Field(None, description="The figures are this session's totals.")

    @model_validator(mode="after")
    def _reports_something(self) -> Self:
        if self.tokens is None and self.money is None:
            raise ValueError("give tokens, money or both")
        return self


class NewBudget(Strict):
    agent: Text | None = Field(None, description="The team, if left out.")
    tokens: int | None = None
    money: Money | None = None
    per: Period = "total"


def report_usage(log: Log, actor: Actor, usage: Usage) -> dict[str, Any]:
    """Count a report, also from a paused agent: what is spent is spent."""
    log.roster.admit_agent(actor)
    agent = actor.name
    first = _recall(log, agent, f"key {usage.key}") if usage.key else None
    if first and first != usage:
        raise Conflict(f"The key {quoted(usage.key)} was already used for a different report.")
    if first is None:
        if usage.key:
            _remember(log, agent, f"key {usage.key}", usage)
        _add(log, agent, _increase(log, agent, usage))
        budgets.enforce_for(log, agent)
        log.to_wake.add(WATCHERS)
    spend = budgets.read_spend(log.team_id, [agent], log.now)
    return _account(log.roster, agent, spend) | {"paused": agent in log.roster.pauses}


def team_spend(roster: Roster, actor: Actor) -> dict[str, Any]:
    """Spend in each budget's period, or in total where there is no budget."""
    viewer, agents = roster.admit(actor).type, roster.graph.agents
    if viewer is MemberType.SYSTEM:
        raise Forbidden(f"Spend is for humans and agents; {actor.name} is a system.")
    spend = budgets.read_spend(roster.team_id, [TEAM, *agents], clock.now())
    team = _account(roster, TEAM, spend)
    used = {agent: spend.get((agent, team["per"]), Used()) for agent in agents}
    team["unreported"] = {
        "tokens": [agent for agent in agents if used[agent].tokens is None],
        "money": [agent for agent in agents if used[agent].money is None],
    }
    shown = agents if viewer is MemberType.HUMAN else [actor.name]
    return {
        "currency": roster.spec.budgets.currency,
        "team": team,
        "agents": {agent: _account(roster, agent, spend) for agent in shown},
    }


def agent_spend(roster: Roster, actor: Actor, agent: str) -> dict[str, Any] | None:
    roster.admit(actor, Role.VIEWER)
    if agent not in roster.graph.members:
        return None
    return _account(roster, agent, budgets.read_spend(roster.team_id, [agent], clock.now()))


def set_budget(log: Log, actor: Actor, new: NewBudget) -> None:
    """Set one budget in the team's file, or remove it if it has no limit."""

    def change(team: dict[str, Any]) -> None:
        section = team.setdefault("budgets", {})
        place = section.setdefault("agents", {}) if new.agent else section
        if new.agent:
            log.roster.member(new.agent)
        place.pop(new.agent or "team", None)
        if new.tokens is not None or new.money is not None:
            place[new.agent or "team"] = new.model_dump(exclude={"agent"})

    edit_team(log, actor, change)


def _account(roster: Roster, subject: str, spend: dict[tuple[str, str], Used]) -> dict[str, Any]:
    budget = roster.spec.budgets.of(subject)
    limits = budget or Budget.model_construct()
    used = spend.get((subject, limits.per), Used())
    share = used.share_of(budget)
    return {
        "tokens": used.tokens,
        "money": None if used.money is None else format_decimal(used.money),
        "per": limits.per,
        "token_limit": limits.tokens,
        "money_limit": None if limits.money is None else format_decimal(limits.money),
        "share": None if share is None else float(share),
        "level": None if share is None else used.level_in(budget),
    }


def _increase(log: Log, agent: str, usage: Usage) -> Used:
    if not usage.session:
        return Used(usage.tokens, usage.money)
    name = f"session {usage.session}"
    before = _recall(log, agent, name) or Usage(tokens=0)
    # Totals can arrive out of order, so a lower one takes nothing back.
    added = Used(_above(usage.tokens, before.tokens), _above(usage.money, before.money))
    highest = Used(before.tokens, before.money).plus(added)
    _remember(log, agent, name, Usage(tokens=highest.tokens, money=highest.money))
    return added


def _above(total: Amount | None, before: Amount | None) -> Amount | None:
    return None if total is None else total - min(total, before or 0)


def _add(log: Log, agent: str, added: Used) -> None:
    hour = hourly_spend.hour_at(log.now)
    this_hour = hourly_spend.spent_in(log.team_id, [hour], TEAM, agent)
    if TEAM not in this_hour:
        hourly_spend.forget_old_hours(log.team_id, log.now)
    spend = budgets.read_spend(log.team_id, [TEAM, agent], log.now)
    spend |= {(subject, "hour"): used for subject, used in this_hour.items()}
    for per, period in (budgets.periods_at(log.now) | {"hour": hour}).items():
        for subject in (TEAM, agent):
            tokens, money = spend.get((subject, per), Used()).plus(added)
            sql.run(
                "INSERT INTO spend (team_id, period, subject, tokens, money) "
                "VALUES (%s, %s, %s, %s, %s) ON CONFLICT (team_id, period, subject) "
                "DO UPDATE SET tokens = excluded.tokens, money = excluded.money",
                *(
                    log.team_id,
                    period,
                    subject,
                    tokens,
                    "" if money is None else format_decimal(money),
                ),
            )


def _recall(log: Log, agent: str, name: str) -> Usage | None:
    mark = UsageMark.objects.filter(team_id=log.team_id, agent=agent, name=name).first()
    return Usage.model_validate_json(mark.report) if mark else None


def _remember(log: Log, agent: str, name: str, usage: Usage) -> None:
    report = usage.model_dump_json()
    UsageMark(team_id=log.team_id, agent=agent, name=name, report=report, at=log.now).save()
