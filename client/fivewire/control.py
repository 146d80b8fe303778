"""The gate, leases, handoff and usage."""

import math
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeAlias, TypedDict, Unpack

from fivewire.errors import Conflict, Denied
from fivewire.receiving import LONG_POLL
from fivewire.results import Decision, Lease, Spend, Work, shaped
from fivewire.steps import Link, Steps, call

if TYPE_CHECKING:
    from decimal import Decimal

Path: TypeAlias = str | os.PathLike[str]
PASSING = ("paused", "budget", "approval")  # the denials that waiting can end


class Touches(TypedDict, total=False):
    paths: Iterable[Path] | None  # relative to the project
    names: Iterable[str]
    leases: Iterable[Lease | int]  # deny unless these are still held


class Terms(TypedDict, total=False):
    names: Iterable[str]
    shared: bool
    ttl: str  # how long it outlasts the agent's last activity, such as "15m"
    note: str
    work: Work | int | None  # it moves and ends with this


def gate(
    link: Link,
    tool: str,
    input: Any = None,
    *,
    wait: float = 0,
    peek: bool = False,
    **touches: Unpack[Touches],
) -> Steps[Decision]:
    """Ask before a tool call. The answer is true only if the tool may run."""
    return _ask(link, {"tool": tool, "input": input, "peek": peek, **_plain(touches)}, wait)


def wait_at_gate(
    link: Link,
    tool: str,
    input: Any = None,
    *,
    timeout: float | None = None,
    **touches: Unpack[Touches],
) -> Steps[Decision]:
    """Wait through a pause or for an approval. Raises `Denied` unless the tool may run.

    Mail stays undelivered, since the agent reads none while it waits here.
    """
    asked = {"tool": tool, "input": input, "peek": True, "through_mail": True, **_plain(touches)}
    deadline = time.monotonic() + (math.inf if timeout is None else timeout)
    while True:
        decision = yield from _ask(link, asked, max(0, min(deadline - time.monotonic(), LONG_POLL)))
        if decision:
            return decision
        if decision.cause not in PASSING or time.monotonic() >= deadline:
            denied = Denied(decision.reason)
            denied.decision = decision
            raise denied
        yield 0.1


def _ask(link: Link, asked: dict[str, Any], wait: float) -> Steps[Decision]:
    body = asked | {"wait": wait} if wait else asked
    answer = yield from call(link, "POST", "/gate", body, repeatable=True, wait=wait)
    return shaped(Decision, answer)


def take_leases(link: Link, *paths: Path, **terms: Unpack[Terms]) -> Steps[list[Lease]]:
    """Lease files, folders, globs or `names`: all, or none with a `Conflict` naming the holder."""
    wanted = _plain({"paths": paths, **terms})
    granted = yield from call(link, "POST", "/leases", wanted, repeatable=True)
    return [shaped(Lease, lease) for lease in granted["leases"]]


def release(link: Link, *leases: Lease | int) -> Steps[None]:
    """Give leases up. One that has already ended, or moved with its work, is passed over."""
    for lease in leases:
        with suppress(Conflict):
            yield from call(link, "POST", f"/leases/{_id(lease)}/release", repeatable=True)


def open_work(link: Link, title: str, *, key: str | None = None) -> Steps[Work]:
    """Begin a piece of work, held by this agent."""
    new = {"title": title, "key": key or os.urandom(12).hex()}
    return shaped(Work, (yield from call(link, "POST", "/work", new, repeatable=True)))


def hand_off(
    link: Link, work: Work | int, to: str, state: str, *, timeout: str = "10m"
) -> Steps[Work]:
    """Offer work to a peer. This agent stays responsible until the peer accepts."""
    offer = {"to": to, "state": state, "timeout": timeout}
    verdict = yield from call(link, "POST", f"/work/{_id(work)}/handoff", offer)
    return shaped(Work, verdict["work"])


def accept(link: Link, work: Work | int) -> Steps[Work]:
    """Take over offered work, with its leases and its holder's standing corrections."""
    path = f"/work/{_id(work)}/accept"
    return shaped(Work, (yield from call(link, "POST", path, repeatable=True)))


def decline(link: Link, work: Work | int, reason: str = "") -> Steps[Work]:
    path = f"/work/{_id(work)}/decline"
    return shaped(Work, (yield from call(link, "POST", path, {"reason": reason})))


def finish(link: Link, work: Work | int) -> Steps[Work]:
    """End a piece of work, and its leases."""
    path = f"/work/{_id(work)}/finish"
    return shaped(Work, (yield from call(link, "POST", path, repeatable=True)))


def report_usage(
    link: Link,
    *,
    tokens: int | None = None,
    money: "Decimal | float | str | None" = None,
    session: str | None = None,
    key: str | None = None,
) -> Steps[Spend]:
    """Add to this agent's spend. With `session`, the figures are that session's running totals."""
    report = {
        "tokens": tokens,
        "money": None if money is None else str(money),
        "session": session,
        "key": key or (None if session else os.urandom(12).hex()),  # totals are safe to repeat
    }
    return shaped(Spend, (yield from call(link, "POST", "/usage", report, repeatable=True)))


def _id(thing: Lease | Work | int) -> int:
    return thing.id if isinstance(thing, Lease | Work) else int(thing)


def _plain(options: Any) -> dict[str, Any]:
    """Options as JSON. One path or name stands for a list of one, and not of its letters."""
    plain = {name: value for name, value in options.items() if value is not None}
    for name in plain.keys() & {"paths", "names"}:
        given = [plain[name]] if isinstance(plain[name], str | os.PathLike) else plain[name]
        plain[name] = [os.fspath(one) for one in given]
    if "leases" in plain:
        plain["leases"] = [_id(lease) for lease in plain["leases"]]
    if "work" in plain:
        plain["work"] = _id(plain["work"])
    return plain
