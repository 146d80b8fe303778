"""Open incidents: the banner on every page, their list, and their items under "Needs you"."""

from collections.abc import Collection
from urllib.parse import urlencode

from django.db.models import Case, F, Min, Sum, When

from alerts.models import Group, Incident
from alerts.routing.matcher import SEVERITY_RANK, load_routing
from alerts.selectors import firing_incidents
from channels_core import sql
from channels_core.vocabulary import AgentState
from control.selectors import Presence, team_presence
from web.live.regions import Context, Viewer

_SHOWN = 50
_ANNOUNCED = 5
_SETTLED_IN_HOLDINGS = ("lease.conflict", "handoff.timed_out", "agent.lost")
# An overdue correction has a banner of its own.
_WAITING = (
    "i.team_id = %s AND i.resolved_at IS NULL AND i.acknowledged_at IS NULL AND NOT EXISTS ("
    "SELECT 1 FROM alert_group g WHERE g.team_id = i.team_id AND g.incident_id = i.id "
    "AND g.type = 'correction.overdue')"
)


def banner(viewer: Viewer, _: str) -> Context:
    """Without the ORM, which would take most of the time from an alert to its banner."""
    newest = sql.run(
        "SELECT i.id, i.title, i.severity, count(*) OVER () FROM alert_incident i "
        f"WHERE {_WAITING} ORDER BY i.id DESC LIMIT 1",
        viewer.team_id,
    )
    if not newest:
        return {}
    [(incident, title, severity, count)] = newest
    told = sql.run(
        "SELECT n.id, n.title, substr(n.body, 1, 200) FROM (SELECT * FROM alert_notification "
        "WHERE team_id = %s ORDER BY seq DESC LIMIT %s) n "
        f"WHERE EXISTS (SELECT 1 FROM alert_incident i WHERE i.id = n.incident_id AND {_WAITING}) "
        "ORDER BY n.seq",
        *(viewer.team_id, _ANNOUNCED, viewer.team_id),
    )
    return {
        "incident": {"pk": incident, "title": title, "severity": severity},
        "others": count - 1,
        "notifications": told,
    }


def _described(viewer: Viewer, found: list[Incident]) -> list[Context]:
    groups = Group.objects.filter(team_id=viewer.team_id, incident_id__in=[i.pk for i in found])
    firing = dict(groups.values_list("incident_id").annotate(Sum("firing")))
    firsts = groups.values("incident_id").annotate(first=Min("pk")).values("first")
    first = {group.incident_id: group for group in Group.objects.filter(pk__in=firsts)}
    presence = team_presence(viewer.roster) if found else {}
    return [
        {
            "incident": incident,
            "group": group,
            "firing": firing[incident.pk],
            "reason": load_routing(group.verdict).reason,
            "owner": _owner(viewer, incident.owner, presence),
            "about_holdings": group.type in _SETTLED_IN_HOLDINGS,
            "alike": urlencode(
                {"type": group.type, "source": group.source, "branch": group.branch}
            ),
        }
        for incident in found
        if (group := first.get(incident.pk))
    ]


def _owner(viewer: Viewer, name: str, presence: dict[str, Presence]) -> Context | None:
    """How its owner and all below it stand. None if no agent of today's team owns it."""
    if name not in presence:
        return None
    states = [
        presence[each].state for each in viewer.roster.graph.subtree(name) if each in presence
    ]
    stopped = states.count(AgentState.PAUSED)
    return {
        "state": presence[name].state,
        "below": len(states) - 1,
        "stopped": stopped,
        "unmet": states.count(AgentState.PAUSE_REQUESTED),
        "all_asked": stopped + states.count(AgentState.PAUSE_REQUESTED) == len(states),
    }


def describe_incident(viewer: Viewer, incident_id: int) -> Context | None:
    found = Incident.objects.filter(team_id=viewer.team_id, pk=incident_id)
    return next(iter(_described(viewer, list(found))), None)


def waiting_incidents(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    found = list(firing_incidents(viewer.team_id).filter(seq__in=seqs))
    return {item["incident"].seq: item for item in _described(viewer, found)}


def open_incidents(viewer: Viewer, _: str) -> Context:
    firing = firing_incidents(viewer.team_id)
    rank = Case(*(When(severity=name, then=place) for name, place in SEVERITY_RANK.items()))
    found = firing.order_by(F("acknowledged_at").desc(nulls_first=True), rank.desc(), "-pk")
    return {"items": _described(viewer, list(found[:_SHOWN])), "count": firing.count()}
