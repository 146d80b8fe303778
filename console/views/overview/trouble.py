"""Which agents an operator should look at first: the lost, the looping, the blocked and the stuck.

These are signs, read from what each agent last did. Nothing is stored, and nobody is stopped.
"""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Count, Min
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from channels_core import clock, sql
from channels_core.needs import BLOCKER, open_needs
from channels_core.teams.roster import Roster
from channels_core.vocabulary import AgentState, Channel
from control import activity, approvals
from control.budgets import is_budget_pause
from control.gate.tool_calls import Cause
from control.lease_index import live_leases
from control.models import Activity, Loop
from control.presence import Presence

SAME_CALLS = 8
SILENT_SPELLS = 3  # times the team's `lost_after`
_NEWEST_NEEDS = 1000


class Sign(NamedTuple):
    name: str
    word: object
    icon: str
    tone: str


LOST = Sign("lost", gettext_lazy("Lost"), "lost", "danger")
LOOPING = Sign("looping", gettext_lazy("Looping"), "retry", "warn")
BLOCKED = Sign("blocked", gettext_lazy("Blocked"), "refused", "warn")
STUCK = Sign("stuck", gettext_lazy("Stuck"), "clock", "warn")
_WORST_FIRST = [LOST, LOOPING, STUCK, BLOCKED]


class Trouble(NamedTuple):
    agent: str
    sign: Sign
    why: str


class _Call(NamedTuple):
    tool: str
    input: str
    paths: str
    cause: str


def troubles(roster: Roster, presence: dict[str, Presence]) -> dict[str, Trouble]:
    """One for each agent that has any, worst first."""
    if roster.imported:
        return {}
    working = {name for name, now in presence.items() if now.state is AgentState.WORKING}
    found: dict[str, Trouble] = {}
    for trouble in (
        *(Trouble(n, LOST, _("Fell silent mid-task")) for n, now in presence.items() if now.lost),
        *_looping(roster, working),
        *_blocked(roster),
        *_stuck(roster, working),
    ):
        if trouble.agent in presence:
            found.setdefault(trouble.agent, trouble)
    return dict(sorted(found.items(), key=lambda item: (_WORST_FIRST.index(item[1].sign), item[0])))


def _looping(roster: Roster, working: set[str]) -> Iterator[Trouble]:
    for loop in Loop.objects.filter(team_id=roster.team_id):
        for name in loop.agents:
            yield Trouble(name, LOOPING, _("Its messages go round, and are held"))
    for name in working:
        last = _last_calls(roster.team_id, name)
        # With no input, two calls of one tool may be quite different.
        if len(last) == SAME_CALLS and len(set(last)) == 1 and last[0].input and not last[0].cause:
            why = _("Keeps making the same %(tool)s call") % {"tool": last[0].tool}
            yield Trouble(name, LOOPING, why)


def _blocked(roster: Roster) -> Iterator[Trouble]:
    reasons = {BLOCKER: _("Its blocker waits on a human"), approvals.NEED: _("Waits for approval")}
    waiting = open_needs(roster.team_id).filter(reason__in=reasons).order_by("-seq")
    for name, reason in waiting.values_list("member", "reason")[:_NEWEST_NEEDS]:
        yield Trouble(name, BLOCKED, reasons[reason])
    for name, pause in roster.pauses.items():
        if is_budget_pause(pause):
            yield Trouble(name, BLOCKED, _("The budget is spent"))
    for name, supervisor in _unanswered_blockers(roster.team_id):
        if supervisor in roster.graph.agents:
            yield Trouble(name, BLOCKED, _("Its blocker waits on %(name)s") % {"name": supervisor})
    for lease in live_leases(roster.team_id, clock.now()):
        for name in lease.challengers.split():
            if any(call.cause == Cause.LEASE for call in _last_calls(roster.team_id, name)[:1]):
                why = _("%(name)s holds %(target)s")
                yield Trouble(name, BLOCKED, why % {"name": lease.holder, "target": lease.target})


def _stuck(roster: Roster, working: set[str]) -> Iterator[Trouble]:
    """Busy at the gate for a long time, with nothing to tell anyone."""
    spell = roster.spec.limits.lost_after
    since = clock.now() - SILENT_SPELLS * spell
    silent = working - _heard_since(roster.team_id, since) if working else working
    calls = Activity.objects.filter(team_id=roster.team_id, agent__in=silent, at__gt=since - spell)
    minutes = max(SILENT_SPELLS * spell // clock.MINUTE, 1)
    for name, first_at, count in calls.values_list("agent").annotate(Min("at"), Count("at")):
        if first_at <= since or count >= activity.KEPT:
            why = _("Busy, but no message for %(minutes)d min") % {"minutes": minutes}
            yield Trouble(name, STUCK, why)


# Each of these is one statement, which takes a few steps down an index for each member.
_MEMBERS = "FROM channels_core_member m"
_ACTIVE = "m.team_id = %s AND m.active"


def _newest(column: str, end: str, channel: Channel) -> str:
    return (
        f"(SELECT {column} FROM log WHERE team_id = m.team_id AND {end} = m.name "
        f"AND {end}_channel = '{channel}' ORDER BY seq DESC LIMIT 1)"
    )


def _unanswered_blockers(team_id: int) -> list[tuple[str, str]]:
    """Those whose last word to their supervisor, and the last between the two, was a blocker."""
    query = (
        f"SELECT m.name, said.recipient {_MEMBERS} JOIN log said ON said.team_id = m.team_id "
        f"AND said.seq = {_newest('seq', 'sender', Channel.UPSTREAM)} "
        f"WHERE {_ACTIVE} AND said.kind = 'blocker' AND said.status = 'accepted' "
        f"AND said.seq > COALESCE({_newest('seq', 'recipient', Channel.UPSTREAM)}, 0)"
    )
    return sql.run(query, team_id)


def _heard_since(team_id: int, since: int) -> set[str]:
    latest = [_newest("at", "sender", channel) for channel in Channel if channel != Channel.ALERT]
    rows = sql.run(f"SELECT m.name, {', '.join(latest)} {_MEMBERS} WHERE {_ACTIVE}", team_id)
    return {name for name, *times in rows if any(at and at > since for at in times)}


def _last_calls(team_id: int, agent: str) -> list[_Call]:
    """Newest first."""
    query = (
        f"SELECT {', '.join(_Call._fields)} FROM activity WHERE team_id = %s AND agent = %s "
        f"ORDER BY number DESC LIMIT {SAME_CALLS}"
    )
    return list(map(_Call._make, sql.run(query, team_id, agent)))
