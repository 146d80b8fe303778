"""Reading channels, and following a message to its end."""

from collections.abc import Iterable

from asgiref.sync import sync_to_async
from ninja import Query
from pydantic import Field

from channels_core.log import history
from channels_core.log.transaction import write_as
from channels_core.long_poll import NotYet, long_poll
from channels_core.messages import corrections, receipts
from channels_core.schemas import History, MessageWithReceipt, Stream, Violations
from channels_core.threads import in_thread, release_connection
from channels_core.validation import Strict
from channels_core.vocabulary import Channel
from channels_core.wakeups import WATCHERS
from web.api.base import Request, read
from web.api.responses import refuse_unknown_query
from web.api.router import Router, errors

router = Router(tags=["Oversight"])
_COALESCE_SECONDS = 0.02  # every commit of the team wakes a stream's reader


class Page(Strict):
    before: int | None = Field(None, ge=1, lt=2**63, description="Only entries below this seq.")
    limit: int = Field(100, ge=1, le=1000)


class ChannelFilter(Strict):
    channel: Channel | None = Field(None, description="All five if left out.")
    refused: bool = Field(False, description="Also list what was refused.")

    @property
    def channels(self) -> Iterable[Channel]:
        return [self.channel] if self.channel else Channel


class ChannelPage(ChannelFilter, Page):
    pass


class StreamQuery(ChannelFilter):
    after: int | None = Field(None, ge=0, lt=2**62, description="The last cursor; now if left out.")
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for a message.")


@router.get("/members/{name}/messages", response=errors(404))
def list_messages(request: Request, name: str, query: Query[ChannelPage]) -> History:
    """One member's channels, newest first. For humans, or the member itself."""
    page = query.model_dump(exclude={"channel"})
    found = read(request, history.list_member_messages, name, query.channels, **page)
    return {"messages": [entry.as_channel_data(name) for entry in found]}


@router.get("/members/{name}/stream", response=errors(404))
async def follow_messages(request: Request, name: str, query: Query[StreamQuery]) -> Stream:
    """One member's channels, oldest first, with no gap or repeat. For humans, or the member."""
    refuse_unknown_query(request.GET, list(StreamQuery.model_fields))
    await sync_to_async(release_connection)()  # the one that checked the token
    actor = request.auth

    async def poll(can_wait: bool) -> Stream | NotYet:
        page = await in_thread(
            history.read_stream, actor, name, query.channels, query.after, refused=query.refused
        )
        query.after = page["cursor"]
        return page if page["messages"] or page["more"] or not can_wait else NotYet()

    return await long_poll(actor.team_id, WATCHERS, query.wait, poll, rest=_COALESCE_SECONDS)


@router.get("/violations")
def list_violations(request: Request, query: Query[Page]) -> Violations:
    """Newest first. For humans."""
    found = read(request, history.list_violations, limit=query.limit, before=query.before)
    return {"violations": [entry.as_data() for entry in found]}


@router.get("/messages/{int:seq}", response=errors(404))
def get_message(request: Request, seq: int) -> MessageWithReceipt:
    """A message and how far it has got. For humans, its sender and its recipient."""
    entry, receipt = read(request, receipts.get_message_with_receipt, seq)
    return {**entry.as_data(), "receipt": receipt}


@router.post("/messages/{int:seq}/pin", response=errors(404, 409))
def pin_correction(request: Request, seq: int) -> MessageWithReceipt:
    """Make a correction standing: the agent is reminded of it until it is withdrawn."""
    write_as(request.auth, corrections.pin_correction, seq)
    return get_message(request, seq)


@router.post("/messages/{int:seq}/withdraw", response=errors(404))
def withdraw_correction(request: Request, seq: int) -> MessageWithReceipt:
    write_as(request.auth, corrections.withdraw_correction, seq)
    return get_message(request, seq)


@router.post("/messages/{int:seq}/retry", response=errors(404))
def retry_dead_delivery(request: Request, seq: int) -> MessageWithReceipt:
    write_as(request.auth, receipts.retry_delivery, seq)
    return get_message(request, seq)
