"""One table's rows, to and from lines of JSON that are the same on either database."""

import base64
from collections.abc import Callable, Generator, Iterable, Iterator
from datetime import timedelta
from typing import Any

import orjson
from django.db import connection, models
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from ops import sql

_CHUNK_ROWS = 200  # each may hold a body of 256 KiB
_UNCONVERTED_FIELDS = (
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
        rows = self._model._base_manager.order_by().values_list(*selected).iterator(_CHUNK_ROWS)
        for row in rows:
            yield orjson.dumps(row, _as_text, orjson.OPT_APPEND_NEWLINE)

    def load(self, lines: Iterable[bytes], columns: list[str]) -> None:
        sql.replace_rows(self.name, columns, self._rows(lines, columns))

    def _rows(self, lines: Iterable[bytes], columns: list[str]) -> Iterator[list[Any]]:
        converters = {field.column: _converter(field) for field in self._fields}
        converted = [(i, each) for i, name in enumerate(columns) if (each := converters[name])]
        for line in lines:
            row = orjson.loads(line)
            for index, convert in converted:
                if row[index] is not None:
                    row[index] = convert(row[index])
            yield row

    def last_id(self) -> int | None:
        field = self._model._meta.auto_field
        return sql.get_sequence(self.name, str(field.column)) if field else None

    def resume_ids_after(self, last_id: int | None) -> None:
        if field := self._model._meta.auto_field:
            highest = self._model._base_manager.aggregate(id=models.Max("pk"))["id"]
            if last_id := max(last_id or 0, highest or 0):
                sql.set_sequence(self.name, str(field.column), last_id)


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def _converter(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    while isinstance(field, models.ForeignKey):
        field = field.target_field
    if isinstance(field, _UNCONVERTED_FIELDS):
        return None
    if isinstance(field, models.BinaryField):
        return base64.b64decode
    return lambda value: field.get_db_prep_save(field.to_python(value), connection)
