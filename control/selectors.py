"""Reading spend, leases, work, approvals, loops, tool calls and presence."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import orjson
from django.db.models import Case, Q, TextField, When
from django.db.models.functions import Length

from channels_core import clock
from channels_core.entry import Entry
from channels_core.errors import Forbidden, NotFound
from channels_core.i18n import Sentence
from channels_core.models import Member
from channels_core.schemas import from_row
from channels_core.teams.roster import Actor, Roster
from channels_core.teams.safeguards import Budget, format_decimal
from channels_core.vocabulary import AgentState, MemberType, Role
from control import schemas
from control.lease_index import LeaseRow
from control.models import Activity, Approval, HeldMessage, Loop, Work
from control.spend import TEAM, Used, hour_at, periods_at
from control.sql import active_leases, fetch_spend
from control.tool_calls import Cause

_OPEN = (Approval.PENDING, Approval.APPROVED)
_STILL_BUSY_FOR = 5 * clock.SECOND  # so that a brisk agent does not flicker between states
_IDLE_AFTER = clock.MINUTE


def spent_since(team_id: int, since: int, now: int) -> dict[str, Used]:
    """By subject, from the start of the hour of `since`. Who reported nothing is left out."""
    midnight = -(-(since - since % clock.HOUR) // clock.DAY) * clock.DAY
    hours = [hour_at(at) for at in range(since, midnight, clock.HOUR)]
    days = [periods_at(at)["day"] for at in range(midnight, now + 1, clock.DAY)]
    return spent_in(team_id, [*hours, *days])


def spent_in(team_id: int, periods: Collection[str], *subjects: str) -> dict[str, Used]:
    spent: dict[str, Used] = {}
    for subject, _, used in fetch_spend(team_id, periods, subjects):
        spent[subject] = spent.get(subject, Used()).plus(used)
    return spent


def read_spend(team_id: int, subjects: Collection[str], now: int) -> dict[tuple[str, str], Used]:
    """Each subject's spend, by subject and by "total", "day" or "month"."""
    periods = {period: per for per, period in periods_at(now).items()}
    rows = fetch_spend(team_id, periods, subjects)
    return {(subject, periods[period]): used for subject, period, used in rows}


def is_budget_pause(pause: Entry) -> bool:
    return "budget" in pause.details


def team_spend(roster: Roster, actor: Actor) -> schemas.SpendReport:
    """Spend in each budget's period, or in total where there is no budget."""
    viewer, agents = roster.admit(actor).type, roster.graph.agents
    if viewer is MemberType.SYSTEM:
        raise Forbidden(f"Spend is for humans and agents; {actor.name} is a system.")
    spend = read_spend(roster.team_id, [TEAM, *agents], clock.now())
    team = budget_status(roster, TEAM, spend)
    used = {agent: spend.get((agent, team["per"]), Used()) for agent in agents}
    unreported: dict[Literal["tokens", "money"], list[str]] = {
        "tokens": [agent for agent in agents if used[agent].tokens is None],
        "money": [agent for agent in agents if used[agent].money is None],
    }
    shown = agents if viewer is MemberType.HUMAN else [actor.name]
    return {
        "currency": roster.spec.budgets.currency,
        "team": {**team, "unreported": unreported},
        "agents": {agent: budget_status(roster, agent, spend) for agent in shown},
    }


def agent_spend(roster: Roster, actor: Actor, agent: str) -> schemas.BudgetStatus | None:
    roster.admit(actor, Role.VIEWER)
    if agent not in roster.graph.members:
        return None
    return budget_status(roster, agent, read_spend(roster.team_id, [agent], clock.now()))


def budget_status(
    roster: Roster, subject: str, spend: dict[tuple[str, str], Used]
) -> schemas.BudgetStatus:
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


def describe_lease(lease: LeaseRow) -> schemas.LeaseInfo:
    return from_row(schemas.LeaseInfo, lease, id=lease.seq, shared=bool(lease.shared))


def list_leases(roster: Roster, actor: Actor, holder: str | None = None) -> list[schemas.LeaseInfo]:
    roster.admit(actor)
    found = active_leases(roster.team_id, clock.now())
    return [describe_lease(lease) for lease in found if holder in (None, lease.holder)]


def list_leases_with_challengers(team_id: int) -> list[tuple[schemas.LeaseInfo, list[str]]]:
    """Each with the agents that have run into it."""
    found = active_leases(team_id, clock.now())
    return [(describe_lease(lease), lease.challengers.split()) for lease in found]


def describe_work(work: Work) -> schemas.WorkItem:
    offered = is_offered(work, clock.now())
    return {
        "id": work.seq,
        "title": work.title,
        "status": "finished" if work.finished_at else "offered" if offered else "held",
        "holder": work.holder,
        "offered_to": work.offered_to if offered else None,
        "offer_seq": work.offer_seq if offered else None,
        "offer_expires_at": work.offer_expires_at if offered else None,
    }


def list_work(roster: Roster, actor: Actor, agent: str | None = None) -> list[schemas.WorkItem]:
    """The team's unfinished work, or what one agent holds or is offered."""
    roster.admit(actor)
    rows = Work.objects.filter(team_id=roster.team_id, finished_at=None)
    if agent:
        rows = rows.filter(Q(holder=agent) | Q(offered_to=agent, offer_expires_at__gt=clock.now()))
    return [describe_work(work) for work in rows.order_by("seq")]


def get_work(roster: Roster, actor: Actor, work_id: int) -> schemas.WorkItem:
    roster.admit(actor)
    return describe_work(find_work(roster.team_id, work_id))


def is_offered(work: Work, now: int) -> bool:
    return now < (work.offer_expires_at or 0)


def find_work(team_id: int, work_id: int) -> Work:
    work = Work.objects.filter(team_id=team_id, seq=work_id).first()
    if work is None:
        raise NotFound(Sentence("There is no work %(id)s.", id=work_id))
    return work


class ApprovalSummary(NamedTuple):
    seq: int
    tool: str
    why: str
    expires_at: int
    action: str | None


def pending_approvals(roster: Roster, actor: Actor) -> list[schemas.ApprovalInfo]:
    rows = Approval.objects.filter(
        team_id=roster.team_id, status=Approval.PENDING, expires_at__gt=clock.now()
    )
    asker = roster.admit(actor).type
    if asker is MemberType.SYSTEM:
        raise Forbidden(f"Approvals are for humans and agents; {actor.name} is a system.")
    if asker is MemberType.AGENT:
        rows = rows.filter(agent=actor.name)
    return [describe_approval(approval) for approval in rows.order_by("seq")]


def get_approval(roster: Roster, actor: Actor, approval_id: int) -> schemas.ApprovalInfo:
    is_human = roster.admit(actor).type is MemberType.HUMAN
    return describe_approval(
        find_approval(roster.team_id, approval_id, None if is_human else actor.name)
    )


def describe_approval(approval: Approval) -> schemas.ApprovalInfo:
    status, by = approval_status(approval, clock.now()), approval.decided_by or None
    return from_row(schemas.ApprovalInfo, approval, id=approval.seq, status=status, decided_by=by)


def approval_summaries(team_id: int, seqs: Collection[int], most: int) -> list[ApprovalSummary]:
    """An action of more than `most` characters is left in the database."""
    rows = Approval.objects.filter(team_id=team_id, seq__in=seqs).alias(size=Length("action"))
    short = Case(When(size__lte=most, then="action"), output_field=TextField())
    return [
        *map(ApprovalSummary._make, rows.values_list("seq", "tool", "why", "expires_at", short))
    ]


def approval_status(approval: Approval, now: int) -> str:
    is_late = approval.status in _OPEN and approval.expires_at <= now
    return Approval.EXPIRED if is_late else approval.status


def find_approval(team_id: int, approval_id: int, agent: str | None = None) -> Approval:
    approval = Approval.objects.filter(team_id=team_id, seq=approval_id).first()
    if approval is None or agent not in (None, approval.agent):
        raise NotFound(Sentence("There is no approval %(id)s.", id=approval_id))
    return approval


def held_loops(roster: Roster, actor: Actor) -> list[schemas.LoopInfo]:
    roster.admit(actor, Role.VIEWER)
    return [
        describe_loop(loop) for loop in Loop.objects.filter(team_id=roster.team_id).order_by("seq")
    ]


def describe_loop(loop: Loop) -> schemas.LoopInfo:
    held = HeldMessage.objects.filter(team_id=loop.team_id, loop=loop.seq).order_by("seq")
    return {
        "id": loop.seq,
        "rule": loop.rule,
        "agents": loop.agents,
        "held_at": loop.held_at,
        "seqs": list(held.values_list("seq", flat=True)),
    }


def recent_activity(
    roster: Roster, actor: Actor, name: str, *, limit: int = 100, before: int | None = None
) -> list[schemas.Call]:
    """Newest first. For humans, or the agent itself."""
    if roster.admit(actor).type is not MemberType.HUMAN and name != actor.name:
        raise Forbidden(f"{actor.name} may read only its own activity.")
    rows = Activity.objects.filter(team_id=roster.team_id, agent=name)
    if not rows.exists():
        roster.member(name)  # raises for a stranger; a deactivated agent stays readable
    return [
        {
            "id": row.number,
            "at": row.at,
            "tool": row.tool,
            "input": row.input,
            "paths": orjson.loads(row.paths),
            "decision": "deny" if row.cause else "allow",
            "cause": Cause(row.cause) if row.cause else None,
            "reason": row.reason,
        }
        for row in rows.filter(number__lt=before or 2**62).order_by("-number")[:limit]
    ]


class Presence(NamedTuple):
    state: AgentState
    seen_at: int | None
    lost: bool  # true under a pause too, which `state` would hide
    goal_seq: int | None


def team_presence(roster: Roster) -> dict[str, Presence]:
    agents = Member.objects.filter(team_id=roster.team_id, type=MemberType.AGENT, active=True)
    return {agent.name: presence_of(roster, agent) for agent in agents.order_by("pk")}


def presence_of(roster: Roster, agent: Member) -> Presence:
    now = clock.now()
    silence = now - agent.seen_at if agent.seen_at else 0
    lost = silence > roster.spec.limits.lost_after and agent.activity != AgentState.IDLE
    if agent.pause_seq:
        state = AgentState.PAUSED if agent.pause_met_at else AgentState.PAUSE_REQUESTED
    elif agent.seen_at is None:
        state = AgentState.NEW
    elif lost:
        state = AgentState.LOST
    elif silence > _IDLE_AFTER:
        state = AgentState.IDLE
    elif agent.activity == AgentState.WAITING and now - (agent.acted_at or 0) < _STILL_BUSY_FOR:
        state = AgentState.WORKING
    else:
        state = AgentState(agent.activity)
    return Presence(state, agent.seen_at, lost, agent.goal_seq)


def list_members(roster: Roster, actor: Actor) -> list[schemas.MemberState]:
    roster.admit(actor, Role.VIEWER)
    agents = team_presence(roster)
    return [
        {
            "name": name,
            "type": member.type,
            "role": member.role,
            "supervisor": member.supervisor,
            "state": agents[name].state if name in agents else None,
            "seen_at": agents[name].seen_at if name in agents else None,
        }
        for name, member in roster.spec.members.items()
    ]
