"""Following one member's channels forwards, by cursor."""

from typing import Any

from asgiref.sync import sync_to_async
from django.db.models import Q
from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from channels_core import schemas as channels_core_schemas
from channels_core.log import history
from channels_core.long_poll import NotYet, long_poll
from channels_core.models import LogRow
from channels_core.teams.roster import Actor, current_roster
from channels_core.text import clean
from channels_core.threads import in_thread, release_connection
from channels_core.validation import Strict
from channels_core.vocabulary import Channel
from channels_core.wakeups import WATCHERS
from web.api.base import Request, ok, responses
from web.api.responses import refuse_unknown_query
from web.api.router import Router

router = Router(tags=["Oversight"])
_PAGE = 200
_COALESCE_SECONDS = 0.02  # every commit of the team wakes a follower


class Following(Strict):
    after: int | None = Field(None, ge=0, lt=2**62, description="The last cursor; now if left out.")
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for a message.")
    channel: Channel | None = Field(None, description="All five if left out.")
    refused: bool = Field(False, description="Also list what was refused.")


class Stream(channels_core_schemas.History):
    cursor: int = Field(description="The `after` of the next call.")
    more: bool = Field(description="The next call may have more without waiting.")


@router.get("/members/{name}/stream", response=responses({200: Stream}, 404))
async def follow_messages(request: Request, name: str, query: Query[Following]) -> HttpResponse:
    """One member's channels, oldest first, with no gap or repeat. For humans, or the member."""
    refuse_unknown_query(request.GET, list(Following.model_fields))
    await sync_to_async(release_connection)()  # the one that checked the token

    async def look(patient: bool) -> HttpResponse | NotYet:
        page = await in_thread(_next_page, request.auth, name, query)
        query.after = page["cursor"]
        return ok(page) if page["messages"] or page["more"] or not patient else NotYet()

    return await long_poll(request.auth.team_id, WATCHERS, query.wait, look, rest=_COALESCE_SECONDS)


def _next_page(actor: Actor, name: str, query: Following) -> dict[str, Any]:
    head = history.head_seq(actor.team_id)
    after = head if query.after is None else query.after
    rows = LogRow.objects.filter(team_id=actor.team_id, seq__gt=after, seq__lte=head)
    involved = rows.filter(Q(sender=clean(name)) | Q(recipient=clean(name))).order_by("seq")
    seqs = list(involved.values_list("seq", flat=True)[:_PAGE])
    more = len(seqs) == _PAGE
    cursor = seqs[-1] if more else head
    # That only sized the page. What the caller may see of it is for the history to say.
    found = history.list_member_messages(
        current_roster(actor.team_id),
        actor,
        name,
        [query.channel] if query.channel else Channel,
        limit=len(seqs),
        before=cursor + 1,
        refused=query.refused,
    )
    messages = [
        entry.as_data() | {"channel": entry.channel_for(name)}
        for entry in reversed(found)
        if entry.seq > after
    ]
    return {"messages": messages, "cursor": cursor, "more": more}
