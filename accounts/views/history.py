"""Who changed the team or its credentials, and when."""

from django.core.paginator import Paginator
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from accounts.people import CREDENTIAL_RECORDS
from channels_core.models import LogRow
from channels_core.vocabulary import HARNESS, Status
from web.auth import TeamRequest, team_view
from web.settings_pages import tab

_KINDS = ["team.changed", *CREDENTIAL_RECORDS]


@team_view()
@require_safe
def edit_history(request: TeamRequest) -> HttpResponse:
    records = LogRow.objects.filter(
        team_id=request.roster.team_id, status=Status.RECORD, kind__in=_KINDS
    )
    rows = records.order_by("-seq").values("seq", "at", "kind", "sender", "recipient", "body")
    page = Paginator(rows, 100).get_page(request.GET.get("page"))
    return tab(request, "settings_history", "history", page=page, server=HARNESS)
