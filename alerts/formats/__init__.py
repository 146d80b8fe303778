"""Read a CI event, monitoring webhook or tool report, telling its format from its content.

`read` returns a `Report` or raises `Unreadable`. It does no I/O, and its cost is linear.
"""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar
from urllib.parse import unquote_plus

from alerts.formats import alertmanager, eslint, github, gitlab, grafana, junit, native, ruff, sarif
from alerts.formats.fields import Json, objects
from alerts.formats.report import Alert, OtherEvent, Report, Unreadable
from channels_core.i18n import Joined, Sentence

__all__ = ["Alert", "OtherEvent", "Report", "Unreadable", "read"]

T = TypeVar("T")

MAX_BYTES = 25 * 1024 * 1024
# More than real reports of that size hold. Denser JSON would take gigabytes to load.
MAX_JSON_MARKS = 4_000_000
# Forms are slow to decode, and GitHub's build events are a few dozen kilobytes.
MAX_FORM_BYTES = 2 * 1024 * 1024

# The first match wins. Our own format comes last too, to say what a near miss lacks.
_OBJECT_READERS: tuple[tuple[str, Callable[[Json], bool], Callable[[Json], Report]], ...] = (
    ("Fivewire alert", native.matches, native.read),
    ("SARIF", sarif.matches, sarif.read),
    ("GitLab event", gitlab.matches, gitlab.read),
    ("GitHub event", github.matches, github.read),
    ("Grafana webhook", grafana.matches, grafana.read),
    ("Alertmanager webhook", alertmanager.matches, alertmanager.read),
    ("ESLint report", eslint.matches_with_metadata, eslint.read_with_metadata),
    ("Fivewire alert", native.resembles, native.read),
)
_LIST_READERS = (
    ("ESLint report", eslint.matches, eslint.read),
    ("ruff report", ruff.matches, ruff.read),
    ("Fivewire alerts", native.resembles, native.read_list),
)
_UNKNOWN = Sentence(
    "Unknown format. Send a GitHub, GitLab, Alertmanager or Grafana webhook, JUnit XML, SARIF, "
    'ruff or ESLint JSON, or {"type": ..., "title": ...}.'
)
_LEGACY_XML_ENCODING = re.compile(
    rb"""<\?xml[^>]{1,40}encoding=["'](iso-8859-\d{1,2}|windows-125\d|shift_jis|gbk)["']""",
    re.IGNORECASE,
)


def read(body: bytes, content_type: str = "") -> Report:
    """`content_type` decides nothing: curl labels every file as a form."""
    if len(body) > MAX_BYTES:
        raise Unreadable(Sentence("The body is larger than 25 MB."))
    document = _decode(body).lstrip()
    if not document:
        raise Unreadable(Sentence("The body is empty. Did the tool that writes it fail?"))
    if document.startswith("<"):
        return _read_as("JUnit XML", junit.read, document)
    if document.startswith("payload="):
        if len(body) > MAX_FORM_BYTES:
            raise Unreadable("The form is larger than 2 MB. Send the JSON itself.")
        document = unquote_plus(document.removeprefix("payload=")).lstrip()
    if not document.startswith(("{", "[")):
        raise Unreadable(Joined(" ", (Sentence("The body is neither JSON nor XML."), _UNKNOWN)))
    return _read_json(_load(document))


def _decode(body: bytes) -> str:
    declared = _LEGACY_XML_ENCODING.match(body)
    encoding = declared[1].decode() if declared else json.detect_encoding(body)
    try:
        return body.decode(encoding, "surrogatepass")
    except (UnicodeDecodeError, LookupError) as error:
        raise Unreadable(f"The body is not valid text: {error}. Send it as UTF-8.") from None


def _load(document: str) -> Any:
    if sum(map(document.count, "{[,")) > MAX_JSON_MARKS:
        raise Unreadable(f"The JSON holds more than {MAX_JSON_MARKS:,} values. Split it.")
    try:
        return json.loads(document, object_pairs_hook=_object, strict=False)
    except RecursionError:
        raise Unreadable(Sentence("The JSON is nested too deeply.")) from None
    except ValueError as error:
        raise Unreadable(
            Sentence("The JSON is cut off or malformed: %(cause)s.", cause=str(error))
        ) from None


def _object(pairs: list[tuple[str, Any]]) -> Json:
    """Being Python, this hook also lets other threads run during a long parse."""
    data = dict(pairs)
    if len(data) < len(pairs):
        for key, value in pairs:
            # The last value would win, and an empty list could hide the findings before it.
            if isinstance(value, list) and value and data[key] is not value:
                raise Unreadable(f"The JSON gives {key!r:.60} twice in one object.")
    return data


def _read_json(data: Any) -> Report:
    if isinstance(data, dict):
        for name, matches, read_object in _OBJECT_READERS:
            if matches(data):
                return _read_as(name, read_object, data)
    elif not data:
        # ESLint lists clean files too, so a bare [] is taken to be ruff's.
        return ruff.read([])
    elif isinstance(data[0], dict):
        for name, matches, read_list in _LIST_READERS:
            if matches(data[0]):
                return _read_as(name, read_list, objects(data, "the list"))
    raise Unreadable(_UNKNOWN)


def _read_as(name: str, reader: Callable[[T], Report], data: T) -> Report:
    try:
        return reader(data)
    except Unreadable as error:
        raise type(error)(f"{name}: {error}") from None
