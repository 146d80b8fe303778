"""Each of our own parsers: how to call it, the error by which it refuses, and good inputs."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from alerts.batch import Origin, build_batch
from alerts.formats import registry, report
from alerts.routing.config import check_alerts_section
from audit.export_format import verify_export
from audit.search_terms import query_terms, split_phrases
from audit.transcripts.files import read_uploads
from audit.transcripts.formats.detection import read_transcript
from audit.transcripts.plan import plan_import
from channels_core import paths
from channels_core.errors import Rejected
from channels_core.teams.team_file import read_team, write_team
from channels_core.text import clean
from channels_core.validation import read_duration, write_duration
from fivewire.connect import jsonc
from fivewire.hooks.events import EVENT_TYPES
from fivewire.paths import tool_paths
from tests.alerts.formats.bodies import FAILING, junit
from tests.audit.transcripts.samples import FOLDER, MAGENTIC, zipped
from tests.guards.sandbox import ROOT
from trials.studies.studyfile import read_study, write_study
from web.messages.markup import render_body

_SEEDS = Path(__file__).with_name("seeds")


class Parser(NamedTuple):
    read: Callable[[bytes], object]
    refusal: type | tuple
    seeds: list

    def survives(self, data):
        """Raises whatever is neither a result nor a refusal that says something."""
        try:
            self.read(data)
        except self.refusal as refusal:
            if not str(refusal).strip():
                raise


def _text(data):
    return clean(data.decode(errors="replace"))


def _json(*documents):
    return [json.dumps(document).encode() for document in documents]


def _alerts(data):
    build_batch(Origin(1, "ci"), registry.parse_report(data))


def _team_file(data):
    spec = read_team(data)
    spec.alerts = spec.alerts and check_alerts_section(spec.alerts, spec)
    assert read_team(write_team(spec)).as_data() == spec.as_data()


def _study_file(data):
    study = read_study(data)
    assert read_study(write_study(study)) == study


def _transcript(data):
    plan_import(read_transcript(read_uploads([("log.json", io.BytesIO(data))])), "past", "admin")


def _search(data):
    for phrase in split_phrases(_text(data)):
        query_terms(phrase)


def _patterns(data):
    one, _, other = _text(data).partition(" ")
    try:
        leased = paths.parse_pattern(paths.check_pattern(one))
    except ValueError as refusal:
        raise Rejected(str(refusal)) from None
    touched = paths.parse_path(other)
    assert paths.patterns_overlap(leased, touched) == paths.patterns_overlap(touched, leased)


def _duration(data):
    length = read_duration(_text(data))
    assert read_duration(write_duration(length)) == length


def _settings(data):
    try:
        before = jsonc.parse(text := _text(data))
    except (ValueError, RecursionError) as refusal:
        raise Rejected(str(refusal)) from None
    if isinstance(before, dict) and "added" not in before:
        changed = jsonc.append(text, (), [1], "added")
        assert repr(jsonc.parse(changed)) == repr(before | {"added": [1]})
        assert repr(jsonc.parse(jsonc.remove(changed, ("added",)))) == repr(before)


def _hook_event(data):
    """The hook turns any exception into a denial, but must then be able to word that denial."""
    for event_type in EVENT_TYPES.values():
        try:
            event = event_type(json.loads(data))
            tool_paths(event.tool, event.payload.get("tool_input"), "/absent", None)
        except (ValueError, LookupError, TypeError, RecursionError, OSError):
            continue
        assert json.dumps(event.denial(event.escape("No"))).encode()


def _span(id, parent, kind, **attributes):
    attributes = {"gen_ai.operation.name": kind, "gen_ai.agent.name": id, **attributes}
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    times = {"startTimeUnixNano": str(2 * 10**18), "endTimeUnixNano": 2 * 10**18 + 1}
    return {"spanId": id, "traceId": "t", "parentSpanId": parent, "attributes": listed, **times}


_SPANS = [
    _span("a", None, "invoke_agent", **{"input.value": '[{"role": "user", "content": "Go"}]'}),
    _span("b", "a", "execute_tool", **{"gen_ai.tool.call.arguments": '{"task": "Look"}'}),
    _span("c", "b", "invoke_agent", **{"output.value": "Found"}),
]
_TRANSCRIPTS = [
    MAGENTIC,
    FOLDER["inboxes/ann.json"],
    [{"name": "a", "role": "user", "content": [{"text": "Hi"}]}],
    [{"source": "user", "content": "Go", "target": "b", "created_at": "2026-03-01T10:00:00Z"}],
    {"resourceSpans": [{"scopeSpans": [{"spans": _SPANS}]}]},
]
_EXPORT = (_SEEDS / "export.jsonl").read_bytes()
_EDIT = {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": {"file_path": "a.py"}}

PARSERS = {
    "alerts": Parser(_alerts, report.InvalidReport, [*_json(*FAILING), junit()]),
    "team-file": Parser(_team_file, Rejected, [(_SEEDS / "team.yaml").read_bytes()]),
    "study-file": Parser(
        _study_file, Rejected, [(ROOT / "trials/studies/example.yaml").read_bytes()]
    ),
    "import": Parser(_transcript, Rejected, [*_json(*_TRANSCRIPTS), zipped(FOLDER), _EXPORT]),
    "export": Parser(lambda data: verify_export(_text(data).split("\n")), Rejected, [_EXPORT]),
    "search": Parser(_search, (), ['refund* "in full" 환불 ＡＢ'.encode()]),
    "paths": Parser(_patterns, Rejected, [b"src/**/a?*.py ./src/x/../y/ab.py", b"C:\\a\\ c:/a/b"]),
    "durations": Parser(_duration, ValueError, [b"15m", b"2 H"]),
    "jsonc": Parser(_settings, Rejected, [b'{ // a\n  "b": [1, /* c */ "//"],\r\n"d": {} }\n']),
    "hook-input": Parser(_hook_event, (), _json(_EDIT)),
    "markup": Parser(
        lambda data: render_body(_text(data)),
        (),
        [b"# T\n> *a* [b](https://c.test) `d`\n\n1. e\n\n|f|g|\n|-|-|\n\n```python\nh = 1\n```"],
    ),
}
