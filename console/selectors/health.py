"""Which agents an operator should look at first: the lost, the looping, the blocked and the stuck.

These are symptoms, read from what each agent last did. Nothing is stored, and nobody is stopped.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count, Min, OuterRef, Subquery
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from channels_core import clock
from channels_core.models import LogRow, Member
from channels_core.needs import BLOCKER, open_needs
from channels_core.teams.roster import Roster
from channels_core.vocabulary import AgentState, Channel, Kind, Status
from control.models import Activity, Loop
from control.selectors import Presence, is_budget_pause
from control.services import activity, approvals
from control.sql import active_leases, last_calls
from control.tool_calls import Cause

SAME_CALLS = 8
SILENT_PERIODS = 3  # times the team's `lost_after`
_NEWEST_NEEDS = 1000


class Symptom(NamedTuple):
    name: str
    word: object
    icon: str
    tone: str


LOST = Symptom("lost", gettext_lazy("Lost"), "lost", "danger")
LOOPING = Symptom("looping", gettext_lazy("Looping"), "retry", "warn")
BLOCKED = Symptom("blocked", gettext_lazy("Blocked"), "refused", "warn")
STUCK = Symptom("stuck", gettext_lazy("Stuck"), "clock", "warn")
_WORST_FIRST = [LOST, LOOPING, STUCK, BLOCKED]


class Problem(NamedTuple):
    agent: str
    symptom: Symptom
    why: str


def agent_problems(roster: Roster, presence: dict[str, Presence]) -> dict[str, Problem]:
    """One for each agent that has any, worst first."""
    if roster.imported:
        return {}
    working = {name for name, now in presence.items() if now.state is AgentState.WORKING}
    found: dict[str, Problem] = {}
    for problem in (
        *(
            Problem(n, LOST, _("Stopped responding mid-task"))
            for n, now in presence.items()
            if now.lost
        ),
        *_looping(roster, working),
        *_blocked(roster),
        *_stuck(roster, working),
    ):
        if problem.agent in presence:
            found.setdefault(problem.agent, problem)
    order = sorted(found, key=lambda name: (_WORST_FIRST.index(found[name].symptom), name))
    return {name: found[name] for name in order}


def _looping(roster: Roster, working: set[str]) -> Iterator[Problem]:
    for loop in Loop.objects.filter(team_id=roster.team_id):
        for name in loop.agents:
            yield Problem(name, LOOPING, _("Its messages are looping and are held"))
    for name in working:
        last = last_calls(roster.team_id, name, SAME_CALLS)
        # With no input, two calls of one tool may be quite different.
        if len(last) == SAME_CALLS and len(set(last)) == 1 and last[0].input and not last[0].cause:
            why = _("Keeps making the same %(tool)s call") % {"tool": last[0].tool}
            yield Problem(name, LOOPING, why)


def _blocked(roster: Roster) -> Iterator[Problem]:
    reasons = {
        BLOCKER: _("Blocked, waiting for a human"),
        approvals.NEED: _("Waiting for approval"),
    }
    waiting = open_needs(roster.team_id).filter(reason__in=reasons).order_by("-seq")
    for name, reason in waiting.values_list("member", "reason")[:_NEWEST_NEEDS]:
        yield Problem(name, BLOCKED, reasons[reason])
    for name, pause in roster.pauses.items():
        if is_budget_pause(pause):
            yield Problem(name, BLOCKED, _("Budget exhausted"))
    for name, supervisor in _unanswered_blockers(roster.team_id):
        if supervisor in roster.graph.agents:
            yield Problem(name, BLOCKED, _("Blocked, waiting for %(name)s") % {"name": supervisor})
    for lease in active_leases(roster.team_id, clock.now()):
        for name in lease.challengers.split():
            if any(call.cause == Cause.LEASE for call in last_calls(roster.team_id, name, 1)):
                why = _("%(name)s holds %(target)s")
                yield Problem(name, BLOCKED, why % {"name": lease.holder, "target": lease.target})


def _stuck(roster: Roster, working: set[str]) -> Iterator[Problem]:
    """Busy at the gate for a long time, without sending a message."""
    period = roster.spec.limits.lost_after
    since = clock.now() - SILENT_PERIODS * period
    silent = working - _heard_since(roster.team_id, since) if working else working
    calls = Activity.objects.filter(team_id=roster.team_id, agent__in=silent, at__gt=since - period)
    minutes = max(SILENT_PERIODS * period // clock.MINUTE, 1)
    for name, first_at, count in calls.values_list("agent").annotate(Min("at"), Count("at")):
        if first_at <= since or count >= activity.KEPT:
            why = _("Busy, but no message for %(minutes)d min") % {"minutes": minutes}
            yield Problem(name, STUCK, why)


def _newest(column: str, end: str, channel: Channel) -> Subquery:
    """For each member, by a few steps down an index."""
    rows = LogRow.objects.filter(
        team_id=OuterRef("team_id"), **{end: OuterRef("name"), f"{end}_channel": channel}
    )
    return Subquery(rows.order_by("-seq").values(column)[:1])


def _unanswered_blockers(team_id: int) -> list[tuple[str, str]]:
    """Those whose last word to their supervisor, and the last between the two, was a blocker."""
    newest = Member.objects.filter(team_id=team_id, active=True).values_list(
        _newest("seq", "sender", Channel.UPSTREAM), _newest("seq", "recipient", Channel.UPSTREAM)
    )
    unanswered = [sent for sent, received in newest if sent and sent > (received or 0)]
    blockers = LogRow.objects.filter(
        team_id=team_id, seq__in=unanswered, kind=Kind.BLOCKER, status=Status.ACCEPTED
    )
    return list(blockers.values_list("sender", "recipient"))


def _heard_since(team_id: int, since: int) -> set[str]:
    latest = [_newest("at", "sender", channel) for channel in Channel if channel != Channel.ALERT]
    rows = Member.objects.filter(team_id=team_id, active=True).values_list("name", *latest)
    return {name for name, *times in rows if any(at and at > since for at in times)}
