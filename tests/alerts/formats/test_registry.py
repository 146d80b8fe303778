import copy
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alerts.formats.limits import MAX_BODY, MAX_TITLE, MAX_VALUE
from alerts.formats.registry import parse_report
from alerts.formats.report import InvalidReport
from tests.alerts.formats.bodies import FAILING, junit, read_json

BODIES = [json.dumps(body).encode() for body in FAILING] + [junit()]
ODD_VALUES = [None, True, -1, 10**30, 1.5, "", "\0\ud800\n" * 9000, [], [[]], [{}], {}, {"a": {}}]
quick = settings(max_examples=300, derandomize=True, deadline=None)


def assert_storable_or_refused(body):
    try:
        report = parse_report(body)
    except InvalidReport as error:
        texts = [str(error)]
    else:
        texts = [report.source, report.branch, report.commit, *report.notes]
        for alert in report.alerts:
            assert 0 < len(alert.title) <= MAX_TITLE
            assert len(alert.body) <= MAX_BODY
            assert all(len(value) <= MAX_VALUE for value in alert.labels.values())
            texts += [alert.type, alert.title, alert.body, alert.fingerprint, alert.url]
            texts += [alert.rule, alert.path, *alert.labels, *alert.labels.values()]
    assert b"\0" not in "".join(filter(None, texts)).encode()


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("original", FAILING)
def test_any_value_in_any_field_is_read_or_refused(original):
    body = copy.deepcopy(original)
    for parent, key in list(places(body)):
        kept = parent[key]
        for parent[key] in ODD_VALUES:
            assert_storable_or_refused(json.dumps(body).encode())
        parent[key] = kept


@quick
@given(st.sampled_from(BODIES), st.integers(0, 400), st.integers(0, 9), st.binary(max_size=6))
def test_damaged_bytes_are_read_or_refused(body, start, length, noise):
    assert_storable_or_refused(body[:start] + noise + body[start + length :])


@quick
@given(st.sampled_from(BODIES), st.data())
def test_a_truncated_body_is_always_refused(body, data):
    with pytest.raises(InvalidReport):
        parse_report(body[: data.draw(st.integers(0, len(body) - 1))])


@quick
@given(st.sampled_from(BODIES), st.sampled_from(["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]))
def test_encoding_and_blank_lines_change_nothing(body, encoding):
    report = parse_report(f"\r\n{body.decode()}\r\n".encode(encoding))
    assert report.firing == 1
    assert report == parse_report(body)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b" \n", "empty"),
        (b"{}", "Unknown format"),
        (b"[1]", "Unknown format"),
        (b'{"results": [], "metadata": {}}', "Unknown format"),
        (b"All checks passed!", "neither JSON nor XML"),
        (b'{"title": "caf\xe9"}', "UTF-8"),
        (b'{"alerts": [{}], "alerts": []}', "twice"),
        (b'[{"filePath": "a.js", "messages": [], "errorCount": 2}]', "not listed"),
        (b"<html/>", "root is <html>"),
        (b"<testsuites><testsuite tests='3'/></testsuites>", "lists none"),
        (b"<!DOCTYPE a [<!ENTITY b 'c'>]><testsuite>&b;</testsuite>", "entities"),
        pytest.param(b"<testsuite>" * 200, "nested", id="deep XML"),
        pytest.param(b"[" * 100_000, "nested", id="deep JSON"),
        pytest.param(b"[" + b"0," * 4_000_001, "values", id="dense JSON"),
        pytest.param(b"payload=" + b"%20" * 800_000, "form is larger", id="large form"),
        (b'{"type": "a b", "title": "c"}', "type: must be a name"),
        (b'{"type": "a", "title": "b", "severty": "info"}', "severty.*severity"),
        (b'[{"type": "a", "title": "b"}, {"type": "a"}]', "Alert 2.*title"),
    ],
)
def test_a_refusal_names_its_cause(body, cause):
    with pytest.raises(InvalidReport, match=f"(?s){cause}"):
        parse_report(body)


def test_our_own_alerts_are_read_in_batches():
    failure = {"type": "build.failed", "title": "a\0\ud800"}
    report = read_json([failure, {"type": "budget.low", "title": "b", "status": "Resolved"}])
    assert (report.format, report.firing, report.resolved) == ("fivewire", 1, 1)
    assert (report.alerts[0].title, report.alerts[0].severity) == ("a\ufffd\ufffd", "error")
