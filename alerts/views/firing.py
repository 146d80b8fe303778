"""The Alerts page, and what it shows beside the incidents: digests, silences and the rest."""

from collections import Counter

from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_safe

from alerts import selectors, waits
from alerts.models import Alert, Group, Notification
from alerts.views.wording import digest_terms, held_back
from web.auth import TeamRequest, team_view
from web.live.regions import Context, Viewer

_SHOWN = 50
_TALLIED = 2000  # the newest rows that a summary is counted from
_TOP = 6


@team_view()
@require_safe
def alerts_page(request: TeamRequest) -> HttpResponse:
    return render(request, "alerts/page.html")


def pending(viewer: Viewer, argument: str) -> Context:
    digests = [d for d in selectors.pending_digests(viewer.roster, viewer.actor) if d["count"]]
    for digest in digests:
        wait = f"{waits.DIGEST}{digest['every']} {digest['or_count'] or 0}"
        groups = Group.objects.filter(team_id=viewer.team_id, operator_wait=wait)
        digest |= _contents(groups) | {"terms": digest_terms(digest["every"], digest["or_count"])}
    return {"digests": digests, "tallied": _TALLIED, "latest": _latest_digest(viewer.team_id)}


def _latest_digest(team_id: int) -> Notification | None:
    told = Notification.objects.filter(team_id=team_id).order_by("-seq")
    return told.filter(pk__in=told.values("pk")[:_TALLIED], delivery=Notification.DIGEST).first()


def _contents(groups: QuerySet[Group]) -> Context:
    alerts = Alert.objects.filter(group__in=groups, resolved_at=None)
    rows = list(alerts.values_list("group__type", "code", "path")[:_TALLIED])
    types, rules, files = (Counter(row[n] for row in rows if row[n]) for n in range(3))
    return {
        "types": types.most_common(_TOP),
        "rankings": [
            (heading, counts.most_common(_TOP), max(len(counts) - _TOP, 0))
            for heading, counts in ((_("By rule"), rules), (_("By file"), files))
            if counts
        ],
    }


def without_incident(viewer: Viewer, argument: str) -> Context:
    """Still firing, and told in an earlier digest, hidden, or routed past the operator."""
    groups = Group.objects.filter(team_id=viewer.team_id, firing__gt=0, incident_id=None)
    groups = groups.exclude(operator_wait__startswith=waits.DIGEST).order_by("-pk")
    columns = ("type", "source", "owner", "operator_wait", "notification_id", "firing")
    rows = list(groups.values_list(*columns)[:_TALLIED])
    counts: Counter[tuple[str, ...]] = Counter()
    for type, source, owner, wait, notification, firing in rows:
        told = _("Told in a digest") if notification else _("Not for the operator")
        counts[type, source, owner, held_back(wait) or told] += firing
    return {"kinds": counts.most_common(_SHOWN), "partial": len(rows) == _TALLIED}


def silences(viewer: Viewer, argument: str) -> Context:
    found = selectors.list_silences(viewer.roster, viewer.actor)
    for silence in found:
        match = dict(silence["match"])
        terms = [*match.pop("labels", {}).items(), *match.items()]
        silence["terms"] = [(k, v if isinstance(v, str) else ", ".join(v)) for k, v in terms]
    return {"silences": found}
