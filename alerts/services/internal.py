"""The alerts that Fivewire raises itself, from log records and from agents' presence."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from operator import attrgetter
from typing import NamedTuple

import orjson
from django.db.models import QuerySet

from alerts import sql
from alerts.batch import Batch, Origin, build_batch
from alerts.formats import report
from alerts.formats.report import Report, Severity, hash_key
from alerts.models import Alert, Memo
from alerts.services.actions import resolve_alerts
from alerts.services.ingest import ingest_batch
from channels_core import clock, needs
from channels_core.entry import Entry
from channels_core.log.transaction import Log
from channels_core.models import LogRow, Member
from channels_core.teams.roster import Roster
from channels_core.validation import write_duration
from channels_core.vocabulary import HARNESS
from control.selectors import team_presence

_reply_to = attrgetter("reply_to")  # a message or a lease


class Trigger(NamedTuple):
    type: str
    severity: Severity
    # Records for which this gives the same value are about the same alert.
    identity: Callable[[Entry], object] = attrgetter("recipient")
    resolved_by: tuple[str, ...] = ()
    title: str = "{body}"
    notify_supervisor: bool = False  # off where the core has notified the agents itself


# By the kind of record that raises the alert.
TRIGGERS = {
    "message.overdue": Trigger(
        "correction.overdue",
        "error",
        _reply_to,
        ("message.acknowledged", "message.answered", "correction.withdrawn", "need.dismissed"),
        "{subject} has not acknowledged a human's message ({ref})",
        notify_supervisor=True,
    ),
    "message.dead": Trigger(
        "delivery.dead",
        "error",
        _reply_to,
        ("message.acknowledged", "message.retried", "need.dismissed"),
        "{subject} never acknowledged message {ref}, which is no longer delivered",
        notify_supervisor=True,
    ),
    "lease.conflict": Trigger(
        "lease.conflict", "warning", _reply_to, ("lease.released", "lease.forced", "lease.expired")
    ),
    "handoff.timed_out": Trigger("handoff.timed_out", "warning", attrgetter("seq")),
    "budget.low": Trigger("budget.low", "warning", resolved_by=("budget.restored", "budget.spent")),
    "budget.spent": Trigger("budget.spent", "error", resolved_by=("budget.restored", "budget.low")),
    "loop.held": Trigger("loop.held", "error", resolved_by=("loop.released",)),
    "receiver.failing": Trigger(
        "receiver.failing",
        "error",
        lambda record: record.details["receiver"],
        ("receiver.recovered", "receiver.deleted"),
    ),
}
_LOST = "agent.lost"
_BURST = "violations.burst"
_BURST_COUNT, _BURST_WINDOW = 5, clock.MINUTE
# These also resolve when they have not fired again for this long.
_RESOLVE_TIMEOUTS = {
    _BURST: 5 * clock.MINUTE,
    "lease.conflict": clock.HOUR,
    "handoff.timed_out": clock.DAY,
}


def _batch(team_id: int, alerts: list[report.Alert], to: str = "") -> Batch:
    return build_batch(Origin(team_id, HARNESS, to), Report("fivewire", HARNESS, alerts))


def firing_internal_alerts(team_id: int) -> QuerySet[Alert]:
    stream = _batch(team_id, []).stream
    return Alert.objects.filter(stream=stream, stream__gt="", resolved_at=None)  # as indexed


def raise_internal_alert(
    log: Log,
    type: str,
    severity: Severity,
    title: str,
    subject: str,
    identity: object,
    *,
    body: str = "",
    notify_supervisor: bool = True,
    needs_listing: bool = True,
) -> None:
    graph = log.roster.graph
    owner = graph.supervisor(subject) if notify_supervisor and subject in graph.members else None
    labels, key = {"agent": subject} if subject else {}, hash_key(type, identity)
    alert = report.Alert(type, title, severity, body=body, labels=labels, fingerprint=key)
    ingest_batch(log, _batch(log.team_id, [alert], owner or ""), needs_listing)


def resolve_internal_alerts(log: Log, titles: Collection[str], by: str) -> None:
    firing = firing_internal_alerts(log.team_id).filter(title__in=titles)
    for pk, title in firing.values_list("pk", "title"):
        resolve_alerts(log, [pk], by, title)


def apply_triggers(log: Log, record: Entry) -> None:
    resolved = [
        report.Alert(
            t.type, "", status="resolved", fingerprint=hash_key(t.type, t.identity(record))
        )
        for t in TRIGGERS.values()
        if record.kind in t.resolved_by
    ]
    if resolved:
        ingest_batch(log, _batch(log.team_id, resolved))
    if (trigger := TRIGGERS.get(record.kind)) is None:
        return
    if (message := log.get(record.reply_to or 0)) and "alert" in message.details:
        return  # an alert about an alert's delivery could fail in its turn, and so on for ever
    title = trigger.title.format(subject=record.recipient, ref=record.reply_to, body=record.body)
    listed = needs.open_needs(log.team_id).filter(seq__in=[record.seq, record.reply_to or 0])
    raise_internal_alert(
        *(log, trigger.type, trigger.severity, title or trigger.type),
        subject=record.recipient,
        identity=trigger.identity(record),
        notify_supervisor=trigger.notify_supervisor,
        needs_listing=not listed.exists(),
    )


def raise_violation_bursts(log: Log, after_seq: int) -> None:
    """Names only the violations, since refused text must not reach an agent this way."""
    newest = LogRow.objects.filter(team_id=log.team_id, violation__gt="").order_by("-seq")
    if not newest.filter(seq__gt=after_seq).exists():
        return
    recent: dict[str, Counter[str]] = defaultdict(Counter)
    senders = set()
    for seq, at, sender, violation in newest.values_list("seq", "at", "sender", "violation")[:2000]:
        if at > log.now - _BURST_WINDOW:
            recent[sender][violation] += 1
            if seq > after_seq:
                senders.add(sender)
    for sender in sorted(senders):
        if recent[sender].total() >= _BURST_COUNT:
            names = ", ".join(f"{name} ({n})" for name, n in recent[sender].most_common())
            title, body = f"{sender} keeps breaking the team's rules", f"In a minute: {names}"
            raise_internal_alert(log, _BURST, "warning", title, sender, sender, body=body)


def find_timeouts(roster: Roster) -> tuple[list[str], list[tuple[int, str]]]:
    """What time alone has changed: newly lost agents, and the ids and titles of expired alerts."""
    lost = {name: p.seen_at for name, p in team_presence(roster).items() if p.lost}
    removed = Member.objects.filter(team_id=roster.team_id, active=False)
    firing, expired = firing_internal_alerts(roster.team_id), []
    for pk, type, title, labels, last_at in firing.values_list(
        "pk", "group__type", "title", "labels", "last_at"
    ):
        agent = orjson.loads(labels).get("agent", "")
        if (
            (type == _LOST and agent not in lost)
            or last_at + _RESOLVE_TIMEOUTS.get(type, Memo.FOREVER) <= clock.now()
            or (agent and agent not in roster.spec.members and removed.filter(name=agent).exists())
        ):
            expired.append((pk, title))
    # Kept apart from the alert, which must stay resolved if an operator resolves it.
    memos = Memo.objects.filter(team_id=roster.team_id, key__in=[f"lost {name}" for name in lost])
    raised = dict(memos.values_list("key", "value"))
    return [name for name, at in lost.items() if raised.get(f"lost {name}") != str(at)], expired


def apply_timeouts(log: Log) -> None:
    newly_lost, expired = find_timeouts(log.roster)
    for pk, title in expired:
        resolve_alerts(log, [pk], HARNESS, title)
    presence = team_presence(log.roster) if newly_lost else {}
    for name in newly_lost:
        duration = write_duration(log.roster.spec.limits.lost_after)
        title = f"{name} is lost: no activity for {duration}"
        raise_internal_alert(log, _LOST, "error", title, name, name)
        sql.set_memo(log, f"lost {name}", presence[name].seen_at, Memo.FOREVER)
