import io
import json
import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.transcripts import files
from audit.transcripts.formats.detection import read_transcript
from audit.transcripts.plan import assign_member_names, plan_import
from channels_core.errors import Rejected, TooLarge
from channels_core.log.verification import verify_log
from channels_core.teams.roster import current_roster
from tests.audit.transcripts.samples import FOLDER, MAGENTIC, imported, log_of, read, zipped

SAMPLES = Path(os.environ.get("SAMPLES_DIR", "absent")) / "transcripts"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text()) if SAMPLES.exists() else {}


def upload(content, name="team.zip"):
    return read_transcript(files.read_uploads([(name, io.BytesIO(content))]))


def said(transcript):
    found = plan_import(transcript, "past", "admin").messages
    return [(line.sender, line.recipient, line.body) for line, _ in found]


def span(id, parent, start, end, **attributes):
    return {
        "traceId": "t",
        "spanId": id,
        "parentSpanId": parent,
        "startTimeUnixNano": str((1_700_000_000 + start) * 10**9),
        "endTimeUnixNano": str((1_700_000_000 + end) * 10**9),
        "attributes": [
            {"key": "gen_ai." + key.replace("_", "."), "value": {"stringValue": value}}
            for key, value in attributes.items()
        ],
    }


def run(id, parent, start, end):
    return span(id, parent, start, end, operation_name="invoke_agent", agent_name=id)


def call(name, start, end):
    said = {"tool_call_arguments": '{"q": "Add up."}', "tool_call_result": "Four."}
    return span(name, "lead", start, end, operation_name="execute_tool", tool_name=name, **said)


def otlp(*spans):
    lines = ({"resourceSpans": [{"scopeSpans": [{"spans": [each]}]}]} for each in spans)
    return "\n".join(map(json.dumps, lines)).encode()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_public_sample_agrees_with_its_counts(db, name):
    expected, transcript = EXPECTED[name], read_transcript(files.read_path(SAMPLES / name))
    assert transcript.format == expected["format"]
    assert transcript.entries == (expected["messages"] or expected["spans"])
    assert transcript.speakers == expected["speakers"]
    plan = plan_import(transcript, "past", "admin")
    assert not any(decision.violation for _, decision in plan.messages)
    if "delegations" in expected:
        assert [list(pair) for pair in plan.delegations] == expected["delegations"]
    team = imported(transcript)
    assert not verify_log(team).fault
    names = current_roster(team.pk).imported["names"]
    spoken = Counter(names[e.sender] for e in log_of(team) if e.sender in names)
    assert spoken == expected.get("by_speaker", spoken)


def test_a_group_chat_message_is_one_message():
    chat = [{"role": "user", "name": name, "content": str(n)} for n, name in enumerate("abbc")]
    assert said(read(chat)) == [("a", "b", "0"), ("b", "c", "1"), ("b", "c", "2"), ("c", "b", "3")]


def test_agentchat_events_are_notes_and_the_orchestrator_supervises():
    lead = "MagenticOneOrchestrator"
    items = [
        {"source": "user", "content": "Count."},
        {"source": lead, "content": "Coder, count."},
        {"source": "Coder", "content": [{"name": "run"}], "type": "ToolCallRequestEvent"},
        {"source": "Coder", "content": "Three."},
    ]
    plan = plan_import(read({"messages": items}), "past", "admin")
    assert plan.delegations == [("user", lead), (lead, "Coder")]
    assert len(plan.messages) == 3


@pytest.mark.parametrize("parent", ["ask_adder", ""])
def test_an_agent_inside_a_tool_call_was_delegated_to(parent):
    transcript = read(
        otlp(run("adder", parent, 2, 3), call("ask_adder", 1, 4), run("lead", "", 0, 5))
    )
    assert (transcript.format, transcript.entries) == ("otlp-json", 3)
    assert said(transcript) == [("lead", "adder", "Add up."), ("adder", "lead", "Four.")]


def test_running_at_the_same_time_is_no_delegation():
    assert (
        said(read(otlp(run("adder", "", 2, 3), call("weather", 1, 4), run("lead", "", 0, 5)))) == []
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(encoding):
    saved = json.dumps(MAGENTIC, indent=1).replace("\n", "\r\n").encode(encoding)
    assert read(saved) == read(MAGENTIC)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (json.dumps(MAGENTIC).encode()[:-9], "cut short"),
        (b'{"a": 1}', "no known format"),
        (b"[]", "no messages"),
        (b"\xe9\xe9\xe9\xe9", "not Unicode"),
        (b"[" * 150 + b"]" * 150, "nested"),
        (b"[" * 100_000, "nested"),
        (b'[{"role": "user"}, 7]', "entry 2"),
        (otlp(run("a", "b", 0, 1), run("b", "a", 0, 1)), "cycle"),
        (zipped(FOLDER)[:-30], "damaged"),
        (zipped(FOLDER | {"inboxes/ann.json": b'[{"from":'}), "'ann.json' is cut short"),
        (zipped(FOLDER | {"other/config.json": {"members": []}}), "more than one team"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_the_cause(content, cause):
    with pytest.raises(Rejected, match=cause):
        upload(content)


def test_a_zip_is_unpacked_only_up_to_the_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    with pytest.raises(TooLarge, match="once unpacked"):
        upload(zipped({"a.json": b" " * 700_000, "b.json": b" " * 700_000}))


@given(st.lists(st.text(max_size=80) | st.sampled_from(["Admin", "fivewire", "a b", "a-b"])))
def test_any_speakers_get_valid_and_distinct_names(speakers):
    chat = [{"role": "user", "name": name, "content": "x"} for name in ["A-B", *speakers]]
    transcript = read(chat)
    names = assign_member_names(transcript.members, ["admin"])
    assert set(plan_import(transcript, "past", "admin").spec.members) == {"admin", *names.values()}
    assert len(set(names.values())) == len(transcript.speakers)


KEYS = "role name content source type from text spanId parentSpanId attributes start_time key value"
KEYS += " resourceSpans scopeSpans spans history format timestamp context"
JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.sampled_from(["", "a", "human", "a (-> )"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=5)
    ),
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS.split()), JSON), max_size=3))
def test_any_json_is_read_or_refused(data):
    with suppress(Rejected):
        plan = plan_import(read(data), "past", "admin")
        assert len(plan.decisions) >= plan.transcript.entries
