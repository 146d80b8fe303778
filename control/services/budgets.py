"""Holding spend against budgets: an alert at 80%, and a pause for as long as one is spent."""

from channels_core import clock
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages.notices import notify_members
from channels_core.models import Member
from channels_core.teams.safeguards import Budgets, format_decimal
from channels_core.vocabulary import HARNESS
from control import sql
from control.models import BudgetLevel
from control.selectors import is_budget_pause, read_spend
from control.spend import LOW, OK, SPENT, TEAM, Used


def enforce_budgets_for(log: Log, agent: str) -> None:
    budgets = log.roster.spec.budgets
    if budgets.team or budgets.of(agent):
        enforce_budgets(log, [agent])


def enforce_budgets(log: Log, agents: list[str] | None = None) -> None:
    """Announce each change of level, and set or lift the pauses that follow from it."""
    budgets, everyone = log.roster.spec.budgets, log.roster.graph.agents
    subjects = [TEAM, *(everyone if agents is None else agents)]
    spend = read_spend(log.team_id, subjects, log.now)
    announced = sql.fetch_budget_levels(log.team_id)
    spent: dict[str, str] = {}
    for subject in subjects:
        budget = budgets.of(subject)
        used = spend.get((subject, budget.per), Used()) if budget else Used()
        level, before = used.level_in(budget), announced.get(subject, OK)
        if level == SPENT:
            spent[subject] = _title(budgets, subject, used, SPENT)
        if level != before:
            if subject == TEAM and agents is not None:
                return enforce_budgets(log)
            _announce(log, subject, used, before, level)
    if agents is None and announced.keys() & subjects:
        _schedule_new_period(log)  # an edit may have changed a period and not a level
    return _set_pauses(log, {name: spent.get(name) or spent.get(TEAM) for name in subjects[1:]})


def start_new_period(team_id: int) -> None:
    with open_log(team_id) as log:
        enforce_budgets(log)


def _announce(log: Log, subject: str, used: Used, before: str, level: str) -> None:
    budgets = log.roster.spec.budgets
    BudgetLevel.objects.filter(team_id=log.team_id, subject=subject).delete()
    if level != OK:
        BudgetLevel.objects.create(team_id=log.team_id, subject=subject, level=level)
        _schedule_new_period(log)
    for step in [OK, LOW] if (before, level) == (SPENT, LOW) else [level]:
        title = _title(budgets, subject, used, step)
        log.record(f"budget.{'restored' if step == OK else step}", HARNESS, subject, body=title)
        # Waking an agent costs money, so only the notice that it may go on does.
        wakes = (before, step) == (SPENT, OK)
        notify_members(
            log, [subject] if subject else log.roster.graph.agents, title, quiet=not wakes
        )


def _schedule_new_period(log: Log) -> None:
    schedule(
        "budgets", str(log.team_id), (log.now // clock.DAY + 1) * clock.DAY, team_id=log.team_id
    )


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
