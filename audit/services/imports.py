"""Writing a planned import as a new, read-only team: all of it or nothing.

The log is written in short transactions, so that live teams never wait for long. Between the first
and the last, the team has no row, head or members. Its entries lie under an id that nothing else
knows, so no page, command or job can see half an import.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from audit.transcripts.plan import ImportPlan
from audit.transcripts.transcript import FIELDS_RECORD, NOTE_RECORD, Line, as_text
from channels_core import clock
from channels_core.entry import Entry
from channels_core.errors import Conflict
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log
from channels_core.models import Delivery, Head, LogRow, Member, Team
from channels_core.redaction import erase_bodies
from channels_core.team_changes import check_name_is_free, create_team
from channels_core.teams.spec import TeamSpec
from channels_core.text import clean
from channels_core.vocabulary import HARNESS, Kind, MemberType, Route, Status

# The most that one transaction does.
_BATCH_LINES, _BATCH_CHARACTERS, _BATCH_ERASURES, _BATCH_DELETES = 500, 1_000_000, 50, 200
_RECEIPTS = {
    "message.delivered": "delivered_at",
    "message.acknowledged": "acknowledged_at",
    "message.answered": "answered_at",
    "correction.withdrawn": "withdrawn_at",
}


class StagedTeam:
    def __init__(self, spec: TeamSpec, creator: str, at: int) -> None:
        with transaction.atomic():
            team_id = create_team(spec, creator, at=at).pk
            self.log = Log(team_id)
            self.team, self._head = Team.objects.get(pk=team_id), Head.objects.get(pk=team_id)
            members = Member.objects.filter(team_id=team_id)
            self.members = {member.name: member for member in members}
            members.delete()
            for model in (Head, Team):
                model.objects.filter(pk=team_id).delete()
            # In case this process is killed.
            schedule("import.discard", str(team_id), clock.now() + clock.HOUR, team_id=team_id)

    def publish(self) -> None:
        team, log = self.team, self.log
        with transaction.atomic():
            check_name_is_free(team.name)
            team.save(force_insert=True)
            self._head.save(force_insert=True)
            Member.objects.bulk_create(self.members.values())
            log.roster_changed()
            if LogRow.objects.filter(team_id=team.pk).count() != log.seq:
                raise Conflict(Sentence("The import took over an hour and was given up."))
            log.close()


def import_team(plan: ImportPlan, source: str, importer: str = HARNESS) -> Team:
    now, lines = clock.now(), plan.transcript.lines
    start = min(max(next((line.at for line in lines if line.at), now), 1), now)
    stage = StagedTeam(plan.spec, importer, start)
    log = stage.log
    try:
        log.now = start
        written = _write_lines(log, plan, now)
        log.now = now
        _restore_state(stage, written)
        stage.team.imported = origin = {
            "format": plan.transcript.format,
            "source": clean(source)[:200],
            "entries": plan.transcript.entries,
            "at": now,
            "names": {name: _storable_name(original) for original, name in plan.names.items()},
        }
        log.record("import.finished", importer, data=origin)
        stage.publish()
    except BaseException:
        discard_staged_team(log.team_id)
        raise
    return stage.team


def _storable_name(name: str) -> str:
    """Still unique if it had to be changed."""
    return name if clean(name) == name else ascii(name)


def _write_lines(log: Log, plan: ImportPlan, now: int) -> list[tuple[Line, Entry]]:
    seqs: dict[object, int] = {}
    written, size = [], 0
    for line, decided in zip(plan.transcript.lines, plan.decisions, strict=True):
        log.now = min(max(log.now, line.at or 0), now)  # the log is searched by bisection on time
        sender, recipient = plan.names.get(line.sender, HARNESS), plan.names.get(line.recipient, "")
        body, reply_to = clean(line.body), seqs.get(line.reply_to)
        origin: dict[str, object] = {"label": clean(line.label)[:60], "at": line.at}
        data: dict[str, object] = {"imported": origin}
        if decided is None:
            origin["label"] = origin["label"] or "to itself"
            entry = log.record(NOTE_RECORD, sender, recipient, ref=reply_to, body=body, data=data)
        else:
            kind, decision = decided
            origin |= {"kind_inferred": line.kind is None, "ruled": line.decision is not None}
            if decision.violation:
                data["reason"] = decision.reason
            if line.released_by:
                data["released_by"] = plan.names.get(line.released_by, "")
            cites = seqs.get(line.cites)
            entry = log.write(decision, kind, sender, recipient, body, reply_to, cites, data)
        if line.extra:
            extra = clean(as_text(line.extra))
            size += len(log.record(FIELDS_RECORD, HARNESS, ref=entry.seq, body=extra).body)
        if line.key is not None:
            seqs[line.key] = entry.seq
        written.append((line, entry))
        size += len(body)
        if size > _BATCH_CHARACTERS or len(written) % _BATCH_LINES == 0:
            _flush(log)
            size = 0
    _flush(log)
    return written


def _flush(log: Log) -> None:
    """Deletes the deliveries again, since no imported message waits in an inbox."""
    with _short_transaction():
        log.flush()
        Delivery.objects.filter(team_id=log.team_id).delete()


def _restore_state(stage: StagedTeam, written: list[tuple[Line, Entry]]) -> None:
    """Goals, the receipts that the file itself records, and its redactions."""
    log = stage.log
    receipts: dict[int | None, Delivery] = {}
    for line, entry in written:
        if entry.status == Status.ACCEPTED:
            if entry.kind == Kind.GOAL and entry.route == Route.SUPERVISE:
                stage.members[entry.recipient].goal_seq = entry.seq
            if entry.sender_type == MemberType.HUMAN and line.decision:
                receipts[entry.seq] = _closed_delivery(log, entry)
        elif line.is_note and line.label in _RECEIPTS and entry.reply_to in receipts:
            setattr(receipts[entry.reply_to], _RECEIPTS[line.label], entry.at)
    for delivery in receipts.values():
        delivery.acknowledged_at = delivery.acknowledged_at or delivery.answered_at
        delivery.delivered_at = delivery.delivered_at or delivery.acknowledged_at
        if delivery.delivered_at:
            delivery.state = Delivery.ACKNOWLEDGED if delivery.acknowledged_at else "delivered"
    kept = list(receipts.values())
    for first in range(0, len(kept), _BATCH_LINES):
        with _short_transaction():
            Delivery.objects.bulk_create(kept[first : first + _BATCH_LINES])
    redacted = [entry.seq for line, entry in written if line.redacted]
    for first in range(0, len(redacted), _BATCH_ERASURES):
        with _short_transaction():
            some = redacted[first : first + _BATCH_ERASURES]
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


@contextmanager
def _short_transaction() -> Iterator[None]:
    """A transaction, then a sleep as long: SQLite keeps no queue, so other writers need a gap."""
    with transaction.atomic():
        began = time.monotonic()
        yield
    time.sleep(time.monotonic() - began)


def discard_staged_team(team_id: int) -> None:
    for model in (LogRow, Delivery):
        rows = model.objects.filter(team_id=team_id)
        while seqs := list(rows.values_list("seq", flat=True)[:_BATCH_DELETES]):
            with _short_transaction():
                if Head.objects.filter(pk=team_id).exists():
                    return
                rows.filter(seq__in=seqs).delete()
