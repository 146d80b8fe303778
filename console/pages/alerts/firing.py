"""What fires now: the banner on every page, incidents, pending digests and silences."""

from collections import Counter
from collections.abc import Collection
from urllib.parse import urlencode

from django.db.models import Case, F, Min, QuerySet, Sum, When
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from alerts import reading, waits
from alerts.models import Alert, Group, Incident
from alerts.notifying import incidents
from alerts.routing.matcher import describe_digest, load_verdict
from channels_core.log import sql
from channels_core.wake import ALERTING
from console.accounts.access import TeamRequest, team_view
from console.live.regions import Context, Viewer, region
from console.pages.needs import need_details
from console.pages.shell import firing_incidents

SHOWN = 50
_TALLIED = 2000  # the newest rows that a summary is counted from
_TOP = 6
_ANNOUNCED = 5
# An overdue correction has a banner of its own.
_WAITING = (
    "i.team_id = %s AND i.resolved_at IS NULL AND i.acknowledged_at IS NULL AND NOT EXISTS ("
    "SELECT 1 FROM alert_group g WHERE g.team_id = i.team_id AND g.incident_id = i.id "
    "AND g.type = 'correction.overdue')"
)


@team_view()
@require_safe
def alerts_page(request: TeamRequest) -> HttpResponse:
    return render(request, "alerts/page.html")


@region("alert-banner", "alerts/banner.html", page_wide=True, alike=True, topic=ALERTING)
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
    return [
        {
            "incident": incident,
            "group": group,
            "firing": firing[incident.pk],
            "reason": load_verdict(group.verdict).reason,
            "alike": urlencode(
                {"type": group.type, "source": group.source, "branch": group.branch}
            ),
        }
        for incident in found
        if (group := first.get(incident.pk))
    ]


def describe_incident(viewer: Viewer, incident_id: int) -> Context | None:
    found = Incident.objects.filter(team_id=viewer.team_id, pk=incident_id)
    return next(iter(_described(viewer, list(found))), None)


@need_details(incidents.NEED)
def waiting_incidents(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    found = list(firing_incidents(viewer.team_id).filter(seq__in=seqs))
    return {item["incident"].seq: item for item in _described(viewer, found)}


@region("incidents", "alerts/incidents.html")
def open_incidents(viewer: Viewer, _: str) -> Context:
    firing = firing_incidents(viewer.team_id)
    critical_first = Case(When(severity="critical", then=0), default=1)
    found = firing.order_by(F("acknowledged_at").desc(nulls_first=True), critical_first, "-pk")[
        :SHOWN
    ]
    return {"items": _described(viewer, list(found)), "count": firing.count()}


@region("digests", "alerts/digests.html")
def pending(viewer: Viewer, _: str) -> Context:
    digests = [d for d in reading.pending_digests(viewer.roster, viewer.actor) if d["count"]]
    for digest in digests:
        wait = f"{waits.DIGEST}{digest['every']} {digest['or_count'] or 0}"
        groups = Group.objects.filter(team_id=viewer.team_id, operator_wait=wait)
        digest |= _contents(groups) | {
            "terms": describe_digest(digest["every"], digest["or_count"])
        }
    return {"digests": digests, "tallied": _TALLIED}


def _contents(groups: QuerySet[Group]) -> Context:
    alerts = Alert.objects.filter(group__in=groups, resolved_at=None)
    rows = list(alerts.values_list("group__type", "code", "path")[:_TALLIED])
    types, rules, files = (Counter(row[n] for row in rows if row[n]) for n in range(3))
    return {
        "types": types.most_common(_TOP),
        "rankings": [
            (heading, counts.most_common(_TOP), max(len(counts) - _TOP, 0))
            for heading, counts in (("By rule", rules), ("By file", files))
            if counts
        ],
    }


@region("quiet-alerts", "alerts/quiet.html")
def without_incident(viewer: Viewer, _: str) -> Context:
    """Still firing, and told in an earlier digest, hidden, or routed past the operator."""
    groups = Group.objects.filter(team_id=viewer.team_id, firing__gt=0, incident_id=None)
    groups = groups.exclude(operator_wait__startswith=waits.DIGEST).order_by("-pk")
    columns = ("type", "source", "owner", "operator_wait", "notification_id", "firing")
    rows = list(groups.values_list(*columns)[:_TALLIED])
    counts: Counter[tuple[str, ...]] = Counter()
    for type, source, owner, wait, notification, firing in rows:
        told = "Told in a digest" if notification else "Not for the operator"
        counts[type, source, owner, f"Held back: {wait}" if wait else told] += firing
    return {"kinds": counts.most_common(SHOWN), "partial": len(rows) == _TALLIED}


@region("silences", "alerts/silences.html")
def silences(viewer: Viewer, _: str) -> Context:
    found = reading.list_silences(viewer.roster, viewer.actor)
    for silence in found:
        match = dict(silence["match"])
        terms = [*match.pop("labels", {}).items(), *match.items()]
        silence["terms"] = [(k, v if isinstance(v, str) else ", ".join(v)) for k, v in terms]
    return {"silences": found}
