"""Sending, reading and acknowledging from the event loop. Each call joins a group commit."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from functools import partial

from channels_core import schemas
from channels_core.clock import SECOND, now
from channels_core.errors import Unavailable
from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.long_poll import NotYet, long_poll
from channels_core.messages import inbox, receipts
from channels_core.messages.dispatch import send_messages
from channels_core.teams.roster import Actor, last_known_type
from channels_core.vocabulary import MemberType
from channels_core.wakeups import hub, wait_for_wakeup

# A waiting reader polls again this often, which also shows that it is still there.
HEARTBEAT_SECONDS = 15.0


def send(actor: Actor, sends: Sequence[schemas.Send]) -> Awaitable[list[schemas.SendResult]]:
    return _submit(actor, sends, lambda log: send_messages(log, actor, sends))


class SendPipeline:
    """Sends that do not wait for each other's results.

    Once the database has failed one, every later one fails too. Otherwise they would overtake it.
    """

    def __init__(self, actor: Actor) -> None:
        self._actor, self._broken = actor, False
        self._last: asyncio.Future[list[schemas.SendResult]] | None = None

    def send(self, sends: Sequence[schemas.Send]) -> Awaitable[list[schemas.SendResult]]:
        before = self._last

        def change(log: Log) -> list[schemas.SendResult]:
            if before and before.done() and not before.cancelled():
                self._broken |= isinstance(before.exception(), Unavailable)
            if self._broken:
                raise Unavailable("An earlier send failed. Connect again and repeat from there.")
            return send_messages(log, self._actor, sends)

        self._last = _submit(self._actor, sends, change)
        return self._last


def _submit(
    actor: Actor, sends: Sequence[schemas.Send], change: Callable[[Log], list[schemas.SendResult]]
) -> asyncio.Future[list[schemas.SendResult]]:
    return writer.submit(
        actor.team_id,
        change,
        weight=len(sends) + sum(len(send.body) for send in sends) // 4096,
        urgent=last_known_type(actor) is MemberType.HUMAN,
    )


def acknowledge(
    actor: Actor, seqs: Sequence[int], *, urgent: bool = True
) -> Awaitable[schemas.Acknowledged]:
    """Ahead of sends, or a flood would keep a reader from its next read and a correction."""
    return writer.submit(
        actor.team_id, lambda log: receipts.acknowledge(log, actor, seqs), urgent=urgent
    )


async def read_inbox(actor: Actor, read: schemas.Read) -> schemas.Inbox:
    """Read the inbox, waiting up to `read.wait` seconds for a message that may wake its reader."""

    def poll(can_wait: bool) -> Awaitable[schemas.Inbox | NotYet]:
        return writer.submit(actor.team_id, partial(_poll, actor, read, can_wait), urgent=True)

    return await long_poll(actor.team_id, actor.name, read.wait, poll)


def _poll(actor: Actor, read: schemas.Read, can_wait: bool, log: Log) -> schemas.Inbox | NotYet:
    messages = inbox.take_messages(log, actor, read, hold_quiet=can_wait)
    if can_wait and not messages:
        return NotYet(_heartbeat(log))
    return {"messages": messages, **inbox.member_status(log.roster, actor.name)}


def _heartbeat(log: Log) -> float:
    """In seconds, and soon enough that a short `lost_after` marks no waiting agent as lost."""
    return min(HEARTBEAT_SECONDS, max(1, log.roster.spec.limits.lost_after / SECOND / 3))


async def follow_inbox(
    actor: Actor, window: int
) -> AsyncIterator[tuple[list[schemas.InboxMessage], schemas.MemberStatus]]:
    """Yield new messages, and the member's status, for as long as the caller listens.

    Only the top `window` of the inbox is ever out unacknowledged. So a backlog stays in the inbox,
    where a correction can pass it, and not in the reader's buffer, where it could not.
    """
    sent_at: dict[int, int] = {}

    def poll(log: Log) -> tuple[list[schemas.InboxMessage], schemas.MemberStatus, float]:
        log.roster.admit(actor)
        redeliver_after = log.roster.spec.limits.redeliver_after
        for seq in [seq for seq, at in sent_at.items() if at + redeliver_after <= log.now]:
            del sent_at[seq]
        messages = []
        if window:
            messages = inbox.take_messages(
                log, actor, schemas.Read(limit=window), hold_quiet=True, in_flight=sent_at
            )
        again_in = min(redeliver_after / SECOND, _heartbeat(log))
        return messages, inbox.member_status(log.roster, actor.name), again_in

    with hub.listen(actor.team_id, actor.name) as wakeup:
        while True:
            wakeup.clear()
            messages, status, again_in = await writer.submit(actor.team_id, poll, urgent=True)
            sent_at |= dict.fromkeys((message["seq"] for message in messages), now())
            yield messages, status
            if not messages:
                await wait_for_wakeup(wakeup, again_in)
