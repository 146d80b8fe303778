"""The index trails the log by cursor, and learns of redactions and pruning from their records."""

from audit.importing.transcript import FIELDS, NOTE
from audit.search.stores import START, Store, open_store
from audit.search.terms import index_terms
from channels_core import sql
from channels_core.entry import Entry
from channels_core.log.chain import REDACTION_RECORD, RETENTION_RECORD
from channels_core.log.history import find_chain_start, head_seq, log_pages
from channels_core.vocabulary import Status

_LAST_SEQ = 2**40 - 1


def catch_up(team_id: int, most: int) -> int:
    """Index up to `most` more entries. Returns how many are still to do."""
    with open_store(team_id) as store:
        return head_seq(team_id) - advance(store, team_id, most)


def advance(store: Store, team_id: int, most: int) -> int:
    """The seq up to which the index is complete afterwards."""
    if _is_of_this_log(store, team_id) and (seq := store.position()[0]) >= head_seq(team_id):
        return seq
    with store.writing() as may_write:
        if may_write:
            if not _is_of_this_log(store, team_id):
                store.drop(0, _LAST_SEQ)
                store.add([], START)
            if page := next(log_pages(team_id, store.position()[0], most), None):
                _index(store, team_id, page)
        return min(store.position()[0], head_seq(team_id))


def _is_of_this_log(store: Store, team_id: int) -> bool:
    """False after the database was restored from a backup."""
    seq, hash = store.position()
    if entry := sql.fetch_entries(team_id, [seq]).get(seq):
        return entry.hash == hash
    floor = find_chain_start(team_id)
    return seq <= (floor.seq if floor else 0)


def _is_searchable(entry: Entry) -> bool:
    """Messages, and what an imported file holds beside them."""
    return entry.status != Status.RECORD or entry.kind in (NOTE, FIELDS)


def _index(store: Store, team_id: int, page: list[Entry]) -> None:
    records = [entry for entry in page if entry.status == Status.RECORD]
    messages = [(e.seq, index_terms(e)) for e in page if _is_searchable(e)]
    store.add(messages, (page[-1].seq, page[-1].hash))
    kept: set[int] = set()
    for record in records:
        if record.kind == RETENTION_RECORD:
            store.drop(0, record.details["seq"])
            kept = set(map(int, record.details["kept"]))
    redacted = {record.reply_to or 0 for record in records if record.kind == REDACTION_RECORD}
    for entry in sql.fetch_entries(team_id, redacted | kept).values():
        store.drop(entry.seq, entry.seq)
        if _is_searchable(entry):
            store.add([(entry.seq, index_terms(entry))], store.position())
    if redacted:
        store.wipe_traces()
