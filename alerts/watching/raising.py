"""Raising and ending the harness's own alerts."""

from collections import Counter, defaultdict

from django.db.models import QuerySet

from alerts.batch import Origin, build_batch
from alerts.formats.report import Alert as Fact
from alerts.formats.report import Report, Severity, hash_key
from alerts.intake.storing import take_in
from alerts.models import Alert
from alerts.watching.causes import BURST, BURST_COUNT, BURST_WINDOW, CAUSES
from channels_core import needs
from channels_core.entry import Entry
from channels_core.log.transaction import Log
from channels_core.models import LogRow
from channels_core.vocabulary import HARNESS


def own_alerts(team_id: int) -> QuerySet[Alert]:
    """Those that fire now."""
    stream = build_batch(Origin(team_id, HARNESS), Report("fivewire", HARNESS)).stream
    return Alert.objects.filter(stream=stream, stream__gt="", resolved_at=None)  # as indexed


def raise_own(
    log: Log,
    type: str,
    severity: Severity,
    title: str,
    subject: str,
    about: object,
    *,
    body: str = "",
    tell_supervisor: bool = True,
    needs_listing: bool = True,
) -> None:
    graph = log.roster.graph
    supervisor = graph.supervisor(subject) if tell_supervisor and subject in graph.members else None
    labels = {"agent": subject} if subject else {}
    fact = Fact(type, title, severity, body=body, labels=labels, fingerprint=hash_key(type, about))
    origin = Origin(log.team_id, HARNESS, to=supervisor or "")
    take_in(
        log, build_batch(origin, Report("fivewire", HARNESS, [fact])), needs_listing=needs_listing
    )


def follow_record(log: Log, record: Entry) -> None:
    ended = [
        Fact(c.type, "", status="resolved", fingerprint=hash_key(c.type, c.about(record)))
        for c in CAUSES.values()
        if record.kind in c.ended_by
    ]
    if ended:
        take_in(log, build_batch(Origin(log.team_id, HARNESS), Report("fivewire", HARNESS, ended)))
    cause = CAUSES.get(record.kind)
    if cause is None or _is_about_an_alert(log, record):
        return
    title = cause.title.format(subject=record.recipient, ref=record.reply_to, body=record.body)
    listed = needs.open_needs(log.team_id).filter(seq__in=[record.seq, record.reply_to or 0])
    raise_own(
        log,
        *(cause.type, cause.severity, title or cause.type, record.recipient, cause.about(record)),
        tell_supervisor=cause.tell_supervisor,
        needs_listing=not listed.exists(),
    )


def _is_about_an_alert(log: Log, record: Entry) -> bool:
    """An alert about an alert's delivery could die in its turn, and so on for ever."""
    message = log.get(record.reply_to or 0)
    return message is not None and "alert" in message.details


def raise_bursts(log: Log, after_seq: int) -> None:
    """Only the violations' names are told: what was refused must not reach an agent this way."""
    newest = LogRow.objects.filter(team_id=log.team_id, violation__gt="").order_by("-seq")
    if not newest.filter(seq__gt=after_seq).exists():
        return
    recent: dict[str, Counter[str]] = defaultdict(Counter)
    fresh = set()
    for seq, at, sender, violation in newest.values_list("seq", "at", "sender", "violation")[:2000]:
        if at > log.now - BURST_WINDOW:
            recent[sender][violation] += 1
            if seq > after_seq:
                fresh.add(sender)
    for sender in sorted(fresh):
        if recent[sender].total() >= BURST_COUNT:
            names = ", ".join(f"{name} ({n})" for name, n in recent[sender].most_common())
            title = f"{sender} keeps breaking the team's rules"
            raise_own(log, BURST, "warning", title, sender, sender, body=f"In a minute: {names}")
