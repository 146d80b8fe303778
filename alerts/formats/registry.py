"""The table of formats, and detection of a body's format from its content.

Content-Type is no guide, since curl labels every file as a form.
"""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import unquote_plus

from alerts.formats import alertmanager, eslint, github, gitlab, grafana, junit, native, ruff, sarif
from alerts.formats.fields import Json, objects
from alerts.formats.report import InvalidReport, Report
from channels_core.i18n import Joined, Sentence

MAX_BYTES = 25 * 1024 * 1024
# More than real reports of that size hold. Denser JSON would take gigabytes to load.
MAX_JSON_VALUES = 4_000_000
# Forms are slow to decode, and GitHub's build events are a few dozen kilobytes.
MAX_FORM_BYTES = 2 * 1024 * 1024


class Format(NamedTuple):
    name: str  # starts the message of each parse error
    # What `read` is given: a JSON object (dict), a list of JSON objects (list) or XML text (str).
    root: type
    matches: Callable[[Any], bool]  # given the same, but only the first object of a list
    read: Callable[[Any], Report]


# The first match wins, so add a format above the last three rows, which are fallbacks.
# `matches` must accept a clean report too, or nothing would ever resolve its alerts.
FORMATS = (
    Format("Fivewire alert", dict, native.matches, native.read),
    Format("SARIF", dict, sarif.matches, sarif.read),
    Format("GitLab event", dict, gitlab.matches, gitlab.read),
    Format("GitHub event", dict, github.matches, github.read),
    Format("Grafana webhook", dict, grafana.matches, grafana.read),
    Format("Alertmanager webhook", dict, alertmanager.matches, alertmanager.read),
    Format("ESLint report", dict, eslint.matches_with_metadata, eslint.read_with_metadata),
    Format("ESLint report", list, eslint.matches, eslint.read),
    Format("ruff report", list, ruff.matches, ruff.read),
    Format("Fivewire alert", dict, native.resembles, native.read),
    Format("Fivewire alerts", list, native.resembles, native.read_list),
    Format("JUnit XML", str, lambda _: True, junit.read),
)

_UNKNOWN = Sentence(
    'Unknown format. Send {"type": ..., "title": ...} or one of these: %(formats)s.',
    formats=", ".join(sorted({each.name for each in FORMATS if "Fivewire" not in each.name})),
)
_LEGACY_XML_ENCODING = re.compile(
    rb"""<\?xml[^>]{1,40}encoding=["'](iso-8859-\d{1,2}|windows-125\d|shift_jis|gbk)["']""",
    re.IGNORECASE,
)


def parse_report(body: bytes) -> Report:
    """Does no I/O, and takes linear time. Raises `InvalidReport`."""
    if len(body) > MAX_BYTES:
        raise InvalidReport(Sentence("The body is larger than 25 MB."))
    document = _decode(body).lstrip()
    if not document:
        raise InvalidReport(Sentence("The body is empty. Did the tool that writes it fail?"))
    if document.startswith("<"):
        return _read_document(document)
    if document.startswith("payload="):
        if len(body) > MAX_FORM_BYTES:
            raise InvalidReport("The form is larger than 2 MB. Send the JSON itself.")
        document = unquote_plus(document.removeprefix("payload=")).lstrip()
    if not document.startswith(("{", "[")):
        raise InvalidReport(Joined(" ", (Sentence("The body is neither JSON nor XML."), _UNKNOWN)))
    return _read_document(_load(document))


def _decode(body: bytes) -> str:
    declared = _LEGACY_XML_ENCODING.match(body)
    encoding = declared[1].decode() if declared else json.detect_encoding(body)
    try:
        return body.decode(encoding, "surrogatepass")
    except (UnicodeDecodeError, LookupError) as error:
        raise InvalidReport(f"The body is not valid text: {error}. Send it as UTF-8.") from None


def _load(document: str) -> Any:
    if sum(map(document.count, "{[,")) > MAX_JSON_VALUES:
        raise InvalidReport(f"The JSON holds more than {MAX_JSON_VALUES:,} values. Split it.")
    try:
        return json.loads(document, object_pairs_hook=_build_object, strict=False)
    except RecursionError:
        raise InvalidReport(Sentence("The JSON is nested too deeply.")) from None
    except ValueError as error:
        raise InvalidReport(
            Sentence("The JSON is cut off or malformed: %(cause)s.", cause=str(error))
        ) from None


def _build_object(pairs: list[tuple[str, Any]]) -> Json:
    """Being Python, this hook also lets other threads run during a long parse."""
    data = dict(pairs)
    if len(data) < len(pairs):
        for key, value in pairs:
            # The last value would win, and an empty list could hide the findings before it.
            if isinstance(value, list) and value and data[key] is not value:
                raise InvalidReport(f"The JSON gives {key!r:.60} twice in one object.")
    return data


def _read_document(document: object) -> Report:
    sample = document
    if isinstance(document, list):
        if not document:
            return ruff.read([])  # ESLint lists clean files too, so a bare [] is ruff's
        if not isinstance(sample := document[0], dict):
            raise InvalidReport(_UNKNOWN)
    for name, root, matches, read in FORMATS:
        if isinstance(document, root) and matches(sample):
            data = objects(document, "the list") if isinstance(document, list) else document
            try:
                return read(data)
            except InvalidReport as error:
                raise type(error)(f"{name}: {error}") from None
    raise InvalidReport(_UNKNOWN)
