"""What a database holds, read with its own driver and none of the code under test."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from datetime import UTC, datetime

import psycopg

_TABLES = {
    "sqlite": "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'",
    "postgres": "SELECT tablename FROM pg_tables WHERE schemaname = 'public'",
}


def connect(server):
    if url := server.environment.get("DATABASE_URL"):
        return closing(psycopg.connect(url, autocommit=True))
    return closing(sqlite3.connect(server.home / "fivewire.sqlite3", isolation_level=None))


def table_names(server):
    kind = "postgres" if "DATABASE_URL" in server.environment else "sqlite"
    with connect(server) as database:
        return {name for (name,) in database.execute(_TABLES[kind])}


def contents(server):
    """The rows of every table but the search index and the dates of migrations."""
    tables = table_names(server) - {"django_migrations", "search_terms", "search_position"}
    with connect(server) as database:
        return {table: _rows(database, table) for table in tables}


def _rows(database, table):
    cursor = database.execute(f'SELECT * FROM "{table}"')
    columns = [column[0] for column in cursor.description]
    is_json = set()
    if isinstance(database, sqlite3.Connection):
        [(made,)] = database.execute("SELECT sql FROM sqlite_master WHERE name = ?", [table])
        is_json = {name for name in columns if f'JSON_VALID("{name}")' in made}
    return Counter(
        frozenset(
            (name, _plain(json.loads(value) if name in is_json and value else value))
            for name, value in zip(columns, row, strict=True)
        )
        for row in cursor
    )


def _plain(value):
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None))
    return json.dumps(value, sort_keys=True) if isinstance(value, dict | list) else value
