from django.http import Http404, HttpResponse
from django.views.decorators.http import require_safe

from channels_core.entry import Entry
from channels_core.errors import NotFound
from channels_core.messages.receipts import get_message_with_receipt
from web.auth import TeamRequest, team_view
from web.messages.markup import render


@team_view()
@require_safe
def whole_body(request: TeamRequest, seq: int) -> HttpResponse:
    """For a row that shows only the start of its message."""
    entry = _message(request, seq)
    return HttpResponse(render(entry.body, entry.sender_type))


@team_view()
@require_safe
def source(request: TeamRequest, seq: int) -> HttpResponse:
    """What the agent was given. Markdown can leave some of it out, such as a link's title."""
    return HttpResponse(_message(request, seq).body, "text/plain; charset=utf-8")


def _message(request: TeamRequest, seq: int) -> Entry:
    try:
        return get_message_with_receipt(request.roster, request.actor, seq)[0]
    except NotFound as missing:
        raise Http404 from missing
