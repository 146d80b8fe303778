import pytest

from alerts.formats.registry import parse_report
from alerts.formats.report import InvalidReport
from tests.alerts.formats.bodies import eslint, junit, read_json, result, ruff, sarif


def test_a_clean_report_clears_only_its_own_tool():
    clean = [[], [{"filePath": "a.js", "messages": []}], sarif()]
    dirty = [ruff(), eslint(), sarif(result())]
    for index, body in enumerate(clean):
        cleared = [read_json(body).resolves(read_json(old).alerts[0].scope) for old in dirty]
        assert cleared == [other == index for other in range(3)]


def test_a_finding_keeps_its_fingerprint_when_it_moves_and_twins_differ():
    first, twin = read_json(ruff(row=8) + ruff(row=9)).alerts
    assert read_json(ruff()).alerts[0].fingerprint == first.fingerprint != twin.fingerprint


def test_a_file_that_eslint_cannot_parse_is_an_error_and_clears_nothing():
    report = read_json(eslint(ruleId=None, severity=None, fatal=True))
    assert ([alert.type for alert in report.alerts], report.complete_scopes) == (
        ["lint.error"],
        set(),
    )


@pytest.mark.parametrize(
    ("fields", "severities"),
    [
        ({}, ["error"]),
        ({"level": "note"}, ["info"]),
        ({"ruleId": "R1/variant"}, ["error"]),
        ({"ruleId": "R2"}, ["warning"]),
        ({"kind": "review"}, ["info"]),
        ({"kind": "pass"}, []),
        ({"baselineState": "absent"}, []),
        ({"suppressions": [{"kind": "inSource"}]}, []),
        ({"suppressions": [{"kind": "external", "status": "rejected"}]}, ["error"]),
    ],
)
def test_sarif_results_follow_the_standard(fields, severities):
    assert [alert.severity for alert in read_json(sarif(result(**fields))).alerts] == severities


def test_sarif_references_are_followed():
    reference = {"index": 0, "toolComponent": {"index": 0}}
    body = sarif(
        {
            "rule": reference,
            "message": {"id": "plain", "arguments": ["p"]},
            "locations": [{"physicalLocation": {"artifactLocation": {"index": 0}}}],
        },
        artifacts=[{"location": {"uri": "file:///C:/my%20code/a.c"}}],
    )
    run = body["runs"][0]
    run["tool"] = {"driver": {"name": "scan"}, "extensions": [run["tool"]["driver"]]}
    [alert] = read_json(body).alerts
    assert (alert.title, alert.severity) == ("R1: p leaks {here}", "error")
    assert alert.path == "C:/my code/a.c"


def test_a_sarif_invocation_overrides_a_rules_level():
    override = {"descriptor": {"index": 0}, "configuration": {"level": "note"}}
    body = sarif(result(), invocations=[{"ruleConfigurationOverrides": [override]}])
    assert read_json(body).alerts[0].severity == "info"


@pytest.mark.parametrize(
    "fields",
    [
        {"results": None},
        {"invocations": [{"executionSuccessful": False}]},
        {"invocations": [{"toolExecutionNotifications": [{"level": "error"}]}]},
    ],
)
def test_an_unfinished_sarif_run_is_not_clean(fields):
    with pytest.raises(InvalidReport, match="scan did not finish"):
        read_json(sarif(**fields))


def test_an_unfinished_sarif_run_keeps_its_findings_but_clears_nothing():
    report = read_json(sarif(result(), invocations=[{"executionSuccessful": False}]))
    assert (report.firing, report.complete_scopes) == (1, set())
    assert "did not finish" in report.notes[0]


def test_a_successful_sarif_run_that_reports_an_error_clears_nothing():
    invocation = {"executionSuccessful": True, "toolExecutionNotifications": [{"level": "error"}]}
    report = read_json(sarif(invocations=[invocation]))
    assert (report.complete_scopes, len(report.notes)) == (set(), 1)


def test_a_failing_test_is_cleared_only_when_its_class_runs():
    [failure] = parse_report(junit()).alerts
    assert (failure.title, failure.body) == ("Cart.adds failed", "no\ntrace")
    assert parse_report(junit("")).resolves(failure.scope)
    assert not parse_report(junit("", test_class="Refund")).resolves(failure.scope)
    assert not parse_report(junit("<skipped/>")).resolves(failure.scope)


@pytest.mark.parametrize(
    ("body", "firing"),
    [
        (junit("<flakyFailure/>"), 0),
        (junit("<failure/><rerunFailure/><rerunFailure/>"), 1),
        (junit("<error>\x1b[31m&#27;&#x0;red</error>"), 1),
        (b"<testsuite name='a'><error message='import failed'/></testsuite>", 1),
        (b"<testsuites errors='2'><testsuite tests='2' errors='2'/></testsuites>", 1),
        (b"<testsuite failures='1'><testcase name='a'/></testsuite>", 1),
        (b"<testsuite errors='NaN'><testcase><failure/></testcase></testsuite>", 1),
        (b"<testsuite><testcase name='a' status='failed'/></testsuite>", 1),
    ],
)
def test_junit_dialects_are_counted(body, firing):
    assert parse_report(body).firing == firing


def test_a_run_without_tests_clears_nothing():
    report = parse_report(b"<testsuite name='unit' tests='0'/>")
    assert (report.complete_scopes, report.notes) == (set(), ("No tests ran.",))


def test_a_declared_xml_encoding_is_honoured():
    text = "<?xml version='1.0' encoding='ISO-8859-1'?>" + junit(test_class="Café").decode()
    assert parse_report(text.encode("latin-1")).alerts[0].title == "Café.adds failed"
