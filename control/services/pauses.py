"""Pausing agents.

A pause binds from its commit: the gate denies and sends are refused. But the harness cannot see an
agent stop, so it calls the agent paused only once the gate has denied it a tool.
"""

from django.db.models import Q, QuerySet

from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.transaction import Log
from channels_core.models import LogRow, Member, Team
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor
from channels_core.text import clean
from channels_core.vocabulary import HARNESS, MemberType, Role, Status
from control import selectors
from control.services import budgets


def pause(
    log: Log, actor: Actor, name: str | None, *, subtree: bool = False, reason: str = ""
) -> list[str]:
    """Pause one agent, it and all below it, or with no name the team. Returns those covered."""
    covered = _covered(log, actor, name, subtree)
    if len(reason) > 500:
        raise Invalid(Sentence("reason: it may be 500 characters at most."))
    record = log.record(
        "pause.requested", actor.name, name or "", body=clean(reason), data={"agents": covered}
    )
    _open_to_pause(log).filter(name__in=covered).update(pause_seq=record.seq)
    if name is None:
        Team.objects.filter(pk=log.team_id).update(paused=True)
    elif subtree:
        _members(log).filter(name__in=covered).update(pause_covers_subtree=True)
    log.roster_changed()
    return covered


def resume(log: Log, actor: Actor, name: str | None, *, subtree: bool = False) -> list[str]:
    """Lift every pause on the agents covered, whoever set it. A spent budget pauses again."""
    covered = _covered(log, actor, name, subtree)
    log.record("pause.lifted", actor.name, name or "", data={"agents": covered})
    _members(log).filter(name__in=covered).update(
        pause_seq=None, pause_met_at=None, pause_covers_subtree=False
    )
    if name is None or not _members(log).filter(active=True, pause_seq__isnull=False).exists():
        Team.objects.filter(pk=log.team_id).update(paused=False)
    log.roster_changed()
    budgets.enforce_budgets(log)
    return covered


def confirm_pause(log: Log, agent: str) -> None:
    if _members(log).filter(name=agent, pause_met_at=None).update(pause_met_at=log.now):
        log.record("pause.met", HARNESS, agent)


def extend_pauses(log: Log, before: Graph) -> None:
    """After an edit, pause the agents who have joined a paused team or a paused subtree."""
    _pause_joiners(log, before)
    budgets.enforce_budgets(log)


def _pause_joiners(log: Log, before: Graph) -> None:
    graph = log.roster.graph
    roots = _members(log).filter(pause_covers_subtree=True)
    subtree_pauses = dict(roots.values_list("name", "pause_seq"))
    team_pause = _team_pause(log)
    if not subtree_pauses and not team_pause:
        return
    for agent in graph.agents:
        is_new = agent not in before.members
        was_under = set() if is_new else set(before.ancestors(agent))
        joined = [up for up in graph.ancestors(agent) if up in subtree_pauses.keys() - was_under]
        if joined or (is_new and team_pause):
            _open_to_pause(log).filter(name=agent).update(
                pause_seq=subtree_pauses[joined[0]] if joined else team_pause,
                pause_covers_subtree=bool(joined),
            )
    log.roster_changed()


def _team_pause(log: Log) -> int | None:
    if not Team.objects.filter(pk=log.team_id, paused=True).exists():
        return None
    records = LogRow.objects.filter(
        team_id=log.team_id, status=Status.RECORD, kind="pause.requested", recipient=""
    )
    return records.order_by("-seq").values_list("seq", flat=True).first()


def _covered(log: Log, actor: Actor, name: str | None, subtree: bool) -> list[str]:
    log.roster.admit(actor, Role.OPERATOR)
    if name is None:
        return log.roster.graph.agents
    member = log.roster.member(name)
    if member.type is not MemberType.AGENT:
        raise Invalid(
            Sentence(
                "Only agents can be paused, and %(name)s is a %(type)s.",
                name=name,
                type=member.type,
            )
        )
    return log.roster.graph.subtree(name) if subtree else [name]


def _open_to_pause(log: Log) -> QuerySet[Member]:
    """A human's pause replaces a budget's, or raising the budget would lift it."""
    by_budget = [e.seq for e in log.roster.pauses.values() if selectors.is_budget_pause(e)]
    return _members(log).filter(Q(pause_seq=None) | Q(pause_seq__in=by_budget))


def _members(log: Log) -> QuerySet[Member]:
    return Member.objects.filter(team_id=log.team_id)
