"""The search index's storage: FTS5 in a file beside SQLite's, or a table in PostgreSQL.

Both need raw SQL, since the ORM knows neither FTS5 nor a `tsvector` table without a model.
Neither shares a lock with the log, so indexing never blocks the writer. An index holds nothing
that the log does not, and is rebuilt if it is lost.
"""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Protocol

from django.db import connection, transaction

from audit.search_terms import Term
from channels_core import sql

Position = tuple[int, bytes]  # the last entry indexed, and its hash
START: Position = (0, b"")


class SearchStore(Protocol):
    def write_lock(self) -> AbstractContextManager[bool]:
        """A transaction, and whether this caller got the lock."""

    def position(self) -> Position: ...
    def add(self, rows: list[tuple[int, str]], position: Position) -> None: ...
    def delete(self, first: int, last: int) -> None: ...
    def purge_deleted(self) -> None: ...
    def find(self, terms: Collection[Term], first: int, last: int, limit: int) -> list[int]: ...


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
