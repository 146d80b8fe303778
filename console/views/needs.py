"""What waits on a human. Each reason is shown by templates/needs/REASON.html."""

from channels_core.log.history import entries_by_seq
from channels_core.vocabulary import MemberType
from console.selectors.needs import list_needs
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows
from web.pages import page
from web.registry import pages, reason_name

SHOWN = 50


@page("needs/page.html")
def needs_page(request: TeamRequest) -> Context:
    return {}


def needs_list(viewer: Viewer, _: str) -> Context:
    found = list_needs(viewer.team_id, SHOWN + 1)
    about = entries_by_seq(viewer.team_id, {need.seq for need in found[:SHOWN]})
    rows = {row.entry.seq: row for row in message_rows(viewer, list(about.values()))}
    details = {
        reason: kind.details(viewer, seqs)
        for reason, kind in pages().need_kinds.items()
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
