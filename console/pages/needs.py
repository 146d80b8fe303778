"""What waits on a human. Each reason is shown by templates/needs/REASON.html."""

from collections.abc import Callable, Collection

from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_safe

from channels_core.log.sql import fetch_entries
from channels_core.needs import BLOCKER, open_needs
from channels_core.vocabulary import MemberType
from console.accounts.access import TeamRequest, team_view
from console.live.regions import Context, Viewer, region
from console.pages.messages.rows import rows_of

SHOWN = 50
_NAMES = {
    "alert": gettext_lazy("Alert"),
    "approval": gettext_lazy("Approval"),
    "blocker": gettext_lazy("Blocker"),
    "credential": gettext_lazy("Credential"),
    "dead": gettext_lazy("Dead delivery"),
    "loop": gettext_lazy("Loop"),
    "overdue": gettext_lazy("Overdue"),
    "pilot": gettext_lazy("Pilot"),
    "question": gettext_lazy("Question"),
}

Details = Callable[[Viewer, Collection[int]], dict[int, Context]]
_details: dict[str, Details] = {}
_blocking = {BLOCKER}


def need_details(reason: str, *, blocks: bool = False) -> Callable[[Details], Details]:
    """Register what gives a reason's template its `detail`, by the need's seq."""

    def register(find: Details) -> Details:
        _details[reason] = find
        _blocking.update([reason] if blocks else [])
        return find

    return register


def reason_name(reason: str) -> str:
    return str(_NAMES.get(reason, reason.capitalize()))


def is_blocking(reason: str) -> bool:
    return reason in _blocking


@team_view()
@require_safe
def needs_page(request: TeamRequest) -> HttpResponse:
    return render(request, "needs/page.html")


@region("needs", "needs/list.html")
def waiting(viewer: Viewer, _: str) -> Context:
    blockers_first = Case(When(reason__in=_blocking, then=0), default=1)
    found = list(open_needs(viewer.team_id).order_by(blockers_first, "seq")[: SHOWN + 1])
    about = fetch_entries(viewer.team_id, {need.seq for need in found[:SHOWN]})
    rows = {row.entry.seq: row for row in rows_of(viewer, list(about.values()))}
    details = {
        reason: find(viewer, seqs)
        for reason, find in _details.items()
        if (seqs := {need.seq for need in found[:SHOWN] if need.reason == reason})
    }
    return {
        "items": [
            {
                "need": need,
                "name": reason_name(need.reason),
                "row": rows.get(need.seq),
                "detail": details.get(need.reason, {}).get(need.seq),
                "is_agent": viewer.roster.graph.types.get(need.member) is MemberType.AGENT,
                "templates": [f"needs/{need.reason}.html", "needs/item.html"],
            }
            for need in found[:SHOWN]
        ],
        "more": len(found) > SHOWN,
    }
