"""The gate, leases, handoff and usage."""

import math
import os
import time
import unicodedata
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from fivewire.base import BaseClient, Operation, call, new_idempotency_key
from fivewire.errors import Conflict, Denied
from fivewire.messages import LONG_POLL
from fivewire.models import ApprovalRule, Decision, Lease, Spend, Work, from_json

if TYPE_CHECKING:
    from decimal import Decimal

Path: TypeAlias = str | os.PathLike[str]
TEMPORARY_DENIALS = ("paused", "budget", "approval")  # waiting can end these


class Resources(TypedDict, total=False):
    paths: Iterable[Path] | None  # relative to the project
    names: Iterable[str]
    leases: Iterable[Lease | int]  # deny unless these are still held


class LeaseOptions(TypedDict, total=False):
    names: Iterable[str]
    shared: bool
    ttl: str  # how long it outlasts the agent's last activity, such as "15m"
    note: str
    work: Work | int | None  # it moves and ends with this


def gate(
    client: BaseClient,
    tool: str,
    input: Any = None,
    *,
    wait: float = 0,
    peek: bool = False,
    **resources: Unpack[Resources],
) -> Operation[Decision]:
    """Ask before a tool call. The decision is true only if the tool may run."""
    return _ask_gate(client, tool, input, wait, {"peek": peek, **resources})


def wait_at_gate(
    client: BaseClient,
    tool: str,
    input: Any = None,
    *,
    timeout: float | None = None,
    **resources: Unpack[Resources],
) -> Operation[Decision]:
    """Wait through a pause or for an approval. Raises `Denied` unless the tool may run.

    Messages stay undelivered, since the agent reads none while it waits here.
    """
    options = _to_json({"peek": True, "through_mail": True, **resources})
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        wait = max(0, min(deadline - time.monotonic(), LONG_POLL))
        decision = yield from _ask_gate(client, tool, input, wait, options)
        if decision:
            return decision
        if decision.cause not in TEMPORARY_DENIALS or time.monotonic() >= deadline:
            denied = Denied(decision.reason)
            denied.decision = decision
            raise denied
        yield 0.1


def _ask_gate(
    client: BaseClient, tool: str, input: object, wait: float, options: Mapping[str, object]
) -> Operation[Decision]:
    body = {"tool": tool, "input": input, **_to_json({**options, "wait": wait or None})}
    data = yield from call(client, "POST", "/gate", body, repeatable=True, wait=wait)
    return from_json(Decision, data)


def take_leases(
    client: BaseClient, *paths: Path, **options: Unpack[LeaseOptions]
) -> Operation[list[Lease]]:
    """Lease files, folders, globs or `names`: all, or none with a `Conflict` naming the holder."""
    wanted = _to_json({"paths": paths, **options})
    granted = yield from call(client, "POST", "/leases", wanted, repeatable=True)
    return [from_json(Lease, lease) for lease in granted["leases"]]


def release(client: BaseClient, *leases: Lease | int) -> Operation[None]:
    """Give leases up. One that has already ended, or moved with its work, is skipped."""
    for lease in leases:
        with suppress(Conflict):
            yield from call(client, "POST", f"/leases/{_id(lease)}/release", repeatable=True)


def open_work(client: BaseClient, title: str, *, key: str | None = None) -> Operation[Work]:
    """Begin a piece of work, held by this agent."""
    new = {"title": title, "key": key or new_idempotency_key()}
    return from_json(Work, (yield from call(client, "POST", "/work", new, repeatable=True)))


def hand_off(
    client: BaseClient, work: Work | int, to: str, state: str, *, timeout: str = "10m"
) -> Operation[Work]:
    """Offer work to a peer. This agent stays responsible until the peer accepts."""
    offer = {"to": to, "state": state, "timeout": timeout}
    result = yield from call(client, "POST", f"/work/{_id(work)}/handoff", offer)
    return from_json(Work, result["work"])


def accept(client: BaseClient, work: Work | int) -> Operation[Work]:
    """Take over offered work, with its leases and its holder's standing corrections."""
    path = f"/work/{_id(work)}/accept"
    return from_json(Work, (yield from call(client, "POST", path, repeatable=True)))


def decline(client: BaseClient, work: Work | int, reason: str = "") -> Operation[Work]:
    path = f"/work/{_id(work)}/decline"
    return from_json(Work, (yield from call(client, "POST", path, {"reason": reason})))


def finish(client: BaseClient, work: Work | int) -> Operation[Work]:
    """End a piece of work, and its leases."""
    path = f"/work/{_id(work)}/finish"
    return from_json(Work, (yield from call(client, "POST", path, repeatable=True)))


def report_usage(
    client: BaseClient,
    *,
    tokens: int | None = None,
    money: "Decimal | float | str | None" = None,
    session: str | None = None,
    key: str | None = None,
) -> Operation[Spend]:
    """Add to this agent's spend. With `session`, the figures are that session's running totals."""
    report = {
        "tokens": tokens,
        "money": None if money is None else str(money),
        "session": session,
        "key": key or (None if session else new_idempotency_key()),  # totals are safe to repeat
    }
    return from_json(Spend, (yield from call(client, "POST", "/usage", report, repeatable=True)))


def _id(thing: Lease | Work | int) -> int:
    return thing.id if isinstance(thing, Lease | Work) else int(thing)


def _to_json(options: Mapping[str, Any]) -> dict[str, object]:
    """One path or name stands for a list of one, and not of its letters."""
    data = {name: value for name, value in options.items() if value is not None}
    for name in data.keys() & {"paths", "names"}:
        values = [data[name]] if isinstance(data[name], str | os.PathLike) else data[name]
        data[name] = [os.fspath(value) for value in values]
    if "leases" in data:
        data["leases"] = [_id(lease) for lease in data["leases"]]
    if "work" in data:
        data["work"] = _id(data["work"])
    return data


def may_need_approval(rules: Iterable[ApprovalRule], tool: str, paths: Iterable[str]) -> bool:
    """For an outage, from cached rules. Only the server knows for sure, so doubt is a yes."""
    named = [_normalize(path) for path in paths]
    return any(
        fnmatchcase(tool.lower(), rule["tool"])
        and (not rule["under"] or any(_overlap(a, b) for a in rule["under"] for b in named))
        for rule in rules
    )


def _normalize(path: str) -> str:
    return "" if path == "." else unicodedata.normalize("NFC", path.casefold()).replace("\\", "/")


def _overlap(one: str, other: str) -> bool:
    return one.startswith(other) or other.startswith(one)
