"""Writing a planned import as a new, read-only team: all of it or nothing."""

from typing import Any

from audit.importing.planning import Plan
from audit.importing.staging import Stage, discard_unpublished, short_step
from audit.importing.transcript import FIELDS, NOTE, Line, as_text
from channels_core import clock
from channels_core.entry import Entry
from channels_core.log.transaction import Log
from channels_core.models import Delivery, LogRow, Team
from channels_core.redaction import erase_bodies
from channels_core.text import clean
from channels_core.vocabulary import HARNESS, Kind, MemberType, Route, Status

_STEP_LINES, _STEP_CHARACTERS, _STEP_ERASURES = 500, 1_000_000, 50  # in one transaction
_RECEIPTS = {
    "message.delivered": "delivered_at",
    "message.acknowledged": "acknowledged_at",
    "message.answered": "answered_at",
    "correction.withdrawn": "withdrawn_at",
}


def store(plan: Plan, source: str, importer: str = HARNESS) -> Team:
    now, lines = clock.now(), plan.transcript.lines
    start = min(max(next((line.at for line in lines if line.at), now), 1), now)
    stage = Stage(plan.spec, importer, start)
    log = stage.log
    try:
        log.now = start
        written = _write(log, plan, now)
        log.now = now
        _settle(stage, written)
        stage.team.imported = origin = {
            "format": plan.transcript.format,
            "source": clean(source)[:200],
            "entries": plan.transcript.entries,
            "at": now,
            "names": {name: _storable(original) for original, name in plan.names.items()},
        }
        log.record("import.finished", importer, data=origin)
        stage.publish()
    except BaseException:
        discard_unpublished(log.team_id)
        raise
    return stage.team


def _storable(name: str) -> str:
    """Still unique if it had to be changed."""
    return name if clean(name) == name else ascii(name)


def _write(log: Log, plan: Plan, now: int) -> list[tuple[Line, Entry]]:
    seqs: dict[object, int] = {}
    written, size = [], 0
    for line, ruled in zip(plan.transcript.lines, plan.rulings, strict=True):
        log.now = min(max(log.now, line.at or 0), now)  # the log is searched by bisection on time
        sender, recipient = plan.names.get(line.sender, HARNESS), plan.names.get(line.recipient, "")
        body, reply_to = clean(line.body), seqs.get(line.reply_to)
        origin: dict[str, Any] = {"label": clean(line.label)[:60], "at": line.at}
        data: dict[str, Any] = {"imported": origin}
        if ruled is None:
            origin["label"] = origin["label"] or "to itself"
            entry = log.record(NOTE, sender, recipient, ref=reply_to, body=body, data=data)
        else:
            kind, ruling = ruled
            origin |= {"kind_inferred": line.kind is None, "ruled": line.ruling is not None}
            if ruling.violation:
                data["reason"] = ruling.reason
            if line.released_by:
                data["released_by"] = plan.names.get(line.released_by, "")
            cites = seqs.get(line.cites)
            entry = log.write(ruling, kind, sender, recipient, body, reply_to, cites, data)
        if line.rest:
            fields = log.record(FIELDS, HARNESS, ref=entry.seq, body=clean(as_text(line.rest)))
            size += len(fields.body)
        if line.key is not None:
            seqs[line.key] = entry.seq
        written.append((line, entry))
        size += len(body)
        if size > _STEP_CHARACTERS or len(written) % _STEP_LINES == 0:
            _save(log)
            size = 0
    _save(log)
    return written


def _save(log: Log) -> None:
    """Nothing waits in an inbox."""
    with short_step():
        log.flush()
        Delivery.objects.filter(team_id=log.team_id).delete()


def _settle(stage: Stage, written: list[tuple[Line, Entry]]) -> None:
    """Only receipts that the file itself records are kept."""
    log = stage.log
    receipts: dict[int | None, Delivery] = {}
    for line, entry in written:
        if entry.status == Status.ACCEPTED:
            if entry.kind == Kind.GOAL and entry.route == Route.SUPERVISE:
                stage.members[entry.recipient].goal_seq = entry.seq
            if entry.sender_type == MemberType.HUMAN and line.ruling:
                receipts[entry.seq] = _closed_delivery(log, entry)
        elif line.is_note and line.label in _RECEIPTS and entry.reply_to in receipts:
            setattr(receipts[entry.reply_to], _RECEIPTS[line.label], entry.at)
    for delivery in receipts.values():
        delivery.acknowledged_at = delivery.acknowledged_at or delivery.answered_at
        delivery.delivered_at = delivery.delivered_at or delivery.acknowledged_at
        if delivery.delivered_at:
            delivery.state = Delivery.ACKNOWLEDGED if delivery.acknowledged_at else "delivered"
    kept = list(receipts.values())
    for first in range(0, len(kept), _STEP_LINES):
        with short_step():
            Delivery.objects.bulk_create(kept[first : first + _STEP_LINES])
    redacted = [entry.seq for line, entry in written if line.redacted]
    for first in range(0, len(redacted), _STEP_ERASURES):
        with short_step():
            some = redacted[first : first + _STEP_ERASURES]
            erase_bodies(log, HARNESS, some, "It was redacted before the import.")


def _closed_delivery(log: Log, entry: Entry) -> Delivery:
    return Delivery(
        team_id=log.team_id,
        seq=entry.seq,
        recipient=entry.recipient,
        lane=entry.recipient_channel,
        size=len(entry.body),
        from_human=True,
        state="queued",  # not open, so no inbox holds it
    )


def redact_imported_fields(log: Log, seq: int, _: str) -> None:
    """They may repeat the body, as a summary does."""
    rows = LogRow.objects.filter(team_id=log.team_id, seq=seq + 1, kind=FIELDS, reply_to=seq)
    if log.roster.imported and rows.exists():
        erase_bodies(log, HARNESS, [seq + 1])
