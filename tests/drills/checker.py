"""Compares what the server accepted with what the log, the inboxes and the pages hold."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import NamedTuple


class Message(NamedTuple):
    seq: int
    sender: str
    recipient: str
    channel: str  # the recipient's
    body: str


_lists = partial(defaultdict, list)


@dataclass
class History:
    # By stream, in the order of sending. A stream waits for one response before its next send, or
    # sends down one socket.
    accepted: dict[str, list[Message]] = field(default_factory=_lists)
    # By member, as handed out. A repeat is left out only if its acknowledgement was unconfirmed.
    inboxes: dict[str, list[Message]] = field(default_factory=_lists)
    # By (member, channel, whose page): runs of seqs. A page far behind starts a new run.
    pages: dict[tuple[str, str, str], list[list[int]]] = field(default_factory=_lists)
    log: list[Message] = field(default_factory=list)
    # Each agent's pauses, as the seqs of the records that began and ended them.
    pauses: dict[str, list[tuple[int, int]]] = field(default_factory=_lists)
    # Titles: of alerts that were accepted, that are stored, whose timer fired, and that went out.
    alerts: list[str] = field(default_factory=list)
    alerts_stored: list[str] = field(default_factory=list)
    alerts_escalated: list[str] = field(default_factory=list)
    alerts_sent_out: set[str] = field(default_factory=set)


def find_anomalies(history):
    accepted = [message for stream in history.accepted.values() for message in stream]
    yield from _same("the log", accepted, history.log)
    for stream, messages in history.accepted.items():
        yield from _ordered(f"the log, for {stream}", [message.seq for message in messages])
    for member in history.inboxes.keys() | {message.recipient for message in accepted}:
        held = history.inboxes.get(member, [])
        yield from _same(f"{member}'s inbox", [m for m in accepted if m.recipient == member], held)
        for sender, channel in {(message.sender, message.channel) for message in held}:
            seqs = [m.seq for m in held if (m.sender, m.channel) == (sender, channel)]
            yield from _ordered(f"{member}'s inbox, from {sender}", seqs)
    for (member, channel, whose), runs in history.pages.items():
        seqs = sorted(m.seq for m in accepted if (m.recipient, m.channel) == (member, channel))
        yield from _page(f"{whose} of {member}'s {channel} pane", seqs, runs)
    for agent, pauses in history.pauses.items():
        sent = [message for message in history.log if message.sender == agent]
        if slipped := [m for m in sent if any(start < m.seq < end for start, end in pauses)]:
            yield _anomaly("the log", "sent while paused", slipped)
    yield from _same("the stored alerts", history.alerts, history.alerts_stored)
    yield from _same("the escalations", history.alerts, history.alerts_escalated)
    yield from _same("the receiver", history.alerts, history.alerts_sent_out)


def _same(place, expected, held):
    expected, held = set(expected), Counter(held)
    for problem, items in [
        ("lost", expected - held.keys()),
        ("doubled", [item for item, count in held.items() if count > 1]),
        ("never accepted", held.keys() - expected),
    ]:
        if items:
            yield _anomaly(place, problem, items)


def _ordered(place, seqs):
    if late := [second for first, second in pairwise(seqs) if second < first]:
        yield _anomaly(place, "out of order", late)


def _page(place, seqs, runs):
    """A page may skip to the newest rows, but no run has a gap and the last reaches the end."""
    for number, run in enumerate(runs, 1):
        first = min(run, default=0) if number > 1 else 0
        last = max(run, default=0) if number < len(runs) else max(seqs, default=0)
        yield from _same(place, [seq for seq in seqs if first <= seq <= last], run)
        yield from _ordered(place, run)


def _anomaly(place, problem, items):
    return f"{place}: {len(items)} {problem}, first {min(items)!r:.200}"
