"""A team's log as a file, written and read in constant memory.

JSON Lines has a header, every entry with its hashes, and a last line with the head. CSV has the
messages only, for reading.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import orjson

from channels_core import clock
from channels_core.entry import Entry
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.chain import ChainStart
from channels_core.log.history import find_chain_start, log_pages
from channels_core.log.verification import Verification, check_chain
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role, Status

FORMAT = "fivewire-log"
_PAGE = 200  # of up to 256 KiB each
_BINARY = ("digest", "salt", "hash")
_COLUMNS = ["status", "route", "kind", "sender", "sender_type", "recipient", "violation"]
_COLUMNS += ["reply_to", "cites", "body"]
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def export_log(roster: Roster, actor: Actor, format: str) -> Iterator[bytes]:
    roster.admit(actor, Role.VIEWER)
    return WRITERS[format](roster)


def _json_lines(roster: Roster) -> Iterator[bytes]:
    floor = find_chain_start(roster.team_id)
    start = floor._asdict() if floor else None
    yield _line({"format": FORMAT, "version": 1, "team": roster.name, "pruned": start})
    for page in log_pages(roster.team_id, size=_PAGE):
        yield b"".join(_line(entry._asdict()) for entry in page)
    yield _line({"head": page[-1].hash})


def _line(data: dict[str, Any]) -> bytes:
    return orjson.dumps(data, default=bytes.hex, option=orjson.OPT_APPEND_NEWLINE)


def _csv(roster: Roster) -> Iterator[bytes]:
    yield "\ufeff".encode() + _rows([("seq", "time", *_COLUMNS)])  # Excel needs the mark for UTF-8
    for page in log_pages(roster.team_id, size=_PAGE):
        yield _rows(
            (
                entry.seq,
                clock.as_datetime(entry.at).isoformat(timespec="milliseconds"),
                *(_inert(getattr(entry, column)) for column in _COLUMNS),
            )
            for entry in page
            if entry.status != Status.RECORD
        )


def _rows(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def _inert(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


WRITERS: dict[str, Callable[[Roster], Iterator[bytes]]] = {"jsonl": _json_lines, "csv": _csv}


class ExportFile:
    """An export being read. `head` is known once `entries` has run to its end."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        self.head = ""
        try:
            header = orjson.loads(next(self._lines)[1])
            known = (header["format"], header["version"]) == (FORMAT, 1)
            self.team = str(header["team"])
            self.floor = ChainStart(**header["pruned"]) if header["pruned"] else None
        except (StopIteration, ValueError, LookupError, TypeError):
            known = False
        if not known:
            raise Invalid(Sentence("This is not a Fivewire export in JSON Lines, version 1."))

    def entries(self) -> Iterator[Entry]:
        for number, line in self._lines:
            if self.head:
                raise Invalid(
                    Sentence("Line %(number)s comes after the export's last line.", number=number)
                )
            try:
                data = orjson.loads(line)
                if "head" in data:
                    self.head = str(data["head"])
                    continue
                entry = Entry(**data | {name: bytes.fromhex(data[name]) for name in _BINARY})
                if not (isinstance(entry.seq, int) and isinstance(entry.body, str)):
                    raise TypeError("seq or body has the wrong type")
            except (ValueError, LookupError, TypeError) as error:
                raise Invalid(
                    Sentence(
                        "Line %(number)s is not an entry: %(cause)s",
                        number=number,
                        cause=str(error),
                    )
                ) from None
            yield entry
        if not self.head:
            raise Invalid(Sentence("The export is cut short: it has no last line with the head."))


def verify_export(lines: Iterable[str], expected_head: str | None = None) -> Verification:
    """Needs no database. Without `expected_head` it shows only that the file agrees with itself."""
    file = ExportFile(lines)
    try:
        result = check_chain(file.entries(), file.team, file.floor, expected_head)
    except UnicodeDecodeError:
        raise
    except (TypeError, ValueError, LookupError) as error:
        raise Invalid(Sentence("The export is malformed: %(cause)s", cause=str(error))) from None
    if not result.fault and result.head != file.head:
        return result._replace(fault="its entries do not end at its head")
    return result
