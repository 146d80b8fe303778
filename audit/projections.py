"""Cases and the search index, which follow the log by cursor so that sending does no work for them.

A job updates each every few seconds, and a reader first catches up with anything newer. The index
learns of redaction and retention from their records, and is rebuilt if it is lost.
"""

from typing import Any

from django.db.models import QuerySet

from audit.models import CaseCursor
from audit.search_terms import index_terms
from audit.sql import START, SearchStore, insert_cases, open_search_store
from audit.transcripts.transcript import FIELDS_RECORD, NOTE_RECORD
from channels_core import sql
from channels_core.entry import Entry
from channels_core.log.chain import REDACTION_RECORD, RETENTION_RECORD
from channels_core.log.history import find_chain_start, head_seq, log_pages
from channels_core.log.transaction import Log, open_log
from channels_core.models import LogRow
from channels_core.vocabulary import Status
from screening.selectors import flags, screened_to

_CASE_BATCH = 10_000  # entries in one transaction, which bounds how long the writer waits
_LAST_SEQ = 2**40 - 1


def sync_cases(team_id: int) -> None:
    """Takes the team's lock only if there is a case to create."""
    behind = any(seqs.exists() for seqs in unsynced_seqs(team_id))
    while behind:
        with open_log(team_id) as log:
            behind = sync_case_batch(log)


def sync_case_batch(log: Log) -> bool:
    """Returns whether there is more."""
    log.flush()
    cursor, screened = _get_cursor(log.team_id), screened_to(log.team_id)
    violations = min(cursor.violations + _CASE_BATCH, log.seq)
    # Never ahead of the violations: a message that is both has one case, under the rule it broke.
    flagged = min(cursor.flags + _CASE_BATCH, screened, violations)
    insert_cases(log.team_id, (cursor.violations, violations), (cursor.flags, flagged))
    CaseCursor(team_id=log.team_id, violations=violations, flags=flagged).save()
    return violations < log.seq or flagged < min(screened, log.seq)


def unsynced_seqs(team_id: int) -> list[QuerySet[Any, int]]:
    """The violations, and the flags, that lie beyond the cursor."""
    cursor = _get_cursor(team_id)
    violations = LogRow.objects.filter(team_id=team_id, seq__gt=cursor.violations, violation__gt="")
    flagged = flags(team_id).filter(seq__gt=cursor.flags)
    return [violations.values_list("seq", flat=True), flagged.values_list("seq", flat=True)]


def _get_cursor(team_id: int) -> CaseCursor:
    return CaseCursor.objects.filter(pk=team_id).first() or CaseCursor(team_id=team_id)


def update_index(team_id: int, limit: int) -> int:
    """Index up to `limit` more entries. Returns how many are still to do."""
    with open_search_store(team_id) as store:
        return head_seq(team_id) - advance_index(store, team_id, limit)


def advance_index(store: SearchStore, team_id: int, limit: int) -> int:
    """Returns the seq up to which the index is complete."""
    if _matches_log(store, team_id) and (seq := store.position()[0]) >= head_seq(team_id):
        return seq
    with store.write_lock() as locked:
        if locked:
            if not _matches_log(store, team_id):
                store.delete(0, _LAST_SEQ)
                store.add([], START)
            if page := next(log_pages(team_id, store.position()[0], limit), None):
                _index_page(store, team_id, page)
        return min(store.position()[0], head_seq(team_id))


def _matches_log(store: SearchStore, team_id: int) -> bool:
    """False after the database was restored from a backup."""
    seq, hash = store.position()
    if entry := sql.fetch_entries(team_id, [seq]).get(seq):
        return entry.hash == hash
    start = find_chain_start(team_id)
    return seq <= (start.seq if start else 0)


def _is_searchable(entry: Entry) -> bool:
    """Messages, and what an imported file holds beside them."""
    return entry.status != Status.RECORD or entry.kind in (NOTE_RECORD, FIELDS_RECORD)


def _index_page(store: SearchStore, team_id: int, page: list[Entry]) -> None:
    records = [entry for entry in page if entry.status == Status.RECORD]
    messages = [(e.seq, index_terms(e)) for e in page if _is_searchable(e)]
    store.add(messages, (page[-1].seq, page[-1].hash))
    kept: set[int] = set()
    for record in records:
        if record.kind == RETENTION_RECORD:
            store.delete(0, record.details["seq"])
            kept = set(map(int, record.details["kept"]))
    redacted = {record.reply_to or 0 for record in records if record.kind == REDACTION_RECORD}
    for entry in sql.fetch_entries(team_id, redacted | kept).values():
        store.delete(entry.seq, entry.seq)
        if _is_searchable(entry):
            store.add([(entry.seq, index_terms(entry))], store.position())
    if redacted:
        store.purge_deleted()
