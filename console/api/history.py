"""Reading channels, and following a message to its end."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from channels_core import schemas as channels_core_schemas
from channels_core.log import history
from channels_core.log.transaction import Log, open_log
from channels_core.messages import corrections, receipts
from channels_core.teams.roster import Actor, current_roster
from channels_core.validation import Strict
from channels_core.vocabulary import Channel
from web.api.base import Request, ok, responses
from web.api.router import Router

router = Router(tags=["Oversight"])
_TRACKED = responses({200: channels_core_schemas.MessageWithReceipt}, 404)


class Page(Strict):
    before: int | None = Field(None, ge=1, lt=2**63, description="Only entries below this seq.")
    limit: int = Field(100, ge=1, le=1000)


class ChannelPage(Page):
    channel: Channel | None = Field(None, description="All five if left out.")
    refused: bool = Field(False, description="Also list what was refused.")


@router.get(
    "/members/{name}/messages", response=responses({200: channels_core_schemas.History}, 404)
)
def list_messages(request: Request, name: str, query: Query[ChannelPage]) -> HttpResponse:
    """One member's channels, newest first. For humans, or the member itself."""
    found = history.list_member_messages(
        current_roster(request.auth.team_id),
        request.auth,
        name,
        [query.channel] if query.channel else Channel,
        limit=query.limit,
        before=query.before,
        refused=query.refused,
    )
    messages = [entry.as_data() | {"channel": entry.channel_for(name)} for entry in found]
    return ok({"messages": messages})


@router.get("/violations", response=responses({200: channels_core_schemas.Violations}))
def list_violations(request: Request, query: Query[Page]) -> HttpResponse:
    """Newest first. For humans."""
    roster = current_roster(request.auth.team_id)
    found = history.list_violations(roster, request.auth, limit=query.limit, before=query.before)
    return ok({"violations": [entry.as_data() for entry in found]})


@router.get("/messages/{int:seq}", response=_TRACKED)
def get_message(request: Request, seq: int) -> HttpResponse:
    """A message and how far it has got. For humans, its sender and its recipient."""
    entry, receipt = receipts.get_message_with_receipt(
        current_roster(request.auth.team_id), request.auth, seq
    )
    data: dict[str, Any] = entry.as_data()
    return ok(data | {"receipt": receipt._asdict() if receipt else None})


@router.post("/messages/{int:seq}/pin", response=_TRACKED | responses({}, 409))
def pin_correction(request: Request, seq: int) -> HttpResponse:
    """Make a correction standing: the agent is reminded of it until it is withdrawn."""
    return _change(request, corrections.pin_correction, seq)


@router.post("/messages/{int:seq}/withdraw", response=_TRACKED)
def withdraw_correction(request: Request, seq: int) -> HttpResponse:
    return _change(request, corrections.withdraw_correction, seq)


@router.post("/messages/{int:seq}/retry", response=_TRACKED)
def retry_dead_delivery(request: Request, seq: int) -> HttpResponse:
    return _change(request, receipts.retry_delivery, seq)


def _change(request: Request, change: Callable[[Log, Actor, int], None], seq: int) -> HttpResponse:
    with open_log(request.auth.team_id) as log:
        change(log, request.auth, seq)
    return get_message(request, seq)
