"""Approvals and held loops, under "Needs you"."""

from collections.abc import Collection

from channels_core.log.history import entries_by_seq
from channels_core.validation import parse
from control import selectors
from control.schemas import WithReason
from control.services import approvals, loops
from control.views.invisible_characters import mark_invisible
from web.actions import action, commit, service_action
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows
from web.pages import page

_INLINE = 4000  # a longer action is fetched once, and not rendered with every update
_HELD_SHOWN = 10


def approval_details(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    return {
        row.seq: row._asdict() | {"action": row.action and mark_invisible(row.action)}
        for row in selectors.approval_summaries(viewer.team_id, seqs, _INLINE)
    }


@page("control/action.html")
def long_action(request: TeamRequest, seq: int) -> Context:
    approval = selectors.get_approval(request.roster, request.actor, seq)
    return {"detail": {"seq": seq, "action": mark_invisible(approval["action"])}}


def loop_details(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    found = {}
    for loop in selectors.held_loops(viewer.roster, viewer.actor):
        if loop["id"] in seqs:
            shown = sorted(entries_by_seq(viewer.team_id, loop["seqs"][:_HELD_SHOWN]).values())
            unshown = len(loop["seqs"][_HELD_SHOWN:])
            found[loop["id"]] = {**loop, "rows": message_rows(viewer, shown), "unshown": unshown}
    return found


def posted_reason(request: TeamRequest) -> str:
    return parse(WithReason, {"reason": request.POST.get("reason", "").strip()}).reason


@action
async def decide(request: TeamRequest, seq: int, approve: bool) -> None:
    await commit(
        request, approvals.decide_approval, seq, approve=approve, reason=posted_reason(request)
    )


resolve_loop = service_action(loops.resolve_loop)
