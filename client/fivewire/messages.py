"""Sending and reading. Every message gets an idempotency key, so no retry delivers it twice."""

import math
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

from fivewire.base import Backoff, BaseClient, Operation, call, new_idempotency_key
from fivewire.errors import BatchFailed, FivewireError, Throttled, Unreachable, error_for
from fivewire.models import Alert, Briefing, Channel, Draft, Inbox, Message, Sent, from_json

LONG_POLL = 50.0  # under the minute at which proxies commonly hang up
PAUSED_POLL = 0.5  # a resume does not end a long poll, so a paused reader polls often


def send(
    client: BaseClient,
    to: str,
    kind: str,
    body: str,
    *,
    reply_to: int | None = None,
    cites: int | None = None,
    key: str | None = None,
    standing: bool = False,
    quiet: bool = False,
) -> Operation[Sent]:
    """Send to a member, @supervisor, @subordinates or @peers. Returns once it is stored."""
    key = key or new_idempotency_key()
    draft: Draft = {"to": to, "kind": kind, "body": body, "key": key}
    if reply_to or cites or standing:
        draft |= {"reply_to": reply_to, "cites": cites, "standing": standing}
    if quiet:
        draft["quiet"] = True
    with _attaching_keys([key]):
        result = yield from call(client, "POST", "/messages", draft, repeatable=True)
    if isinstance(outcome := _parse_result(result), FivewireError):
        raise outcome
    return outcome


def answer(
    client: BaseClient, message: Message, body: str, *, key: str | None = None
) -> Operation[Sent]:
    """Answer a message, back the way it came."""
    return send(client, message.sender, "answer", body, reply_to=message.seq, key=key)


def send_batch(client: BaseClient, drafts: Iterable[Draft]) -> Operation[list[Sent]]:
    """Send up to 1,000 messages in one call. Raises `BatchFailed` unless all were accepted."""
    prefix = new_idempotency_key()
    keyed = [{**one, "key": one.get("key") or f"{prefix}.{n}"} for n, one in enumerate(drafts)]
    keys = [str(draft["key"]) for draft in keyed]
    outcomes: dict[int, Sent | FivewireError] = {}
    pending, backoff = list(range(len(keyed))), Backoff(client.retry_for)
    while pending:
        batch = {"messages": [keyed[n] for n in pending]}
        with _attaching_keys(keys):
            data = yield from call(client, "POST", "/messages/batch", batch, repeatable=True)
        outcomes.update(zip(pending, map(_parse_result, data["results"]), strict=True))
        throttled = {n: one for n in pending if isinstance(one := outcomes[n], Throttled)}
        pending = list(throttled)
        if not pending or (delay := backoff.delay(throttled[pending[0]])) is None:
            break
        yield delay
    sent = _collect_results(list(outcomes.values()))
    if isinstance(sent, BatchFailed):
        raise sent
    return sent


@contextmanager
def _attaching_keys(keys: list[str]) -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        error.keys = keys
        raise


def _parse_result(result: Mapping[str, Any]) -> Sent | FivewireError:
    if result["status"] == "accepted":
        return from_json(Sent, result)
    if result["status"] == "group":
        sent = _collect_results([_parse_result(one) for one in result["results"]])
        return sent if isinstance(sent, BatchFailed) else sent[0]._replace(group=tuple(sent))
    return error_for(result.get("code", 403), result)


def _collect_results(outcomes: Sequence[Sent | FivewireError]) -> list[Sent] | BatchFailed:
    sent = [one for one in outcomes if isinstance(one, Sent)]
    if len(sent) == len(outcomes):
        return sent
    first = next(one for one in outcomes if isinstance(one, FivewireError))
    failed = len(outcomes) - len(sent)
    error = BatchFailed(f"{failed} of {len(outcomes)} messages failed. The first: {first}")
    error.results = outcomes
    return error


def read(
    client: BaseClient,
    *,
    wait: float = 0,
    limit: int = 50,
    channels: Iterable[Channel] | None = None,
    peek: bool = False,
) -> Operation[Inbox]:
    """The top of the inbox. A message comes with every read until it is acknowledged."""
    query = {
        "wait": wait,
        "limit": limit,
        "channels": ",".join(channels) if channels else None,
        "peek": peek or None,
    }
    return from_json(Inbox, (yield from call(client, "GET", "/inbox", query=query)))


def next_message(client: BaseClient, *, wait: float | None = None) -> Operation[Message | None]:
    """The most urgent message, or None after `wait` seconds. While paused, only a human's.

    Nothing is fetched ahead: a backlog stays on the server, where a correction can pass it.
    """
    deadline = time.monotonic() + (math.inf if wait is None else wait)
    channels: list[Channel] | None = None
    while True:
        inbox = yield from read(client, limit=1, channels=channels)
        for message in inbox.messages:
            if message.channel == "sideways" or not inbox.paused:
                return message
        if channels and not inbox.paused:
            channels = None
        elif (left := deadline - time.monotonic()) <= 0:
            return None
        elif inbox.paused:
            channels = ["sideways"]
            yield from read(client, wait=min(left, PAUSED_POLL), channels=channels, peek=True)
        else:
            yield from _wait_for_message(client, deadline)


def _wait_for_message(client: BaseClient, deadline: float) -> Operation[None]:
    """A wait that runs out returns quiet messages too, and that is no reason to wake an agent."""
    while (wait := min(deadline - (started := time.monotonic()), LONG_POLL)) > 0:
        inbox = yield from read(client, wait=wait, limit=1, peek=True)
        if inbox.messages and time.monotonic() - started < wait:
            return


def ack(client: BaseClient, *messages: Message | int) -> Operation[list[int]]:
    """Take messages out of the inbox for good. Returns any seqs that were never in it."""
    seqs = [one if isinstance(one, int) else one.seq for one in messages]
    done = yield from call(client, "POST", "/acks", {"seqs": seqs}, repeatable=True)
    return list(done["unknown"])


def read_alerts(
    client: BaseClient,
    message: Message | int | None = None,
    *,
    before: int | None = None,
    limit: int = 100,
) -> Operation[list[Alert]]:
    """The firing alerts behind a summary, or all of yours. Newest first, below the id `before`."""
    seq = message.seq if isinstance(message, Message) else message
    query = {"status": "firing", "message": seq, "before": before, "limit": limit}
    found = yield from call(client, "GET", "/alerts", query=query)
    return [from_json(Alert, one) for one in found["alerts"]]


def briefing(client: BaseClient) -> Operation[Briefing]:
    """Who this is, its goal and standing corrections, and whom it may send which kinds."""
    return from_json(Briefing, (yield from call(client, "GET", "/me")))


def presence(client: BaseClient, state: Literal["working", "idle"]) -> Operation[None]:
    """`working` is a heartbeat for a long task. An `idle` agent is never shown as lost."""
    yield from call(client, "POST", "/presence", {"state": state}, repeatable=True)
