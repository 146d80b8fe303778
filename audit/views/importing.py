"""Importing by upload, reading what was imported, and sorting it again.

The browser sends the file with each step, so the server keeps nothing between them.
"""

from collections import Counter
from collections.abc import Callable
from typing import IO, Any, cast

from django.db.models import Q
from django.http import Http404, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django_htmx.http import HttpResponseClientRedirect

from accounts import sessions
from accounts.views.after_sign_in import create_first_account
from audit.importing.files import from_uploads
from audit.importing.formats import read_transcript
from audit.importing.planning import Correction, Members, Plan, member_names, plan, renamed
from audit.importing.stored import stored_transcript
from audit.importing.storing import store
from audit.importing.transcript import NOTE, Transcript
from audit.search.query import Number
from audit.views.reading import audit_page, query_of
from channels_core.entry import load_entries
from channels_core.errors import Invalid, NotFound, Rejected
from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.validation import Strict
from channels_core.vocabulary import MemberType, Role, Status
from web.auth import TeamRequest, error_page, team_view
from web.forms.base import require_form_methods
from web.live.regions import Context

_PAGE = 100
_MOST_EDITED = 200  # each speaker's row lists all the others


class Place(Strict):
    after: Number = 0


@team_view(Role.ADMIN)
@require_form_methods
def import_page(request: TeamRequest) -> HttpResponse:
    def uploaded() -> tuple[Transcript, str]:
        files = [(f.name or "", cast(IO[bytes], f)) for f in request.FILES.getlist("files")]
        if not files:
            raise Invalid(_("Choose a file or a folder."))
        source = files[0][0] if len(files) == 1 else "an uploaded folder"
        return read_transcript(from_uploads(files)), source

    return _step(request, uploaded) if request.method == "POST" else _form(request)


@team_view(Role.ADMIN)
@require_form_methods
def sort_again_page(request: TeamRequest) -> HttpResponse:
    if not (origin := request.roster.imported):
        raise Http404
    if request.method != "POST":
        return _form(request, again=True, name=f"{request.roster.name[:56]}-sorted")
    return _step(
        request, lambda: (stored_transcript(request.roster, request.actor), origin["source"])
    )


@audit_page("audit/transcript.html")
def transcript_page(request: TeamRequest) -> Context:
    if not (origin := request.roster.imported):
        raise NotFound("This team was not imported.")
    after = query_of(request, Place).after
    rows = LogRow.objects.filter(team_id=request.actor.team_id, seq__gt=after).order_by("seq")
    found = load_entries(rows.filter(~Q(status=Status.RECORD) | Q(kind=NOTE))[: _PAGE + 1])
    return {
        "origin": origin,
        "renamed": [(name, was) for name, was in origin["names"].items() if name != was],
        "found": found[:_PAGE],
        "after": after,
        "next": found[_PAGE - 1].seq if len(found) > _PAGE else None,
    }


def _form(request: TeamRequest, **context: Any) -> HttpResponse:
    return render(request, "audit/import.html", context)


def _step(request: TeamRequest, read: Callable[[], tuple[Transcript, str]]) -> HttpResponse:
    """A preview, or once that is accepted the import."""
    admin, team = request.actor.name, request.POST.get("team", "").strip()
    try:
        transcript, source = read()
        names = member_names(transcript.members, [admin])
        inferred = {names[name]: renamed(each, names) for name, each in transcript.members.items()}
        members = _as_edited(inferred, request.POST.dict())
        planned = plan(transcript, team, admin, Correction(members))
        if "accept" not in request.POST:
            return render(request, "audit/preview.html", _preview(planned, names, members))
        with open_log(store(planned, source, admin).pk) as log:
            account = create_first_account(request, log, admin, f"{admin} imported the team.")
    except Rejected as rejection:
        return error_page(request, rejection.code, _("Nothing was imported"), rejection.shown)
    sessions.sign_in(request, account, sessions.creators_method(request.session))
    return HttpResponseClientRedirect(reverse("transcript", args=[planned.spec.team]))


def _as_edited(inferred: Members, posted: dict[str, Any]) -> Members:
    members: Members = {}
    for name, was in inferred.items():
        type = posted.get(f"type:{name}", was["type"])
        supervisor = posted.get(f"supervisor:{name}", was.get("supervisor")) or None
        is_agent = type == MemberType.AGENT
        members[name] = (
            was | {"type": type, "supervisor": supervisor} if is_agent else {"type": type}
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


def _preview(planned: Plan, names: dict[str, str], members: Members) -> Context:
    messages = planned.messages
    sent = Counter(line.sender for line, ruling in messages)
    speakers = [
        {"key": key, "original": original, "name": planned.names[original], "sent": sent[original]}
        | members[key]
        for original, key in names.items()
    ]
    return {
        "transcript": planned.transcript,
        "messages_found": len(messages),
        "notes": len(planned.rulings) - len(messages),
        "channels": Counter(
            str(ruling.recipient_channel) for line, ruling in messages if ruling.recipient_channel
        ).most_common(),
        "violations": Counter(r.violation for line, r in messages if r.violation).most_common(),
        "speakers": speakers if len(speakers) <= _MOST_EDITED else [],
        "too_many": len(speakers) > _MOST_EDITED,
        "types": list(MemberType),
    }
