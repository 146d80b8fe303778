"""A message's whole body, rendered or as it was sent."""

from django.http import HttpResponse

from channels_core.messages.receipts import get_message_with_receipt
from web.auth import TeamRequest
from web.messages.markup import render
from web.pages import read_only_page


@read_only_page
def whole_body(request: TeamRequest, seq: int) -> HttpResponse:
    """For a row that shows only the start of its message."""
    entry, _ = get_message_with_receipt(request.roster, request.actor, seq)
    return HttpResponse(render(entry.body, entry.sender_type))


@read_only_page
def source(request: TeamRequest, seq: int) -> HttpResponse:
    """What the agent was given. Markdown can leave some of it out, such as a link's title."""
    entry, _ = get_message_with_receipt(request.roster, request.actor, seq)
    return HttpResponse(entry.body, "text/plain; charset=utf-8")
