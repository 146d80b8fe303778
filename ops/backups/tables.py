"""One table's rows, to and from lines of JSON that are the same on either database."""

import base64
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import timedelta
from typing import Any

import orjson
from django.db import connection, models
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from channels_core import sql

_FETCHED = 200  # rows at a time, each of which may hold a body of 256 KiB
_AS_THEY_ARE = (
    *(models.IntegerField, models.TextField, models.CharField, models.BooleanField),
    models.JSONField,  # as its text, so that JSON's null stays apart from SQL's
)


class Table:
    def __init__(self, model: type[models.Model]) -> None:
        self._model = model
        self._fields = [f for f in model._meta.local_concrete_fields if not f.generated]
        self.name = model._meta.db_table
        self.columns = [str(field.column) for field in self._fields]

    def count(self) -> int:
        return self._model._base_manager.count()

    def lines(self) -> Generator[bytes]:
        selected = [
            Cast(f.attname, models.TextField()) if isinstance(f, models.JSONField) else f.attname
            for f in self._fields
        ]
        rows = self._model._base_manager.order_by().values_list(*selected).iterator(_FETCHED)
        for row in rows:
            yield orjson.dumps(row, _as_text, orjson.OPT_APPEND_NEWLINE)

    def load(self, lines: Iterable[bytes], columns: list[str]) -> None:
        quote = connection.ops.quote_name
        target = f"{quote(self.name)} ({', '.join(map(quote, columns))})"
        sql.run(f"DELETE FROM {quote(self.name)}")  # whatever a migration put there
        rows = self._rows(lines, columns)
        with connection.wrap_database_errors, connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
            else:
                marks = ",".join("?" * len(columns))
                connection.connection.executemany(f"INSERT INTO {target} VALUES ({marks})", rows)

    def _rows(self, lines: Iterable[bytes], columns: list[str]) -> Iterator[list[Any]]:
        readers = {field.column: _reader(field) for field in self._fields}
        converted = [(place, read) for place, name in enumerate(columns) if (read := readers[name])]
        for line in lines:
            row = orjson.loads(line)
            for place, read in converted:
                if row[place] is not None:
                    row[place] = read(row[place])
            yield row

    def last_id(self) -> int | None:
        if (counter := self._model._meta.auto_field) is None:
            return None
        if connection.vendor == "postgresql":
            query = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
            rows = sql.run(query, connection.ops.quote_name(self.name), counter.column)
        else:
            rows = sql.run("SELECT seq FROM sqlite_sequence WHERE name = %s", self.name)
        return (rows[0][0] or None) if rows else None

    def count_on_from(self, last_id: int | None) -> None:
        if (counter := self._model._meta.auto_field) is None:
            return
        highest = self._model._base_manager.aggregate(id=models.Max("pk"))["id"]
        if not (last_id := max(last_id or 0, highest or 0)):
            return
        if connection.vendor == "postgresql":
            query = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            sql.run(query, connection.ops.quote_name(self.name), counter.column, last_id)
        else:
            sql.run("DELETE FROM sqlite_sequence WHERE name = %s", self.name)
            sql.run("INSERT INTO sqlite_sequence VALUES (%s, %s)", self.name, last_id)


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    if isinstance(field, _AS_THEY_ARE):
        return None
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
