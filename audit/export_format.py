"""A team's log as a file, written and read in constant memory.

JSON Lines has a header, every entry with its hashes, and a last line with the head. CSV has the
messages only, for reading.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping

import orjson

from channels_core import clock
from channels_core.entry import Entry
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.chain import ChainStart
from channels_core.log.verification import Verification, check_chain
from channels_core.vocabulary import Status

FORMAT = "fivewire-log"
MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}
_BINARY = ("digest", "salt", "hash")
_COLUMNS = ["status", "route", "kind", "sender", "sender_type", "recipient", "violation"]
_COLUMNS += ["reply_to", "cites", "body"]
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")


def write_json_lines(
    team: str, chain_start: ChainStart | None, pages: Iterable[list[Entry]]
) -> Iterator[bytes]:
    pruned = chain_start._asdict() if chain_start else None
    yield _json_line({"format": FORMAT, "version": 1, "team": team, "pruned": pruned})
    for page in pages:
        yield b"".join(_json_line(entry._asdict()) for entry in page)
    yield _json_line({"head": page[-1].hash})


def _json_line(data: Mapping[str, object]) -> bytes:
    return orjson.dumps(data, default=bytes.hex, option=orjson.OPT_APPEND_NEWLINE)


def write_csv(pages: Iterable[list[Entry]]) -> Iterator[bytes]:
    yield "\ufeff".encode() + _csv_rows([("seq", "time", *_COLUMNS)])  # Excel needs a BOM for UTF-8
    for page in pages:
        yield _csv_rows(
            (
                entry.seq,
                clock.as_datetime(entry.at).isoformat(timespec="milliseconds"),
                *(_escape_formula(getattr(entry, column)) for column in _COLUMNS),
            )
            for entry in page
            if entry.status != Status.RECORD
        )


def _csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(rows)
    return text.getvalue().encode()


def _escape_formula(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


class ExportReader:
    """`head` is known once `entries` has run to its end."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
        self.head = ""
        try:
            header = orjson.loads(next(self._lines)[1])
            known = (header["format"], header["version"]) == (FORMAT, 1)
            self.team = str(header["team"])
            self.chain_start = ChainStart(**header["pruned"]) if header["pruned"] else None
        except (StopIteration, ValueError, LookupError, TypeError):
            known = False
        if not known:
            raise Invalid(Sentence("This is not a Fivewire export in JSON Lines, version 1."))

    def entries(self) -> Iterator[Entry]:
        for n, line in self._lines:
            if self.head:
                problem = Sentence("Line %(number)s comes after the export's last line.", number=n)
                raise Invalid(problem)
            try:
                data = orjson.loads(line)
                if "head" in data:
                    self.head = str(data["head"])
                    continue
                entry = Entry(**data | {name: bytes.fromhex(data[name]) for name in _BINARY})
                if not (isinstance(entry.seq, int) and isinstance(entry.body, str)):
                    raise TypeError("seq or body has the wrong type")
            except (ValueError, LookupError, TypeError) as error:
                values = {"number": n, "cause": str(error)}
                problem = Sentence("Line %(number)s is not an entry: %(cause)s", **values)
                raise Invalid(problem) from None
            yield entry
        if not self.head:
            raise Invalid(Sentence("The export is cut short: it has no last line with the head."))


def verify_export(lines: Iterable[str], expected_head: str | None = None) -> Verification:
    """Needs no database. Without `expected_head` it shows only that the file agrees with itself."""
    file = ExportReader(lines)
    try:
        result = check_chain(file.entries(), file.team, file.chain_start, expected_head)
    except UnicodeDecodeError:
        raise
    except (TypeError, ValueError, LookupError) as error:
        raise Invalid(Sentence("The export is malformed: %(cause)s", cause=str(error))) from None
    if not result.fault and result.head != file.head:
        return result._replace(fault="its entries do not end at its head")
    return result
