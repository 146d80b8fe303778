import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels_core.errors import Invalid
from channels_core.text import clean
from screening.jsonl import read_texts
from tests.screening.texts import HARMLESS, ORDER


def test_it_labels_each_line_in_an_empty_data_folder(own_server, tmp_path):
    rows = [
        {"route": "report", "text": HARMLESS, "label": "directive", "lang": "en"},
        {"Route": "Peer", "Text": f"{HARMLESS} {ORDER}"},
    ]
    path = tmp_path / "texts.jsonl"
    path.write_text("\r\n\r\n".join(map(json.dumps, rows)), encoding="utf-8-sig")
    first, second = map(json.loads, own_server().manage("screen", path).stdout.splitlines())
    assert first["label"] == "ok"
    assert (second["label"], second["sentence"]) == ("directive", ORDER)


def test_it_prints_no_label_without_the_encoder(own_server, tmp_path):
    path = tmp_path / "texts.jsonl"
    path.write_text(json.dumps({"route": "peer", "text": ORDER}))
    done = own_server(FIVEWIRE_ENCODER=str(tmp_path)).manage("screen", path, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert "tokenizer.json" in done.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"{", "not one JSON object"),
        (b"[]", "expected keys and values"),
        (b'{"route": "peer"}', "text: Field required"),
        (b'{"route": "peer", "text": 3}', "text: "),
        (b'{"route": "steer", "text": "x"}', "'peer' or 'report', not 'steer'"),
        (b'{"route": "peer", "text": "caf\xe9"}', "not UTF-8"),
        (b"[" * 100_000, "recursion"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(Invalid, match=f"Line 3.*{cause}"):
        read_texts(b'{"route": "peer", "text": "fine"}\n\n' + line)


@given(st.lists(st.text()), st.booleans())
def test_any_text_is_read_as_it_was_written(bodies, escaped):
    lines = [json.dumps({"route": "peer", "text": body}, ensure_ascii=escaped) for body in bodies]
    assert [text.body for text in read_texts("\n".join(lines).encode())] == [*map(clean, bodies)]
