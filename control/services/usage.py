"""What agents report having spent, and setting the budgets that it counts against."""

from typing import Any

from channels_core.errors import Conflict
from channels_core.log.transaction import Log
from channels_core.team_changes import edit_team
from channels_core.teams.roster import Actor
from channels_core.text import quoted
from channels_core.wakeups import WATCHERS
from control import retention, sql
from control.models import UsageMark
from control.schemas import NewBudget, OwnBudgetStatus, Usage
from control.selectors import budget_status, read_spend, spent_in
from control.services import budgets
from control.spend import TEAM, Amount, Used, hour_at, periods_at


def report_usage(log: Log, actor: Actor, usage: Usage) -> OwnBudgetStatus:
    """Count a report, also from a paused agent: what is spent is spent."""
    log.roster.admit_agent(actor)
    agent = actor.name
    first = _load_report(log, agent, f"key {usage.key}") if usage.key else None
    if first and first != usage:
        raise Conflict(f"The key {quoted(usage.key)} was already used for a different report.")
    if first is None:
        if usage.key:
            _save_report(log, agent, f"key {usage.key}", usage)
        _add(log, agent, _increase(log, agent, usage))
        budgets.enforce_budgets_for(log, agent)
        log.to_wake.add(WATCHERS)
    spend = read_spend(log.team_id, [agent], log.now)
    return {**budget_status(log.roster, agent, spend), "paused": agent in log.roster.pauses}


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


def _increase(log: Log, agent: str, usage: Usage) -> Used:
    if not usage.session:
        return Used(usage.tokens, usage.money)
    name = f"session {usage.session}"
    before = _load_report(log, agent, name) or Usage(tokens=0)
    # Totals can arrive out of order, so a lower one takes nothing back.
    added = Used(_above(usage.tokens, before.tokens), _above(usage.money, before.money))
    highest = Used(before.tokens, before.money).plus(added)
    _save_report(log, agent, name, Usage(tokens=highest.tokens, money=highest.money))
    return added


def _above(total: Amount | None, before: Amount | None) -> Amount | None:
    return None if total is None else total - min(total, before or 0)


def _add(log: Log, agent: str, added: Used) -> None:
    hour = hour_at(log.now)
    this_hour = spent_in(log.team_id, [hour], TEAM, agent)
    if TEAM not in this_hour:
        retention.delete_old_hours(log.team_id, log.now)
    spend = read_spend(log.team_id, [TEAM, agent], log.now)
    spend |= {(subject, "hour"): used for subject, used in this_hour.items()}
    for per, period in (periods_at(log.now) | {"hour": hour}).items():
        for subject in (TEAM, agent):
            total = spend.get((subject, per), Used()).plus(added)
            sql.store_spend(log.team_id, period, subject, total)


def _load_report(log: Log, agent: str, name: str) -> Usage | None:
    mark = UsageMark.objects.filter(team_id=log.team_id, agent=agent, name=name).first()
    return Usage.model_validate_json(mark.report) if mark else None


def _save_report(log: Log, agent: str, name: str, usage: Usage) -> None:
    report = usage.model_dump_json()
    UsageMark(team_id=log.team_id, agent=agent, name=name, report=report, at=log.now).save()
