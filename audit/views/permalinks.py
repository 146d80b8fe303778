"""The permalink of a message or a tool call, with its trace."""

import orjson
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from audit.schemas import Link, Number
from audit.selectors import log
from audit.selectors.trace import Trace, list_last_delivered, trace_action, trace_message
from channels_core.errors import Rejected
from channels_core.i18n import translated
from channels_core.log.transaction import write_as
from channels_core.redaction import redact
from channels_core.text import clean
from channels_core.validation import Strict, parse
from channels_core.vocabulary import MemberType, Role, Status
from control.views.invisible_characters import mark_invisible
from web.auth import TeamRequest, error_page, team_view
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows
from web.pages import page

_LINK_LABELS = {
    Link.CITATION: _("cites"),
    Link.REPLY: _("replies to"),
    Link.ORDER: _("the latest order that its sender had received was"),
    Link.HANDOFF: _("the work that its sender had last taken over was"),
}


class _RegionArgument(Strict):
    seq: Number


@page("audit/message_page.html")
def message_page(request: TeamRequest, seq: int) -> Context:
    entry = log.find_message(request.actor.team_id, seq)
    return {"seq": entry.seq, "entry": entry} if entry else {"seq": seq, "status": 410}


def message_region(viewer: Viewer, argument: str) -> Context:
    entry = log.find_message(viewer.team_id, parse(_RegionArgument, {"seq": argument}).seq)
    if entry is None:
        return {}
    team_id, imported = viewer.team_id, viewer.roster.imported
    fields = log.get_extra_fields(team_id, entry.seq) if imported else ""
    context: Context = {"entry": entry, "fields": fields}
    if entry.redacted:
        context["redaction"] = log.find_redaction(team_id, entry)
    if entry.status == Status.RECORD:
        return context
    types = viewer.roster.graph.types
    to_agent = entry.recipient_channel and types.get(entry.recipient) is MemberType.AGENT
    member = entry.recipient if to_agent or not entry.sender_channel else entry.sender
    trace = trace_message(viewer.roster, viewer.actor, entry.seq)
    return context | {
        **_trace_context(trace),
        "prompt": imported and log.find_starting_prompt(team_id, trace.steps[-1].entry.sender),
        "agent": member,
        "has_page": types.get(member) is MemberType.AGENT,
        "channel": entry.channel_for(member),
        "rows": message_rows(viewer, log.list_neighbours(team_id, entry, member)),
    }


@page("audit/action_page.html")
def action_page(request: TeamRequest, name: str, number: int) -> Context:
    action, trace = trace_action(request.roster, request.actor, clean(name), number)
    paths = orjson.loads(action.paths)[:20]
    context = {"action": action, "paths": paths, "input": mark_invisible(action.input)}
    return context | {"read": list_last_delivered(action), **_trace_context(trace)}


@team_view(Role.ADMIN)
@require_POST
def redact_message(request: TeamRequest, seq: int) -> HttpResponse:
    try:
        erased = write_as(request.actor, redact, seq, request.POST.get("reason", ""))
    except Rejected as rejection:
        return error_page(request, rejection.code, gettext("Nothing was redacted"), rejection.shown)
    if len(erased) > 1:
        messages.success(request, _("Redacted %(count)s copies.") % {"count": len(erased)})
    else:
        messages.success(request, _("Redacted.") if erased else _("It had already been redacted."))
    return redirect("permalink", request.roster.name, seq)


def _trace_context(trace: Trace) -> Context:
    steps = [(step, _LINK_LABELS.get(step.link)) for step in trace.steps]
    return {"trace": trace, "summary": translated(trace.summary), "steps": steps}
