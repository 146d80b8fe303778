import json
from urllib.parse import urlencode

import pytest

from alerts.formats.registry import parse_report
from alerts.formats.report import InvalidReport, UnsupportedEvent
from tests.alerts.formats.bodies import (
    check_run,
    job,
    pipeline,
    read_json,
    workflow_job,
    workflow_run,
)


def clears(later, earlier):
    new, old = read_json(later), read_json(earlier)
    same_place = (new.source, new.branch) == (old.source, old.branch)
    return same_place and new.resolves(old.alerts[0].scope, old.order)


@pytest.mark.parametrize("event", [workflow_run, workflow_job, check_run, pipeline, job])
def test_a_failure_fires_and_only_a_success_clears_it(event):
    report = read_json(event())
    assert [alert.type for alert in report.alerts] == ["build.failed"]
    assert (report.source, report.branch, report.commit) == ("acme/shop", "main", "abc")
    assert clears(event("success"), event())
    for other in ("cancelled", "skipped", "pending"):
        assert not clears(event(other), event())
        assert read_json(event(other)).firing == 0


@pytest.mark.parametrize(
    ("green", "red"),
    [
        (workflow_run("success", workflow_id=2), workflow_run()),
        (workflow_run("success", id=9), workflow_run()),
        (workflow_run("success"), workflow_run(run_attempt=2)),
        (workflow_run("success", status="in_progress"), workflow_run()),
        (workflow_run("success", head_repository={"full_name": "fork/shop"}), workflow_run()),
        (workflow_run("success", head_branch=None, head_sha="d"), workflow_run(head_branch=None)),
        (workflow_run("success", event="pull_request", head_repository=None), workflow_run()),
        (pipeline("success") | {"merge_request": {"source_project_id": 7}}, pipeline()),
        (workflow_job("success", name="lint"), workflow_job()),
        (workflow_job("success", workflow_name="Docs"), workflow_job()),
        (check_run("success", app={"id": 4}), check_run()),
        (check_run("success") | {"action": "rerequested"}, check_run()),
        (pipeline("success", source="parent_pipeline"), pipeline()),
        (pipeline("success", id=3), pipeline()),
        (job("success", build_name="lint"), job()),
        (job("success", build_id=8), job()),
    ],
)
def test_an_unrelated_or_older_success_clears_nothing(green, red):
    assert not clears(green, red)


@pytest.mark.parametrize("conclusion", ["timed_out", "startup_failure"])
def test_other_ways_to_fail_fire(conclusion):
    assert read_json(workflow_run(conclusion)).firing == 1


def test_an_unknown_conclusion_is_refused():
    with pytest.raises(InvalidReport, match="exploded"):
        read_json(workflow_run("exploded"))


def test_a_form_encoded_delivery_reads_like_json():
    event = workflow_job(name="C++ & café")
    assert parse_report(urlencode({"payload": json.dumps(event)}).encode()) == read_json(event)


def test_a_job_that_may_fail_neither_fires_nor_clears():
    report = read_json(job(build_allow_failure=True))
    assert (report.alerts, report.complete_scopes) == ([], frozenset())


def test_pipeline_variables_are_not_kept():
    report = read_json(pipeline(variables=[{"key": "KEY", "value": "hunter2"}]))
    assert "unit" in report.alerts[0].body
    assert "hunter2" not in repr(report)


@pytest.mark.parametrize("push", [{"object_kind": "push"}, {"ref": "x", "sender": {"login": "a"}}])
def test_a_push_is_notified_apart_from_a_broken_body(push):
    with pytest.raises(UnsupportedEvent):
        read_json(push)
