"""Damaged input gets a result or a clear refusal. `make fuzz` searches further, led by coverage."""

import io
import json
import zipfile
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from channels_core.errors import Invalid
from tests.guards.callers import next_frame, open_socket
from tests.guards.mutations import corrupt
from tests.guards.parsers import PARSERS
from trials.studies.studyfile import read_study, write_study

NOTE = {"to": "frontend", "kind": "info", "body": "Hi", "key": "k", "reply_to": None}
AGENT_FRAMES = [
    {"type": "send", "id": 1, **NOTE},
    {"type": "batch", "id": "a", "messages": [NOTE]},
    {"type": "ack", "seqs": [1]},
    {"type": "gate", "tool": "Edit", "input": {"a": [1]}, "paths": ["a.py"], "leases": [1]},
]
PANES = {"agent": "backend", "cursor": 0, "screened": 0, "filters": {"peer": {}}}
PAGE_FRAMES = [{"regions": [["permalink", "1"], ["review", "state=open"]], "panes": PANES}]


def damaged(seeds):
    return st.builds(corrupt, st.sampled_from(seeds), st.integers().map(Random))


def damaged_frames(frames):
    encoded = [json.dumps(frame).encode() for frame in frames]
    return damaged(encoded).map(lambda frame: frame.decode(errors="replace"))


@pytest.mark.parametrize("name", PARSERS)
def test_the_inputs_that_get_damaged_are_good_to_begin_with(name):
    for seed in PARSERS[name].seeds:
        PARSERS[name].read(seed)


@pytest.mark.parametrize("name", PARSERS)
def test_damaged_input_is_read_or_refused(name):
    parser = PARSERS[name]
    examples = 40 if name.endswith("-file") else 150  # YAML is slow to read
    settings(max_examples=examples)(given(data=damaged(parser.seeds))(_survives))(parser)


def _nameless_zip():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.json", "[]")
    return packed.getvalue().replace(b"a.json", b"\0.json")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("team-file", b"%YAML 1.3\n---\nteam: a"),
        ("team-file", b"team: !!int "),
        ("team-file", b"team: !!bool perhaps"),
        ("team-file", b'team: "\\U99999999"'),
        ("import", b'[{"spanId": "a", "startTimeUnixNano": Infinity}]'),
        ("import", _nameless_zip()),
    ],
    ids=["version", "empty number", "wrong boolean", "escape", "endless time", "nameless file"],
)
def test_what_a_library_chokes_on_is_refused(name, data):
    with pytest.raises(Invalid):
        PARSERS[name].read(data)


def test_a_long_goal_keeps_its_spaces_when_a_study_file_is_written():
    [example] = PARSERS["study-file"].seeds
    study = read_study(example).model_copy(update={"goal": "x" * 75 + "  and more"})
    assert read_study(write_study(study)).goal == study.goal


def _survives(parser, data):
    parser.survives(data)


def test_a_damaged_frame_gets_its_own_response_and_the_agent_socket_goes_on(world):
    client = world.visitor(world.ours.tokens["backend"])
    with open_socket(client, "/ws/v1/agent?window=0") as socket:

        @settings(max_examples=200)
        @given(damaged_frames(AGENT_FRAMES))
        def check(frame):
            socket.send(frame)
            while (response := next_frame(socket))["type"] != "result":
                pass
            assert response.get("code", 200) < 500

        check()


@settings(max_examples=60)
@given(frame=damaged_frames(PAGE_FRAMES))
def test_a_damaged_greeting_from_a_page_is_served_or_refused(world, admin, frame):
    with open_socket(admin, f"/ws/console/{world.ours.name}") as socket:
        socket.send(frame)
        try:
            while not next_frame(socket).get("current"):
                pass
        except ConnectionClosed:
            assert 4400 <= socket.close_code < 4500
