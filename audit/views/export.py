"""The page for export and retention."""

from django.contrib import messages
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST, require_safe

from audit.downloads import export_response
from audit.export_format import MEDIA_TYPES
from audit.selectors.log import get_head
from channels_core.errors import Rejected
from channels_core.log.history import find_chain_start
from channels_core.log.transaction import write_as
from channels_core.team_changes import edit_team
from channels_core.vocabulary import Role
from web.auth import TeamRequest, error_page, team_view
from web.live.regions import Context, Viewer
from web.pages import page


@page("audit/export.html")
def export_page(request: TeamRequest) -> Context:
    retention = request.roster.spec.as_data().get("retention", "")
    return {"retention": retention, "chain_start": find_chain_start(request.actor.team_id)}


def head_region(viewer: Viewer, argument: str) -> Context:
    seq, hash = get_head(viewer.team_id)
    return {"seq": seq, "hash": hash}


@team_view()
@require_safe
def export_file(request: TeamRequest, format: str) -> StreamingHttpResponse:
    if format not in MEDIA_TYPES:
        raise Http404
    return export_response(request.actor, format)


@team_view(Role.ADMIN)
@require_POST
def set_retention(request: TeamRequest) -> HttpResponse:
    retention = request.POST.get("retention", "").strip() or None
    try:
        write_as(request.actor, edit_team, lambda data: data.update(retention=retention))
    except Rejected as rejection:
        title = _("The retention period was not changed")
        return error_page(request, rejection.code, title, rejection.shown)
    limited = _("Entries are kept for %(retention)s.") % {"retention": retention}
    messages.success(request, limited if retention else _("Entries are kept forever."))
    return redirect("export", request.roster.name)
