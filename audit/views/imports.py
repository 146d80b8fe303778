"""Importing by upload, reading what was imported, and re-importing it.

The browser sends the file with each step, so the server keeps nothing between them.
"""

from collections import Counter
from collections.abc import Callable

from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from accounts import sessions
from accounts.services.accounts import create_first_account
from audit.schemas import Number
from audit.selectors.log import list_messages_and_notes, load_transcript
from audit.services.imports import import_team
from audit.transcripts.files import read_uploads
from audit.transcripts.formats.detection import read_transcript
from audit.transcripts.plan import (
    ImportPlan,
    TeamOverrides,
    assign_member_names,
    plan_import,
    rename_members,
)
from audit.transcripts.transcript import Members, Transcript
from channels_core.errors import Invalid, NotFound, Rejected
from channels_core.validation import Strict, parse
from channels_core.vocabulary import MemberType, Role
from web.auth import TeamRequest, error_page, team_view
from web.forms.base import require_form_methods
from web.live.regions import Context
from web.pages import filled_query, page

_PAGE_SIZE = 100
_MAX_EDITABLE = 200  # each speaker's row lists all the others


class TranscriptQuery(Strict):
    after: Number = 0


@team_view(Role.ADMIN)
@require_form_methods
def import_page(request: TeamRequest) -> HttpResponse:
    def uploaded() -> tuple[Transcript, str]:
        files = [(f.name or "", f.file) for f in request.FILES.getlist("files") if f.file]
        if not files:
            raise Invalid(_("Choose a file or a folder."))
        source = files[0][0] if len(files) == 1 else "an uploaded folder"
        return read_transcript(read_uploads(files)), source

    if request.method != "POST":
        return render(request, "audit/import.html")
    return _preview_or_import(request, uploaded)


@team_view(Role.ADMIN)
@require_form_methods
def reimport_page(request: TeamRequest) -> HttpResponse:
    if not (origin := request.roster.imported):
        raise Http404
    if request.method != "POST":
        context = {"again": True, "name": f"{request.roster.name[:56]}-sorted"}
        return render(request, "audit/import.html", context)
    return _preview_or_import(
        request, lambda: (load_transcript(request.roster, request.actor), origin["source"])
    )


@page("audit/transcript.html")
def transcript_page(request: TeamRequest) -> Context:
    if not (origin := request.roster.imported):
        raise NotFound("This team was not imported.")
    after = parse(TranscriptQuery, filled_query(request)).after
    found = list_messages_and_notes(request.actor.team_id, after, _PAGE_SIZE + 1)
    return {
        "origin": origin,
        "renamed": [(name, was) for name, was in origin["names"].items() if name != was],
        "found": found[:_PAGE_SIZE],
        "after": after,
        "next": found[_PAGE_SIZE - 1].seq if len(found) > _PAGE_SIZE else None,
    }


def _preview_or_import(
    request: TeamRequest, read: Callable[[], tuple[Transcript, str]]
) -> HttpResponse:
    admin, team = request.actor.name, request.POST.get("team", "").strip()
    try:
        transcript, source = read()
        names = assign_member_names(transcript.members, [admin])
        members = _apply_form(rename_members(transcript.members, names), request.POST)
        plan = plan_import(transcript, team, admin, TeamOverrides(members))
        if "accept" not in request.POST:
            return render(request, "audit/preview.html", _preview_context(plan, names, members))
        created = import_team(plan, source, admin)
        identity = sessions.stored_identity(request.session)
        account = create_first_account(created, admin, identity, f"{admin} imported the team.")
    except Rejected as rejection:
        return error_page(request, rejection.code, _("Nothing was imported"), rejection.shown)
    sessions.sign_in(request, account, sessions.creators_method(request.session))
    return HttpResponseClientRedirect(reverse("transcript", args=[plan.spec.team]))


def _apply_form(inferred: Members, form: QueryDict) -> Members:
    members: Members = {}
    for name, was in inferred.items():
        type = form.get(f"type:{name}", was["type"])
        supervisor = form.get(f"supervisor:{name}", was.get("supervisor")) or None
        is_agent = type == MemberType.AGENT
        members[name] = (
            {**was, "type": type, "supervisor": supervisor} if is_agent else {"type": type}
        )
    for name, member in members.items():  # the form's choice outranks an inferred peer
        member["peers"] = [
            peer
            for peer in member.get("peers", [])
            if members[peer]["type"] == MemberType.AGENT
            and peer != member["supervisor"]
            and members[peer]["supervisor"] != name
        ]
    return members


def _preview_context(plan: ImportPlan, names: dict[str, str], members: Members) -> Context:
    messages = plan.messages
    sent = Counter(line.sender for line, _decision in messages)
    decisions = [decision for _line, decision in messages]
    channels = Counter(str(each.recipient_channel) for each in decisions if each.recipient_channel)
    speakers = [
        {"key": key, "original": original, "name": plan.names[original], "sent": sent[original]}
        | members[key]
        for original, key in names.items()
    ]
    return {
        "transcript": plan.transcript,
        "messages_found": len(messages),
        "notes": len(plan.decisions) - len(messages),
        "channels": channels.most_common(),
        "violations": Counter(each.violation for each in decisions if each.violation).most_common(),
        "speakers": speakers if len(speakers) <= _MAX_EDITABLE else [],
        "too_many": len(speakers) > _MAX_EDITABLE,
        "types": list(MemberType),
    }
