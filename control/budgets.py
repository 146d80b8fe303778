"""Holding spend against budgets: an alert at 80%, and a pause for as long as one is spent."""

from collections.abc import Collection
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from channels_core import clock, sql
from channels_core.entry import Entry
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.models import Member
from channels_core.teams.safeguards import Budget, Budgets, format_decimal
from channels_core.vocabulary import HARNESS
from control.models import BudgetLevel
from control.notices import tell

TEAM = ""  # the subject that stands for the whole team
OK, LOW, SPENT = "ok", "low", "spent"
_LOW_SHARE = Decimal("0.8")
_DAY = 24 * clock.HOUR
Amount = TypeVar("Amount", bound=Any)


class Used(NamedTuple):
    """None is unknown, which is not zero."""

    tokens: int | None = None
    money: Decimal | None = None

    def plus(self, other: "Used") -> "Used":
        return Used(_sum(self.tokens, other.tokens), _sum(self.money, other.money))

    def share_of(self, budget: Budget | None) -> Decimal | None:
        pairs = zip(self, (budget.tokens, budget.money), strict=True) if budget else ()
        shares = [
            Decimal(used or 0) / limit if limit else Decimal(1)
            for used, limit in pairs
            if limit == 0 or (limit and used is not None)
        ]
        return max(shares, default=None)

    def level_in(self, budget: Budget | None) -> str:
        share = self.share_of(budget) or 0
        return SPENT if share >= 1 else LOW if share >= _LOW_SHARE else OK


def _sum(one: Amount | None, other: Amount | None) -> Amount | None:
    return other if one is None else one + (other or 0)


def periods_at(now: int) -> dict[str, str]:
    day = clock.as_datetime(now).date().isoformat()
    return {"total": "total", "day": day, "month": day[:7]}


def read_spend(team_id: int, subjects: Collection[str], now: int) -> dict[tuple[str, str], Used]:
    """Each subject's spend, by subject and by "total", "day" or "month"."""
    periods = {period: per for per, period in periods_at(now).items()}
    rows = sql.run(
        "SELECT subject, period, tokens, money FROM spend "
        f"WHERE team_id = %s AND period IN (%s, %s, %s) AND subject IN ({sql.placeholders(subjects)})",
        *(team_id, *periods, *subjects),
    )
    return {
        (subject, periods[period]): Used(tokens, Decimal(money) if money else None)
        for subject, period, tokens, money in rows
    }


def is_budget_pause(pause: Entry) -> bool:
    return "budget" in pause.details


def enforce_for(log: Log, agent: str) -> None:
    budgets = log.roster.spec.budgets
    if budgets.team or budgets.of(agent):
        enforce(log, [agent])


def enforce(log: Log, agents: list[str] | None = None) -> None:
    """Announce each change of level, and set or lift the pauses that follow from it."""
    budgets, everyone = log.roster.spec.budgets, log.roster.graph.agents
    subjects = [TEAM, *(everyone if agents is None else agents)]
    spend = read_spend(log.team_id, subjects, log.now)
    query = "SELECT subject, level FROM budget_level WHERE team_id = %s"
    announced: dict[str, str] = dict(sql.run(query, log.team_id))
    spent: dict[str, str] = {}
    for subject in subjects:
        budget = budgets.of(subject)
        used = spend.get((subject, budget.per), Used()) if budget else Used()
        level, before = used.level_in(budget), announced.get(subject, OK)
        if level == SPENT:
            spent[subject] = _title(budgets, subject, used, SPENT)
        if level != before:
            if subject == TEAM and agents is not None:
                return enforce(log)
            _announce(log, subject, used, before, level)
    if agents is None and announced.keys() & subjects:
        _look_again_tomorrow(log)  # an edit may have changed a period and not a level
    return _set_pauses(log, {name: spent.get(name) or spent.get(TEAM) for name in subjects[1:]})


def start_new_period(team_id: int) -> None:
    with open_log(team_id) as log:
        enforce(log)


def _announce(log: Log, subject: str, used: Used, before: str, level: str) -> None:
    budgets = log.roster.spec.budgets
    BudgetLevel.objects.filter(team_id=log.team_id, subject=subject).delete()
    if level != OK:
        BudgetLevel.objects.create(team_id=log.team_id, subject=subject, level=level)
        _look_again_tomorrow(log)
    for step in [OK, LOW] if (before, level) == (SPENT, LOW) else [level]:
        title = _title(budgets, subject, used, step)
        log.record(f"budget.{'restored' if step == OK else step}", HARNESS, subject, body=title)
        # Waking an agent costs money, so only the news that it may go on does.
        wakes = (before, step) == (SPENT, OK)
        tell(log, [subject] if subject else log.roster.graph.agents, title, quiet=not wakes)


def _look_again_tomorrow(log: Log) -> None:
    schedule("budgets", str(log.team_id), (log.now // _DAY + 1) * _DAY, team_id=log.team_id)


def _title(budgets: Budgets, subject: str, used: Used, level: str) -> str:
    budget, whose = budgets.of(subject), f"{subject or 'The team'}'s budget"
    if level == OK or budget is None:
        return f"{whose} has room again."
    figures = []
    if budget.tokens is not None and used.tokens is not None:
        figures.append(f"{used.tokens:,} of {budget.tokens:,} tokens")
    if budget.money is not None and used.money is not None:
        figures.append(
            f"{format_decimal(used.money)} of {format_decimal(budget.money)} {budgets.currency}"
        )
    period = "" if budget.per == "total" else f" for the {budget.per}"
    state = "spent" if level == SPENT else "running low"
    return f"{whose}{period} is {state}: {' and '.join(figures) or 'it is zero'}."


def _set_pauses(log: Log, reasons: dict[str, str | None]) -> None:
    """Pause each agent that has a reason, and lift a budget's pause from the others."""
    changed = False
    for agent, reason in reasons.items():
        pause, seq = log.roster.pauses.get(agent), None
        data = {"agents": [agent], "budget": True}
        if reason and not pause:
            body = f"{reason} Raising the budget lifts this pause."
            seq = log.record("pause.requested", HARNESS, agent, body=body, data=data).seq
        elif not reason and pause and is_budget_pause(pause):
            log.record("pause.lifted", HARNESS, agent, data=data)
        else:
            continue
        member = Member.objects.filter(team_id=log.team_id, name=agent)
        member.update(pause_seq=seq, pause_met_at=None)
        changed = True
    if changed:
        log.roster_changed()
