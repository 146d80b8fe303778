"""What waits on a human. Each reason is shown by templates/needs/REASON.html."""

from django.db.models import Case, When
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from channels_core.needs import open_needs
from channels_core.sql import fetch_entries
from channels_core.vocabulary import MemberType
from web.auth import TeamRequest, team_view
from web.live.regions import Context, Viewer
from web.messages.rows import rows_of
from web.registry import pages

SHOWN = 50


def reason_name(reason: str) -> str:
    kind = pages().need_kinds.get(reason)
    return str(kind.name) if kind else reason.capitalize()


def is_blocking(reason: str) -> bool:
    kind = pages().need_kinds.get(reason)
    return bool(kind and kind.blocks)


@team_view()
@require_safe
def needs_page(request: TeamRequest) -> HttpResponse:
    return render(request, "needs/page.html")


def waiting(viewer: Viewer, _: str) -> Context:
    kinds = pages().need_kinds
    blockers_first = Case(When(reason__in=list(filter(is_blocking, kinds)), then=0), default=1)
    found = list(open_needs(viewer.team_id).order_by(blockers_first, "seq")[: SHOWN + 1])
    about = fetch_entries(viewer.team_id, {need.seq for need in found[:SHOWN]})
    rows = {row.entry.seq: row for row in rows_of(viewer, list(about.values()))}
    details = {
        reason: kind.details(viewer, seqs)
        for reason, kind in kinds.items()
        if kind.details and (seqs := {need.seq for need in found[:SHOWN] if need.reason == reason})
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
