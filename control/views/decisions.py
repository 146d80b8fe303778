"""Approvals and held loops, under "Needs you"."""

from collections.abc import Collection

from django.db.models.functions import Length
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from pydantic import Field

from channels_core.errors import NotFound
from channels_core.sql import fetch_entries
from channels_core.validation import Strict, Text, parse
from control import approvals, loops
from control.models import Approval
from control.views.legible import marked
from web.actions import action, commit
from web.auth import TeamRequest, team_view
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

_INLINE = 4000  # a longer action is fetched once, and not rendered with every update
_HELD_SHOWN = 10


def requests(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    rows = Approval.objects.filter(team_id=viewer.team_id, seq__in=seqs)
    short = rows.alias(size=Length("action")).filter(size__lte=_INLINE)
    actions = {seq: marked(text) for seq, text in short.values_list("seq", "action")}
    return {
        row["seq"]: {**row, "action": actions.get(row["seq"])}
        for row in rows.values("seq", "tool", "why", "expires_at")
    }


@team_view()
@require_safe
def long_action(request: TeamRequest, seq: int) -> HttpResponse:
    try:
        approval = approvals.get_approval(request.roster, request.actor, seq)
    except NotFound as missing:
        raise Http404 from missing
    detail = {"seq": seq, "action": marked(approval["action"])}
    return render(request, "control/action.html", {"viewer": Viewer.of(request), "detail": detail})


def held(viewer: Viewer, seqs: Collection[int]) -> dict[int, Context]:
    found = {
        loop["id"]: loop
        for loop in loops.held_loops(viewer.roster, viewer.actor)
        if loop["id"] in seqs
    }
    for loop in found.values():
        messages = fetch_entries(viewer.team_id, loop["seqs"][:_HELD_SHOWN])
        loop["rows"] = message_rows(viewer, sorted(messages.values()))
        loop["unshown"] = len(loop["seqs"][_HELD_SHOWN:])
    return found


class Why(Strict):
    reason: Text = Field("", max_length=500)


def reason_in(request: TeamRequest) -> str:
    return parse(Why, {"reason": request.POST.get("reason", "").strip()}).reason


@action
async def decide(request: TeamRequest, seq: int, approve: bool) -> None:
    await commit(request, approvals.decide, seq, approve=approve, reason=reason_in(request))


@action
async def settle(request: TeamRequest, seq: int, deliver: bool) -> None:
    await commit(request, loops.settle, seq, deliver=deliver)
