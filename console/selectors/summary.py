"""What waits on you, and what failed, finished and was spent in the last hours.

Each query looks at a bounded number of the newest rows, and says so if the span holds more.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import urlencode

from django.db.models.functions import Left
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from agents.models import Run
from alerts.selectors import list_severe_alerts
from channels_core import clock
from channels_core.errors import Invalid
from channels_core.log.history import head_seq, seq_at
from channels_core.models import LogRow
from channels_core.needs import open_needs
from channels_core.teams.safeguards import format_decimal
from channels_core.text import join_names
from channels_core.vocabulary import Channel, Kind, Status
from control.models import Work
from control.selectors import spent_since
from control.spend import TEAM, Used
from trials.models import Study
from web.live.regions import Context, Viewer
from web.navigation import MAX_COUNTED
from web.registry import is_blocking, reason_name

SPANS = {
    "1h": (1, gettext_lazy("1 hour")),
    "12h": (12, gettext_lazy("12 hours")),
    "24h": (24, gettext_lazy("24 hours")),
    "7d": (7 * 24, gettext_lazy("7 days")),
}
DEFAULT_SPAN = "24h"
ENTRIES = 20_000  # of the log, and groups of alerts
_ROWS = 1000  # of work, runs, studies and each person's messages
_LISTED = 50


class Event(NamedTuple):
    at: int
    who: str
    what: str
    url: str
    over: bool = False  # a failure that has been resolved


class EventList(NamedTuple):
    events: list[Event]  # the first few
    total: int
    partial: bool


def summary(viewer: Viewer, span: str) -> Context:
    if span not in SPANS:
        raise Invalid(
            _("Choose one of these time ranges: %(spans)s.") % {"spans": join_names(SPANS)}
        )
    now = clock.now()
    since = (now // clock.HOUR - SPANS[span][0]) * clock.HOUR  # spend is kept by the hour
    runs = Run.objects.filter(team_id=viewer.team_id, series="", finished_at__gte=since)
    over = list(runs.only("finished_at", "status", "label").order_by("-pk")[:_ROWS])
    return {
        "spans": [(key, name, key == span) for key, (_hours, name) in SPANS.items()],
        "since": since,
        "waiting": _waiting(viewer),
        "failed": _failed(viewer, since, over),
        "finished": _finished(viewer, since, over),
        "spent": _spent(viewer, since, now),
    }


def _waiting(viewer: Viewer) -> Context:
    oldest = list(open_needs(viewer.team_id).values_list("reason", "pk")[: MAX_COUNTED + 1])
    ids = defaultdict(list)
    for reason, pk in oldest:
        ids[reason].append(pk)
    return {
        "total": len(oldest),
        "kinds": [
            {"reason": reason, "name": reason_name(reason), "ids": ids[reason]}
            for reason in sorted(ids, key=is_blocking, reverse=True)
        ],
    }


def _failed(viewer: Viewer, since: int, runs: list[Run]) -> EventList:
    """Alerts of error or worse, also those that quiet hours or a silence kept from you."""
    causes, has_older = list_severe_alerts(viewer.team_id, since, scan=ENTRIES, limit=_ROWS + 1)
    history = reverse("alert_history", args=[viewer.team])
    events = [
        Event(at, "", title, f"{history}?{urlencode({'type': type})}", over=not firing)
        for type, title, at, firing in causes
    ]
    events += [_run_event(viewer, run) for run in runs if run.status == Run.TURN_LIMIT]
    return _event_list(events, partial=len(events) > _ROWS or has_older)


def _finished(viewer: Viewer, since: int, runs: list[Run]) -> EventList:
    first, head = seq_at(viewer.team_id, since - 1), head_seq(viewer.team_id)
    reports = list(_done_reports(viewer, first, head))
    newest = Work.objects.filter(team_id=viewer.team_id).order_by("-seq")[:_ROWS]
    work = [
        Event(at, holder, title, reverse("agent", args=[viewer.team, holder]))
        for at, holder, title in newest.values_list("finished_at", "holder", "title")
        if at and at >= since
    ]
    studies = Study.objects.filter(team_id=viewer.team_id, status=Run.ENDED, finished_at__gte=since)
    trials = [_run_event(viewer, run) for run in runs if run.status == Run.ENDED] + [
        Event(at or 0, _("Study"), name, reverse("study", args=[viewer.team, seq]))
        for at, name, seq in studies.values_list("finished_at", "name", "seq")[:_ROWS]
    ]
    partial = head - first > ENTRIES or max(len(reports), len(work)) >= _ROWS
    return _event_list([*reports, *work, *trials], partial=partial)


def _done_reports(viewer: Viewer, first: int, head: int) -> Iterator[Event]:
    """Those in the log's newest entries, and further back those made to a person."""
    log = LogRow.objects.filter(team_id=viewer.team_id).order_by("-seq")
    start = max(first, head - ENTRIES)
    ranges = [log.filter(seq__gt=start, seq__lte=head)]
    for human in viewer.roster.graph.humans if start > first else ():
        to_them = log.filter(recipient=human, recipient_channel=Channel.DOWNSTREAM)
        seqs = to_them.filter(seq__gt=first, seq__lte=start).values_list("seq", flat=True)
        ranges.append(log.filter(seq__in=list(seqs[:_ROWS])))
    messages = reverse("permalink", args=[viewer.team, 0]).removesuffix("0/")
    for rows in ranges:
        done = rows.filter(kind=Kind.DONE, status=Status.ACCEPTED)[:_ROWS]
        for seq, at, sender, body in done.values_list("seq", "at", "sender", Left("body", 201)):
            yield Event(at, sender, body, f"{messages}{seq}/")


def _run_event(viewer: Viewer, run: Run) -> Event:
    what = run.label or _("Ended by its agents")
    if run.status == Run.TURN_LIMIT:
        what = _("Reached its turn limit")
    url = reverse("run", args=[viewer.team, run.pk])
    return Event(run.finished_at or 0, _("Run %(id)d") % {"id": run.pk}, what, url)


def _event_list(events: list[Event], *, partial: bool) -> EventList:
    events.sort(key=lambda event: (event.over, -event.at))
    return EventList(events[:_LISTED], len(events), partial)


def _spent(viewer: Viewer, since: int, now: int) -> Context:
    spent = spent_since(viewer.team_id, since, now)
    team = spent.pop(TEAM, Used())
    figure = "tokens" if team.money is None else "money"
    known = {name: getattr(used, figure) for name, used in spent.items()}
    known = {name: amount for name, amount in known.items() if amount is not None}
    most = max(known, key=known.__getitem__, default=None)
    return {
        "tokens": team.tokens,
        "money": None if team.money is None else format_decimal(team.money),
        "currency": viewer.roster.spec.budgets.currency,
        "most": most,
        "share": most and known[most] and round(100 * known[most] / getattr(team, figure)),
        "unreported": len({*viewer.roster.graph.agents, *spent} - known.keys()),
        "deactivated": len(spent.keys() - known.keys() - set(viewer.roster.graph.agents)),
    }
