"""Forms for a section of the team file that holds ordered lists, such as rules.

A formset has columns. One with a `noun` has any number of rows, which the browser adds, moves and
removes; each column is then posted once a row. What a row's columns cannot say goes in its
YAML field, so opening and saving loses nothing.
"""

import re
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from django.utils.translation import gettext as _

from channels_core.errors import Invalid
from channels_core.teams.team_file import read_yaml, write_yaml
from channels_core.text import clean
from web.auth import TeamRequest
from web.forms.base import choices
from web.forms.team_spec import Data, SpecForm

MORE = "more"
Fields = dict[str, str]  # a row as its fields hold it


@dataclass(frozen=True)
class Column:
    key: str  # with dots for nested keys
    label: str
    example: str = ""
    kind: Literal["text", "list", "number"] = "text"
    choices: Sequence[tuple[str, str]] = ()
    starts: str = ""  # the word before it, if it starts a line

    def show(self, value: object) -> str | None:
        """None if the field would not give the value back."""
        if isinstance(value, dict):
            return None
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        return text if self.read(text) == value and text.isprintable() else None

    def read(self, text: str) -> object:
        if self.kind == "list":
            return [part.strip() for part in text.split(",") if part.strip()]
        text = text.strip()
        return int(text) if self.kind == "number" and re.fullmatch("[0-9]{1,18}", text) else text


@dataclass(frozen=True)
class Formset:
    name: str
    title: str
    hint: str
    columns: Sequence[Column]
    noun: str = ""
    more: str = ""  # an example for the YAML field

    def show(self, item: Data) -> Fields:
        rest = deepcopy(item)
        row = {column.key: _take(rest, column.key.split("."), column) for column in self.columns}
        return row | {MORE: write_yaml(rest, one_line=True).strip() if rest else ""}

    def read(self, row: Fields) -> Data:
        item = read_yaml(row[MORE]) if row.get(MORE, "").strip() else {}
        if not isinstance(item, dict):
            raise Invalid(_("write keys and values, such as %(example)s") % {"example": self.more})
        for column in self.columns:
            if row[column.key].strip():
                *outer, last = column.key.split(".")
                place = item.setdefault(outer[0], {}) if outer else item
                if not isinstance(place, dict) or last in place:
                    twice = _("%(key)s is given both in its field and as YAML")
                    raise Invalid(twice % {"key": column.key})
                place[last] = column.read(row[column.key])
        return item


def _take(data: Data, path: list[str], column: Column) -> str:
    """Move a value out of `data` and into its field, if the field can hold it."""
    key, *deeper = path
    if data.get(key) is None:
        return ""
    if deeper:
        text = _take(data[key], deeper, column)
        if not data[key]:
            del data[key]
        return text
    shown = column.show(data[key])
    if shown is not None:
        del data[key]
    return shown or ""


class SectionForm(SpecForm):
    section: str

    def __init__(self, request: TeamRequest) -> None:
        super().__init__(request)
        self.formsets = self.get_formsets()
        self._faulty: set[tuple[str, int]] = set()
        if self.is_bound:
            self.rows = {formset.name: self._posted(formset) for formset in self.formsets}
        else:
            stored = self.to_rows()
            self.rows = {s.name: list(map(s.show, stored[s.name])) for s in self.formsets}

    def get_formsets(self) -> list[Formset]:
        raise NotImplementedError

    def to_rows(self) -> dict[str, list[Data]]:
        """The stored section, as each formset's rows."""
        raise NotImplementedError

    def from_rows(self, items: dict[str, list[Data]]) -> Data:
        raise NotImplementedError

    def part(self, data: Data) -> object:
        return data.get(self.section)

    def clean(self) -> None:
        with self.catch_rejections():  # here, since parsing is too slow for the log's lock
            self.draft = self.from_rows({s.name: self._read(s) for s in self.formsets})

    def change(self, data: Data) -> None:
        data.pop(self.section, None)
        data |= {self.section: self.draft} if self.draft else {}

    def add_error(self, field: str | None, error: Any) -> None:
        """Say "Rule 1" where the team file says "alerts.rules.0", and mark that row."""
        place = re.match(rf"{self.section}\.(\w+)\.(\d+)(\.?)", str(error))
        for formset in self.formsets:
            if place and formset.name == place[1] and formset.noun:
                self._faulty.add((formset.name, int(place[2])))
                name = f"{formset.noun.capitalize()} {int(place[2]) + 1}"
                error = name + (", " if place[3] else "") + error[place.end() :]
        super().add_error(field, error)

    def shown(self) -> list[Data]:
        return [
            {
                "formset": formset,
                "rows": [
                    _cells(formset, row) | {"faulty": (formset.name, number) in self._faulty}
                    for number, row in enumerate(self.rows[formset.name])
                ],
                "blank": _cells(formset, {}),
            }
            for formset in self.formsets
        ]

    def _posted(self, formset: Formset) -> list[Fields]:
        keys = [column.key for column in formset.columns] + [MORE] * bool(formset.more)
        given = {key: self.request.POST.getlist(f"{formset.name}.{key}") for key in keys}
        count = max(map(len, given.values())) if formset.noun else 1
        return [
            {key: clean("".join(values[number : number + 1])) for key, values in given.items()}
            for number in range(count)
        ]

    def _read(self, formset: Formset) -> list[Data]:
        items = []
        for number, row in enumerate(self.rows[formset.name]):
            try:
                items.append(formset.read(row))
            except Invalid as error:
                raise Invalid(f"{self.section}.{formset.name}.{number}: {error.shown}") from None
        return items


def _cells(formset: Formset, row: Fields) -> Data:
    lines: list[list[tuple[Column, str]]] = []
    for column in formset.columns:
        lines += [[]] if column.starts or not lines else []
        lines[-1].append((column, row.get(column.key, "")))
    return {"lines": lines, MORE: row.get(MORE, "")}


def agent_choices(request: TeamRequest) -> list[tuple[str, str]]:
    return [("", _("Choose an agent")), *choices(request.roster.graph.agents)]
