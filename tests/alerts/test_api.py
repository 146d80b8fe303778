import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from pydantic import TypeAdapter

from alerts import schemas
from tests.alerts.desk import failure, github_run, lint, ruff
from tests.alerts.formats.bodies import check_run, workflow_job, workflow_run


def listed(team, what, member="viewer", **query):
    return team.get(member, f"/{what}", **query).raise_for_status().json()[what]


def validated(schema, body):
    return TypeAdapter(schema).validate_python(body)


def signed(team, hook, body, delivery, secret=None):
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    signature = hmac.digest((secret or hook["secret"]).encode(), raw, "sha256").hex()
    headers = {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": delivery}
    return team.server.call(None, "POST", hook["url"], headers, content=raw)


def test_a_build_failure_reaches_the_named_agent_and_a_waiting_operator(team):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(listed, team, "notifications", after=0, wait=30)
        assert listed(team, "notifications", after=0, wait=0.2) == []
        response = team.post("ci", "/alerts?to=backend", failure()).json()
        [notification] = waiting.result()
    assert (response["format"], response["firing"], response["resolved"]) == ("fivewire", 1, 0)
    assert (notification["delivery"], notification["count"], notification["title"]) == (
        "immediate",
        1,
        "main is red",
    )
    [message] = team.inbox("backend")
    assert (message["channel"], message["sender"]) == ("alert", "ci")
    assert "main is red" in message["body"]


def test_responses_match_their_schemas(team):
    validated(schemas.IngestResult, team.post("ci", "/alerts", [failure(), lint(1)]).json())
    silence = team.post("operator", "/silences", {"match": {"type": "x"}, "duration": "1h"}).json()
    for what in ("alerts", "incidents", "notifications", "digests", "silences"):
        schema = getattr(schemas, what.title())
        assert validated(schema, team.get("viewer", f"/{what}").json())[what]
    alert = listed(team, "alerts", type="build.failed")[0]
    for action in ("acknowledge", "resolve"):
        team.post("operator", f"/alerts/{alert['id']}/{action}").raise_for_status()
    assert listed(team, "incidents", status="resolved")[0]["acknowledged_by"] == "operator"
    team.server.call(team.tokens["operator"], "DELETE", f"/silences/{silence['id']}")
    assert listed(team, "silences") == []


@pytest.mark.parametrize(
    ("member", "path", "body", "status", "cause"),
    [
        ("lead", "/alerts", failure(), 403, "system's token"),
        ("owner", "/alerts", {}, 403, "system's token"),
        ("ci", "/alerts?to=nobody", failure(), 422, "lead, backend"),
        ("ci", "/alerts?brunch=main", failure(), 422, "'branch'"),
        ("ci", "/alerts", failure(titel="x"), 422, "'title'"),
        ("lead", "/incidents/1/resolve", None, 403, "operator"),
        ("operator", f"/alerts/{10**30}/resolve", None, 404, "no alert"),
        ("operator", "/webhooks", {"name": "a", "kind": "github"}, 403, "admin"),
        ("owner", "/receivers", {"name": "a", "url": "nonsense"}, 422, "apprise"),
    ],
)
def test_a_bad_request_is_refused_with_its_cause(team, member, path, body, status, cause):
    response = team.post(member, path, body)
    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert listed(team, "alerts") == []


def test_alerts_stay_with_their_team_and_notifications_with_humans(team, server):
    team.post("ci", "/alerts", failure())
    other, path = server.new_team(), f"/alerts/{listed(team, 'alerts')[0]['id']}"
    assert other.get("owner", path).status_code == 404
    assert other.post("owner", f"{path}/resolve").status_code == 404
    assert team.get("lead", "/notifications").status_code == 403
    assert server.call(None, "POST", "/alerts", json=failure()).status_code == 401


def test_an_upload_past_djangos_limit_is_read_or_refused_by_the_child(team):
    body = json.dumps([finding | {"url": "x" * 4000} for finding in ruff(2500)]).encode()
    assert len(body) > 9 * 2**20
    assert "cut off" in team.post("ci", "/alerts", content=body[:-9]).json()["detail"]
    assert team.post("ci", "/alerts", content=body).json()["firing"] == 2500
    assert len(team.inbox("lead")) == 1


def test_a_webhook_verifies_then_reads_and_drops_repeats(team):
    hook = team.post("owner", "/webhooks", {"name": "hub", "kind": "github", "to": "tester"}).json()
    assert signed(team, hook, b"{", "1", secret="wrong").status_code == 401
    assert "signature" in listed(team, "webhooks")[0]["last_error"]
    assert signed(team, hook, b"{", "1").status_code == 422
    assert signed(team, hook, github_run("failure", 1), "1").json()["firing"] == 1
    assert "ignored" in signed(team, hook, github_run("failure", 1), "1").json()
    assert len(team.inbox("tester")) == 1
    [shown] = listed(team, "webhooks")
    assert validated(schemas.Webhook, shown)["last_delivery_at"]
    assert hook["secret"] not in str(shown)
    rotated = team.post("owner", "/webhooks/hub/rotate").json()
    assert signed(team, hook, github_run("success", 2), "2").status_code == 401
    assert signed(team, rotated, github_run("success", 2), "2").json()["cleared"] == 1
    team.server.call(team.tokens["owner"], "DELETE", "/webhooks/hub")
    assert signed(team, rotated, github_run("failure", 3), "3").status_code == 404


def test_a_forks_jobs_and_checks_neither_raise_nor_clear_our_branchs_alerts(team):
    hook = team.post("owner", "/webhooks", {"name": "hub", "kind": "github"}).json()

    def deliver(event):
        return signed(team, hook, event, "").json()

    def parts(conclusion, run):
        suite = {"id": run + 100, "head_branch": "main"}
        job = workflow_job(conclusion, run_id=run, head_sha=str(run))
        return [deliver(job), deliver(check_run(conclusion, check_suite=suite, head_sha=str(run)))]

    fork = {"id": 11, "check_suite_id": 111, "head_repository": {"full_name": "ann/shop"}}
    deliver(workflow_run(None, status="queued", **fork))
    assert [response["firing"] for response in parts("failure", 11)] == [0, 0]
    assert listed(team, "alerts") == []
    parts("failure", 10)
    assert all("fork" in response["notes"][0] for response in parts("success", 11))
    assert [response["cleared"] for response in parts("success", 12)] == [1, 1]


def test_gitlabs_variables_are_not_stored(team):
    hook = team.post("owner", "/webhooks", {"name": "lab", "kind": "gitlab"}).json()
    pipeline = {"id": 1, "ref": "main", "sha": "abc", "status": "failed"}
    pipeline["variables"] = [{"key": "PASSWORD", "value": "hunter2"}]
    event = {"object_kind": "pipeline", "object_attributes": pipeline, "project": {}}
    token = {"X-Gitlab-Token": hook["secret"]}
    assert team.server.call(None, "POST", hook["url"], token, json=event).json()["firing"] == 1
    assert "hunter2" not in str([listed(team, "alerts"), team.inbox("lead")])


def test_a_dry_run_agrees_with_the_real_thing_and_stores_nothing(team):
    def outcome(**trial):
        response = team.post("viewer", "/alerts/dry-run", {"alert": lint(1), **trial}).json()
        return validated(schemas.DryRunResult, response)["outcomes"][0]

    assert outcome(section={"rules": [{"operator": "now"}]}).operator == "now"
    assert listed(team, "alerts") == []
    team.post("ci", "/alerts", lint(1))
    assert outcome().reason == listed(team, "alerts")[0]["routing"]["reason"]


def test_the_dry_run_command_fails_on_an_unmet_expectation(team):
    command = ("routealert", team.name, "--type", "lint.warning", "--expect-operator")
    assert "default (lint)" in team.server.manage(*command, "digest").stdout
    assert team.server.manage(*command, "now", check=False).returncode == 3
