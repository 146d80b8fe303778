"""One message or gated action, with the chain behind it."""

import orjson
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from audit.importing.transcript import FIELDS, NOTE, STARTING_PROMPT
from audit.search.query import Number
from audit.trace import Link, Trace, read_before, trace_action, trace_message
from audit.views.reading import audit_page
from channels_core.entry import Entry, load_entries
from channels_core.errors import NotFound, Rejected
from channels_core.i18n import translated
from channels_core.log.chain import REDACTION_RECORD
from channels_core.log.channel_pages import Filter, Pane
from channels_core.log.history import find_chain_start, head_seq, list_channel_entries
from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.redaction import redact
from channels_core.sql import fetch_entries
from channels_core.text import clean
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Channel, MemberType, Role, Status
from control.views.invisible_characters import mark_invisible
from web.auth import TeamRequest, error_page, team_view
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

_AROUND = 3
_LINKS = {
    Link.CITATION: _("cites"),
    Link.REPLY: _("replies to"),
    Link.ORDER: _("the newest order that its sender had by then was"),
    Link.HANDOFF: _("the work that its sender had last taken over was"),
}


class _Shown(Strict):
    seq: Number


@audit_page("audit/message_page.html")
def message_page(request: TeamRequest, seq: int) -> Context:
    entry = _find(request.actor.team_id, seq)
    return {"seq": entry.seq, "entry": entry} if entry else {"seq": seq, "status": 410}


def message(viewer: Viewer, argument: str) -> Context:
    entry = _find(viewer.team_id, parse(_Shown, {"seq": argument}).seq)
    if entry is None:
        return {}
    context: Context = {"entry": entry, "fields": _fields_of(viewer, entry)}
    if entry.redacted:
        context["redaction"] = _redaction_of(viewer.team_id, entry)
    if entry.status == Status.RECORD:
        return context
    types = viewer.roster.graph.types
    to_agent = entry.recipient_channel and types.get(entry.recipient) is MemberType.AGENT
    member = entry.recipient if to_agent or not entry.sender_channel else entry.sender
    channel = entry.channel_for(member)
    trace = trace_message(viewer.roster, viewer.actor, entry.seq)
    return context | {
        **_chain(trace),
        "prompt": viewer.roster.imported and _starting_prompt(viewer, trace.steps[-1].entry.sender),
        "agent": member,
        "has_page": types.get(member) is MemberType.AGENT,
        "channel": channel,
        "rows": message_rows(viewer, _around(viewer.team_id, entry, member, channel)),
    }


@audit_page("audit/action_page.html")
def action_page(request: TeamRequest, name: str, number: int) -> Context:
    action, trace = trace_action(request.roster, request.actor, clean(name), number)
    paths = orjson.loads(action.paths)[:20]
    shown = {"action": action, "paths": paths, "input": mark_invisible(action.input)}
    return shown | {"read": read_before(action), **_chain(trace)}


@team_view(Role.ADMIN)
@require_POST
def redact_message(request: TeamRequest, seq: int) -> HttpResponse:
    try:
        with open_log(request.actor.team_id) as log:
            erased = redact(log, request.actor, seq, request.POST.get("reason", ""))
    except Rejected as rejection:
        return error_page(request, rejection.code, gettext("Nothing was redacted"), rejection.shown)
    said = (
        _("Redacted %(count)s copies.") % {"count": len(erased)} if erased[1:] else _("Redacted.")
    )
    messages.success(request, said if erased else _("It had already been redacted."))
    return redirect("permalink", request.roster.name, seq)


def _find(team_id: int, seq: int) -> Entry | None:
    """A message or an imported note. None if it was pruned."""
    entry = fetch_entries(team_id, [seq]).get(seq)
    if entry is None and (floor := find_chain_start(team_id)) and 0 < seq <= floor.seq:
        return None
    if entry and entry.kind == FIELDS:
        return _find(team_id, entry.reply_to or 0)
    if entry is None or (entry.status == Status.RECORD and entry.kind != NOTE):
        raise NotFound(f"There is no message {seq}.")
    return entry


def _fields_of(viewer: Viewer, entry: Entry) -> str:
    following = fetch_entries(viewer.team_id, [entry.seq + 1] if viewer.roster.imported else [])
    return next((each.body for each in following.values() if each.kind == FIELDS), "")


def _starting_prompt(viewer: Viewer, agent: str) -> Entry | None:
    notes = LogRow.objects.filter(team_id=viewer.team_id, recipient=agent, recipient_channel="")
    return next(
        iter(load_entries(notes.filter(kind=NOTE, data__contains=STARTING_PROMPT)[:1])), None
    )


def _redaction_of(team_id: int, entry: Entry) -> Entry | None:
    rows = LogRow.objects.filter(
        team_id=team_id, recipient=entry.recipient, recipient_channel="", seq__gt=entry.seq
    )
    return next(
        iter(load_entries(rows.filter(kind=REDACTION_RECORD, reply_to=entry.seq)[:1])), None
    )


def _around(team_id: int, entry: Entry, member: str, channel: str) -> list[Entry]:
    if not channel:
        return [entry]
    before = list_channel_entries(
        team_id, member, Channel(channel), limit=_AROUND, before=entry.seq
    )
    after = Pane(team_id, member, Channel(channel), Filter()).after(entry.seq, head_seq(team_id))
    return [*before[::-1], entry, *after.entries[:_AROUND]]


def _chain(trace: Trace) -> Context:
    steps = [(step, _LINKS.get(step.link)) for step in trace.steps]
    return {"trace": trace, "summary": translated(trace.summary), "steps": steps}
