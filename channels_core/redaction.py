"""Erasing a body for good. Its digest stays, so the chain still verifies."""

from collections.abc import Iterable

from django.db import connection
from django.db.models import Q

from channels_core import clock, sql
from channels_core.errors import Invalid, NotFound
from channels_core.i18n import Sentence
from channels_core.jobs.queue import schedule
from channels_core.log.chain import REDACTED, REDACTION_RECORD
from channels_core.log.transaction import Log
from channels_core.models import LogRow, SendKey
from channels_core.registry import registry
from channels_core.teams.roster import Actor
from channels_core.text import clean
from channels_core.vocabulary import Role


def redact(log: Log, actor: Actor, seq: int, reason: str = "") -> list[int]:
    """Erase an entry's body, in every copy that a group send made. Returns the seqs erased."""
    log.roster.admit(actor, Role.ADMIN)
    entry = log.get(seq)
    if entry is None:
        raise NotFound(Sentence("There is no entry %(seq)s.", seq=seq))
    if len(reason) > 500:
        raise Invalid(Sentence("reason: it may be 500 characters at most."))
    if entry.redacted:
        return []
    log.flush()
    reach = len(log.roster.spec.members) + 1000
    copies = LogRow.objects.filter(
        team_id=log.team_id,
        seq__range=(seq - reach, seq + reach),
        sender=entry.sender,
        at=entry.at,
        body=entry.body,
    )
    seqs = sorted(copies.values_list("seq", flat=True))
    erase_bodies(log, actor.name, seqs, clean(reason))
    # A key's fingerprint is an unsalted hash of the text, against which a guess could be tried.
    named = Q(verdict__contains=f'"seq":{seq},')
    SendKey.objects.filter(named, team_id=log.team_id, sender=entry.sender).update(fingerprint=b"")
    for copy in seqs:
        for redactor in registry().redactors:
            redactor(log, copy, entry.body)
    log.roster_changed()  # a roster holds standing corrections
    return seqs


def erase_bodies(log: Log, author: str, seqs: Iterable[int], reason: str = "") -> None:
    log.flush()
    for seq in seqs:
        rows = LogRow.objects.filter(team_id=log.team_id, seq=seq).exclude(salt=b"")
        for recipient in list(rows.values_list("recipient", flat=True)):
            rows.update(body=REDACTED, salt=b"")
            log.record(REDACTION_RECORD, author, recipient, ref=seq, body=reason)
    schedule("checkpoint", "", log.now)


def truncate_wal() -> int | None:
    """SQLite keeps a page's older versions in its write-ahead log until that is emptied."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return None
    return None if sql.checkpoint_wal() else clock.now() + 2 * clock.SECOND
