"""The audit's raw SQL: the statements behind the dashboard and cases, and the search index.

Timings against the ORM are for 50,000 messages and 48 bars on SQLite.

The index is FTS5 in a file beside SQLite's, or a `tsvector` table in PostgreSQL; the ORM knows
neither. It shares no lock with the log, so indexing never blocks the writer.
"""

import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection, transaction

from audit.search_terms import Term
from channels_core import sql
from channels_core.log.history import find_chain_start

SeqRange = tuple[int, int]  # the entries after the first seq, up to the second
Position = tuple[int, bytes]  # the last entry indexed, and its hash
START: Position = (0, b"")

_INSERT_CASES = (
    "INSERT INTO review_case (team_id, seq, type, sender, recipient) "
    "SELECT team_id, seq, {type}, sender, recipient FROM {table} "
    "WHERE team_id = %s AND seq > %s AND seq <= %s AND {wanted} ON CONFLICT DO NOTHING"
)
_VIOLATIONS = _INSERT_CASES.format(type="violation", table="log", wanted="violation > ''")
_FLAGS = _INSERT_CASES.format(type="label", table="finding", wanted="label <> 'unchecked'")
_IN_RANGE = "team_id = %s AND seq > low AND seq <= high"

# Each time takes every halving stride that still lands before it. A stride past the head finds
# no row.
_SEQS_BEFORE = """
WITH RECURSIVE times(at) AS (VALUES {times}), walk(at, seq, stride) AS (
    SELECT at, CAST(%s AS bigint), CAST(%s AS bigint) FROM times
    UNION ALL
    SELECT at, CASE WHEN (
        SELECT log.at FROM log WHERE team_id = %s AND log.seq = walk.seq + stride
    ) < at THEN seq + stride ELSE seq END, stride / 2 FROM walk WHERE stride > 0
)
SELECT at, seq FROM walk WHERE stride = 0
"""


def insert_cases(team_id: int, violations: SeqRange, flags: SeqRange) -> None:
    """7 ms under the team's lock, against 120 for `bulk_create`."""
    sql.run(_VIOLATIONS, team_id, *violations)
    sql.run(_FLAGS, team_id, *flags)


def seqs_before(team_id: int, times: Sequence[int], head: int) -> list[int]:
    """For each time the last entry before it, from the start of the retained log up to `head`.

    One statement does all the bisections: 1 ms, against 9 for `seq_at` on each.
    """
    start = find_chain_start(team_id)
    query = _SEQS_BEFORE.format(times=",".join(["(CAST(%s AS bigint))"] * len(times)))
    found = dict(sql.run(query, *times, start.seq if start else 0, 1 << head.bit_length(), team_id))
    return [min(found[at], head) for at in times]


def count_messages(team_id: int, ranges: Sequence[SeqRange]) -> list[int]:
    """`seq` has no gaps, so only records are counted: 0.1 ms, against 10 for a query a bar."""
    records = f"SELECT COUNT(*) FROM log WHERE {_IN_RANGE} AND status = 'record'"
    return [count for (count,) in sql.run(_for_each(ranges, f"high - low - ({records})"), team_id)]


def count_cases_by_type(
    team_id: int, ranges: Sequence[SeqRange], types: list[str], sender: str
) -> list[dict[str, int]]:
    """Counts along the index: 0.4 ms, against 19 for a GROUP BY a bar."""
    one = (
        f"(SELECT COUNT(*) FROM review_case WHERE {_IN_RANGE} AND type = %s "
        f"AND decision <> 'dismissed'{' AND sender = %s' if sender else ''})"
    )
    values = [value for type in types for value in (team_id, type, *filter(None, [sender]))]
    rows = sql.run(_for_each(ranges, ", ".join([one] * len(types))), *values)
    return [{type: n for type, n in zip(types, row, strict=True) if n} for row in rows]


def _for_each(ranges: Sequence[SeqRange], columns: str) -> str:
    rows = ",".join(f"({bar:d}, {low:d}, {high:d})" for bar, (low, high) in enumerate(ranges))
    return f"WITH bars(bar, low, high) AS (VALUES {rows}) SELECT {columns} FROM bars ORDER BY bar"


class _SqliteStore:
    _SCHEMA = """
        PRAGMA journal_mode=WAL;
        CREATE VIRTUAL TABLE IF NOT EXISTS terms
            USING fts5(text, tokenize=ascii, detail=none, columnsize=0);
        CREATE TABLE IF NOT EXISTS position (team_id INTEGER PRIMARY KEY, seq, hash);
    """
    _MAX_EXPANSIONS = 30

    def __init__(self, file: sqlite3.Connection, team_id: int) -> None:
        self._file, self._team_id = file, team_id
        self._base = team_id << 40  # each team has its own range of row ids
        if not file.execute("SELECT 1 FROM sqlite_master WHERE name = 'position'").fetchone():
            file.executescript(self._SCHEMA)
        file.executescript("PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON")

    @contextmanager
    def write_lock(self) -> Iterator[bool]:
        """A transaction, and whether this caller got the lock."""
        try:
            self._file.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
        with self._file:
            yield self._file.in_transaction

    def position(self) -> Position:
        query = "SELECT seq, hash FROM position WHERE team_id = ?"
        return self._file.execute(query, [self._team_id]).fetchone() or START

    def add(self, rows: list[tuple[int, str]], position: Position) -> None:
        if rows:
            values = [value for seq, text in rows for value in (self._base + seq, text)]
            slots = ",".join(["(?,?)"] * len(rows))
            self._file.execute(f"INSERT INTO terms (rowid, text) VALUES {slots}", values)
        self._file.execute("REPLACE INTO position VALUES (?,?,?)", [self._team_id, *position])

    def delete(self, first: int, last: int) -> None:
        bounds = [self._base + first, self._base + last]
        self._file.execute("DELETE FROM terms WHERE rowid BETWEEN ? AND ?", bounds)

    def purge_deleted(self) -> None:
        # FTS5 deletes by adding a marker; only a merge removes the words themselves.
        self._file.execute("INSERT INTO terms (terms) VALUES ('optimize')")

    def find(self, terms: Collection[Term], first: int, last: int, limit: int) -> list[int]:
        self._file.execute(
            "CREATE VIRTUAL TABLE IF NOT EXISTS temp.words USING fts5vocab(main, terms, instance)"
        )
        query = " AND ".join(f"({self._expand_prefix(term)})" for term in terms)
        rows = self._file.execute(
            "SELECT rowid FROM terms WHERE terms MATCH ? AND rowid BETWEEN ? AND ? "
            "ORDER BY rowid DESC LIMIT ?",
            [query, self._base + first, self._base + last, limit],
        )
        return [rowid - self._base for (rowid,) in rows]

    def _expand_prefix(self, term: Term) -> str:
        """FTS5 gathers every hit of a prefix before it gives one. Whole words it reads lazily."""
        words, after = [term.text], "SELECT term FROM words WHERE term >= ? LIMIT 1"
        while term.is_prefix:
            word = self._file.execute(after, [words[-1] + " "]).fetchone()
            if not word or not word[0].startswith(term.text):
                break
            if len(words) == self._MAX_EXPANSIONS:
                return f'"{term.text}"*'
            words.append(word[0])
        return " OR ".join(f'"{word}"' for word in words)


class _PostgresStore:
    _LOCK_CLASS = 5  # the first half of the advisory lock's key; the team is the second
    _RECENT_ROWS = 20_000

    def __init__(self, team_id: int) -> None:
        self._team_id = team_id

    @contextmanager
    def write_lock(self) -> Iterator[bool]:
        with transaction.atomic():
            query = "SELECT pg_try_advisory_xact_lock(%s, %s)"
            yield sql.run(query, self._LOCK_CLASS, self._team_id)[0][0]

    def position(self) -> Position:
        rows = sql.run("SELECT seq, hash FROM search_position WHERE team_id = %s", self._team_id)
        return rows[0] if rows else START

    def add(self, rows: list[tuple[int, str]], position: Position) -> None:
        sql.insert("search_terms", ("seq", "terms"), self._team_id, rows)
        sql.run(
            "INSERT INTO search_position VALUES (%s, %s, %s) "
            "ON CONFLICT (team_id) DO UPDATE SET seq = excluded.seq, hash = excluded.hash",
            *(self._team_id, *position),
        )

    def delete(self, first: int, last: int) -> None:
        query = "DELETE FROM search_terms WHERE team_id = %s AND seq BETWEEN %s AND %s"
        sql.run(query, self._team_id, first, last)

    def purge_deleted(self) -> None:
        """PostgreSQL's autovacuum does this."""

    def find(self, terms: Collection[Term], first: int, last: int, limit: int) -> list[int]:
        query = " & ".join(f"'{term.text}'{':*' * term.is_prefix}" for term in terms)
        # GIN cannot return hits in order, and a common word has too many to sort. So the newest
        # rows are read in order, and GIN is asked only for what is rare among them.
        recent = max(first, last - self._RECENT_ROWS + 1)
        rows = sql.run(
            "SELECT seq FROM (SELECT seq, terms FROM search_terms WHERE team_id = %s "
            "AND seq BETWEEN %s AND %s ORDER BY seq DESC OFFSET 0) newest "
            "WHERE terms @@ %s::tsquery ORDER BY seq DESC LIMIT %s",
            *(self._team_id, recent, last, query, limit),
        )
        if len(rows) < limit and recent > first:
            rows += sql.run(
                "SELECT seq FROM search_terms WHERE team_id = %s AND seq >= %s AND seq < %s "
                "AND terms @@ %s::tsquery ORDER BY seq + 0 DESC LIMIT %s",
                *(self._team_id, first, recent, query, limit - len(rows)),
            )
        return [seq for (seq,) in rows]


SearchStore = _SqliteStore | _PostgresStore


@contextmanager
def open_search_store(team_id: int) -> Iterator[SearchStore]:
    if connection.vendor == "postgresql":
        yield _PostgresStore(team_id)
        return
    path = Path(f"{connection.settings_dict['NAME']}-search")
    if not path.exists():
        path.touch(0o600)
    with closing(sqlite3.connect(path, timeout=0.2, isolation_level=None)) as file:
        yield _SqliteStore(file, team_id)
