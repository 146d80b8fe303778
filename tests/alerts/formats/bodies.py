"""Small bodies in each format, which a test varies by keyword."""

import json

from alerts.formats.registry import parse_report


def read_json(data):
    return parse_report(json.dumps(data).encode())


def _github(event, conclusion, fields):
    run = {"status": "completed", "conclusion": conclusion, "head_sha": "abc", **fields}
    return {"action": "completed", event: run, "repository": {"full_name": "acme/shop"}}


def workflow_run(conclusion="failure", **fields):
    usual = {"id": 10, "run_attempt": 1, "workflow_id": 1, "name": "CI", "head_branch": "main"}
    return _github("workflow_run", conclusion, usual | fields)


def workflow_job(conclusion="failure", **fields):
    steps = [{"name": "pytest", "conclusion": conclusion}]
    usual = {"run_id": 10, "workflow_name": "CI", "name": "test", "head_branch": "main"}
    return _github("workflow_job", conclusion, usual | {"steps": steps} | fields)


def check_run(conclusion="failure", **fields):
    suite = {"id": 5, "head_branch": "main"}
    usual = {"id": 7, "name": "test", "app": {"id": 3}, "check_suite": suite}
    return _github("check_run", conclusion, usual | fields)


def pipeline(status="failed", **fields):
    usual = {"id": 4, "ref": "main", "sha": "abc", "status": status}
    return {
        "object_kind": "pipeline",
        "object_attributes": usual | fields,
        "project": {"path_with_namespace": "acme/shop", "web_url": "https://git.test/acme/shop"},
        "builds": [{"id": 9, "name": "unit", "status": status, "allow_failure": False}],
    }


def job(status="failed", **fields):
    return {
        "object_kind": "build",
        "ref": "main",
        "sha": "abc",
        "pipeline_id": 4,
        "build_id": 9,
        "build_name": "unit",
        "build_status": status,
        "repository": {"homepage": "https://git.test/acme/shop"},
    } | fields


def alertmanager(**fields):
    alert = {"labels": {"alertname": "DiskFull"}, "annotations": {"summary": "91%"}} | fields
    return {"version": "4", "receiver": "ops", "status": "firing", "alerts": [alert]}


def grafana_legacy(state="alerting"):
    matches = [{"metric": "load", "value": 9.5}]
    return {"ruleId": 1, "ruleName": "Load", "state": state, "evalMatches": matches, "tags": {}}


def ruff(row=3, **fields):
    usual = {"code": "F401", "message": "Unused", "filename": "a.py", "location": {"row": row}}
    return [usual | fields]


def eslint(**fields):
    message = {"ruleId": "semi", "severity": 1, "message": "Add ;", "line": 2} | fields
    return [{"filePath": "a.js", "messages": [message]}]


def result(**fields):
    place = {"artifactLocation": {"uri": "a.c"}, "region": {"startLine": 4}}
    usual = {"ruleId": "R1", "message": {"text": "Leak"}}
    return usual | {"locations": [{"physicalLocation": place}]} | fields


def sarif(*results, **fields):
    rule = {
        "id": "R1",
        "defaultConfiguration": {"level": "error"},
        "messageStrings": {"plain": {"text": "{0} leaks {{here}}"}},
    }
    run = {"tool": {"driver": {"name": "scan", "rules": [rule]}}, "results": list(results)}
    return {"version": "2.1.0", "runs": [run | fields]}


def junit(inside="<failure message='no'>trace</failure>", test_class="Cart"):
    case = f"<testcase classname='{test_class}' name='adds'>{inside}</testcase>"
    return f"<testsuites><testsuite name='unit'>{case}</testsuite></testsuites>".encode()


FAILING = [
    workflow_run(),
    workflow_job(),
    check_run(),
    pipeline(),
    job(),
    alertmanager(),
    alertmanager() | {"orgId": 1},
    grafana_legacy(),
    ruff(),
    eslint(),
    {"results": eslint(), "metadata": {"rulesMeta": {"semi": {"docs": {"url": "https://e.test"}}}}},
    sarif(result(), invocations=[{"executionSuccessful": True}]),
    sarif(result(ruleIndex=0, message={"id": "plain", "arguments": ["p"]}, suppressions=[])),
    {"type": "budget.low", "title": "Low", "body": "b", "labels": {"a": "b"}, "fingerprint": "f"},
    {"alerts": [{"type": "budget.low", "title": "Low"}]},
]
