"""The SQL that the ORM cannot express: snapshots, bulk loads, sequences, locks and DDL."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.db import connection, transaction

from channels_core.sql import SECRET_KEY_LOCK, run

if TYPE_CHECKING:
    from psycopg import Connection


def _on_postgres() -> bool:
    return connection.vendor == "postgresql"


def _quote(name: str) -> str:
    return connection.ops.quote_name(name)


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Every read sees the same moment, and takes no lock that a writer needs."""
    if _on_postgres():
        with transaction.atomic():
            run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            disable_statement_timeout()
            yield
        return
    run("BEGIN DEFERRED")  # `atomic` would begin IMMEDIATE, which takes the writer's lock
    try:
        yield
    finally:
        connection.connection.rollback()


def disable_statement_timeout() -> None:
    if _on_postgres():
        run("SET LOCAL statement_timeout = 0")


def block_writes(table: str) -> None:
    """Until the transaction ends. On SQLite it holds the only write lock already."""
    if _on_postgres():
        run(f"LOCK TABLE {_quote(table)} IN SHARE MODE")


def analyze() -> None:
    if _on_postgres():
        run("ANALYZE")


def drop_table(table: str) -> None:
    run(f"DROP TABLE {_quote(table)}{' CASCADE' if _on_postgres() else ''}")


def replace_rows(table: str, columns: list[str], rows: Iterable[list[object]]) -> None:
    """Streams the rows, where `bulk_create` would hold a model instance for each."""
    run(f"DELETE FROM {_quote(table)}")
    target = f"{_quote(table)} ({', '.join(map(_quote, columns))})"
    with connection.wrap_database_errors, connection.cursor() as cursor:
        if _on_postgres():
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            marks = ",".join("?" * len(columns))
            connection.connection.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)


def get_sequence(table: str, column: str) -> int | None:
    if _on_postgres():
        query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
        rows = run(query, _quote(table), column)
    else:
        rows = run("SELECT seq FROM sqlite_sequence WHERE name = %s", table)
    return (rows[0][0] or None) if rows else None


def set_sequence(table: str, column: str, value: int) -> None:
    if _on_postgres():
        run("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", _quote(table), column, value)
    else:
        run("DELETE FROM sqlite_sequence WHERE name = %s", table)
        run("INSERT INTO sqlite_sequence VALUES (%s, %s)", table, value)


def lock_secret_key(fingerprint: int) -> "Connection":
    """Returns the new connection that holds the lock."""
    import psycopg

    holder = psycopg.connect(**connection.get_connection_params(), autocommit=True)
    holder.execute("SELECT pg_advisory_lock_shared(%s, %s)", [SECRET_KEY_LOCK, fingerprint])
    return holder


def other_secret_key_is_locked(fingerprint: int) -> bool:
    query = """
        SELECT 1 FROM pg_locks
        WHERE locktype = 'advisory' AND classid = %s AND objid <> %s AND objsubid = 2
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    """
    return bool(run(query, SECRET_KEY_LOCK, fingerprint))
