"""Grouping, deduplication, rate limits and resolution."""

import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from alerts.batch import Origin, parse_batch
from alerts.redaction import redact_alert
from alerts.schemas import StatusQuery
from alerts.selectors import list_incidents, list_pending_digests
from alerts.services import actions, ingest
from alerts.services.uploads import raise_alerts
from channels_core.log.transaction import open_log
from channels_core.messages import inbox
from channels_core.models import LogRow
from channels_core.schemas import Read
from tests.alerts.desk import Desk, failure, github_run, lint, ruff
from tests.alerts.formats.bodies import check_run

ONE_CAUSE = {
    "fingerprint": lambda n: failure(f"shard {n} failed", fingerprint="red"),
    "commit": lambda n: failure(f"shard {n} failed", labels={"commit": "abc"}),
}


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("cause", ONE_CAUSE)
def test_a_thousand_alerts_with_one_cause_give_one_notification(desk, cause, batched):
    alerts = list(map(ONE_CAUSE[cause], range(1000)))
    for body in [alerts] if batched else alerts:
        desk.post(body)
    desk.wait(minutes=60)
    assert desk.notified() == [("immediate", 1000 if cause == "commit" else 1)]
    assert 1 <= len(desk.bodies("lead")) <= 4
    assert desk.needs() == ["alert"]


def test_unrelated_failures_are_each_notified_at_once(desk):
    desk.post(failure("the API does not build"))
    desk.post(failure("the site does not build"))
    titles = [found["title"] for found in desk.notifications()]
    assert titles == ["the API does not build", "the site does not build"]
    assert len(desk.bodies("lead")) == 2


def test_a_storm_with_no_known_cause_is_notified_once_a_minute(desk):
    for n in range(100):
        desk.post(failure(f"shard {n} failed"))
    assert desk.notified() == [("immediate", 1)] * 5
    desk.wait(minutes=1)
    assert desk.notified()[5:] == [("immediate", 95)]
    assert len(desk.bodies("lead")) == 11
    assert desk.bodies("lead")[-1].startswith("90 alerts")


def test_every_failure_of_a_storm_shows_at_once_also_after_an_acknowledgement(desk):
    def newest():
        return desk.read(list_incidents, StatusQuery())[0]

    for n in range(8):
        desk.post(failure(f"shard {n} failed"))
        assert newest()["title"].endswith(f"shard {n} failed")
    assert (newest()["firing"], desk.needs()) == (3, ["alert"] * 6)
    desk.do("operator", actions.acknowledge_incident, newest()["id"])
    desk.post(failure("shard 8 failed"))
    assert (newest()["title"], newest()["acknowledged_at"]) == (
        "Storm, newest: shard 8 failed",
        None,
    )
    desk.wait(minutes=1)
    assert desk.notified() == [("immediate", 1)] * 5 + [("immediate", 4)]
    assert desk.needs() == ["alert"] * 6


def test_a_storm_that_flaps_sends_no_more_notifications(desk):
    for n in range(30):
        desk.post(failure(f"shard {n} failed"))
        desk.post(failure(f"shard {n} failed", status="resolved"))
    desk.wait(minutes=1)
    assert (desk.notified(), desk.needs()) == ([("immediate", 1)] * 5, [])


def test_an_agent_that_reads_is_notified_of_a_storm_within_a_second(desk):
    for n in range(30):
        desk.post(failure(f"shard {n} failed"))
    desk.wait(seconds=5)
    assert len(desk.inbox("lead", limit=100)) == 10
    desk.wait(seconds=1)
    assert desk.bodies("lead")[-1].startswith("20 alerts")
    desk.ack("lead", *(message["seq"] for message in desk.inbox("lead", limit=100)))
    desk.post(failure("the deployment failed"))
    desk.wait(seconds=1)
    assert desk.bodies("lead")[-1].startswith("the deployment failed")


def test_redacting_an_alert_erases_it_from_its_storm(desk):
    for n in range(6):
        desk.post(failure(f"token {n} leaked"))
    newest = desk.alerts()[0]
    desk.do("operator", actions.acknowledge_alert, newest["id"])
    desk.do("owner", redact_alert, newest["id"])
    desk.wait(minutes=1)
    incidents = desk.read(list_incidents, StatusQuery())
    assert "token 5" not in f"{incidents} {desk.notifications()} {list(LogRow.objects.values())}"


def test_a_storm_of_one_kind_delays_no_other(desk):
    for n in range(20):
        desk.post(failure(f"shard {n} failed"))
    desk.post(failure("production is down", severity="critical"))
    assert desk.notifications()[-1]["title"] == "production is down"
    assert any("production is down" in body for body in desk.bodies("lead"))


@pytest.mark.parametrize("finding", [lint, lambda n: ruff(n + 1)], ids=["plain", "reports"])
def test_the_fiftieth_lint_warning_gives_one_digest_at_once(desk, finding):
    for n in range(49):
        desk.post(finding(n))
    desk.post(finding(48))
    assert desk.notified() == []
    desk.post(finding(49))
    assert desk.notified() == [("digest", 50)]
    desk.wait(minutes=60)
    assert desk.notified() == [("digest", 50)]
    assert desk.needs() == []


def test_a_digest_comes_after_fifteen_minutes_without_what_was_fixed(desk):
    desk.post(ruff(40))
    desk.wait(minutes=14)
    desk.post(ruff(30))
    [pending] = desk.read(list_pending_digests)
    assert (pending["count"], desk.notified()) == (30, [])
    desk.wait(minutes=1)
    [digest] = desk.notifications()
    assert (digest["count"], digest["at"]) == (30, pending["due_at"])
    assert "By rule: E500 (10)" in digest["body"]
    assert "By file: /repo/" in digest["body"]


def test_lint_waits_in_the_inbox_without_waking_the_agent(desk):
    desk.post(lint(1), to="backend")
    assert desk.do("backend", inbox.take_messages, Read(), hold_quiet=True) == []
    assert "line 1 is too long" in desk.bodies("backend")[0]


def test_a_large_report_is_one_summary_with_detail_for_its_owner(desk):
    assert desk.post(ruff(5000), to="backend")["new"] == 5000
    assert desk.post(ruff(5000), to="backend")["new"] == 0
    [summary] = desk.inbox("backend")
    assert len(summary["body"]) < 2000
    assert f"/alerts?message={summary['seq']}" in summary["body"]
    assert len(desk.alerts("backend", message=summary["seq"], limit=1000)) == 1000
    assert desk.alerts("frontend", message=summary["seq"]) == []
    assert desk.notified() == [("digest", 5000)]
    assert desk.post([])["cleared"] == 5000
    assert desk.bodies("backend")[1].startswith("Resolved: 5,000 alerts")


def test_what_an_interrupted_upload_stored_is_still_notified(desk):
    batch = parse_batch(Origin(desk.team.pk, "ci"), json.dumps(ruff(1500)).encode())
    with open_log(desk.team.pk) as log:
        assert not ingest.ingest_step(log, batch, ingest.Progress()).done
    desk.wait(minutes=1)
    assert desk.notified() == [("digest", 1000)]
    assert desk.post(ruff(1500))["new"] == 500


def test_an_alert_that_fires_again_is_notified_again(desk):
    desk.post(failure("other"), commit="abc")
    desk.post(failure(), commit="abc")
    assert desk.post(failure(status="resolved"), commit="abc")["cleared"] == 1
    desk.post(failure(), commit="abc")
    assert len(desk.notified()) == 2
    assert sum(body.startswith("main is red") for body in desk.bodies("lead")) == 2


def test_a_resolution_is_notified_quietly_and_leaves_needs_you(desk):
    desk.post(failure())
    desk.ack("lead", desk.inbox("lead")[0]["seq"])
    desk.post(failure(status="resolved"))
    assert desk.do("lead", inbox.take_messages, Read(), hold_quiet=True) == []
    assert desk.bodies("lead")[0].startswith("Resolved: main is red")
    assert desk.needs() == []


def test_a_resolution_is_not_read_before_the_failure_that_it_ends(desk):
    for body in (failure("a"), failure("b"), failure("b", status="resolved")):
        desk.post(body)
    _, failed, resolved = desk.inbox("lead")
    assert resolved["body"].startswith("Resolved: b")
    assert f"refers to #{failed['seq']}, and no later" in resolved["body"]


def test_a_failing_test_is_notified_again_only_on_a_new_commit(desk):
    broken = {"type": "test.failed", "title": "test_checkout failed"}
    commits = ["", "", "abc", "abc", "", "def"]
    assert [desk.post(broken, commit=commit)["new"] for commit in commits] == [1, 0, 1, 0, 0, 1]
    assert len(desk.notified()) == len(desk.bodies("lead")) == 3


def test_an_alert_that_gets_worse_is_notified_again(desk):
    disk = {"type": "disk.full", "title": "The disk is filling"}
    desk.post(disk)
    desk.post(disk | {"severity": "critical"})
    desk.wait(minutes=20)
    assert desk.notified() == [("immediate", 1)]


def test_green_resolves_only_its_own_branch_and_only_if_it_is_later(desk):
    desk.post(github_run("failure", 5))
    desk.post(github_run("failure", 6, branch="next"))
    desk.post(github_run("success", 4))
    assert len(desk.firing()) == 2
    desk.post(github_run("success", 7))
    assert desk.firing() == ["CI failed on next"]
    assert desk.post(github_run("failure", 5))["new"] == 0


def test_a_build_that_fails_again_is_notified_again_but_waits_once(desk):
    desk.post(github_run("failure", 5))
    desk.post(github_run("failure", 5))
    desk.post(github_run("failure", 6))
    assert (len(desk.notified()), len(desk.bodies("lead")), desk.needs()) == (2, 2, ["alert"])


def test_a_clean_report_resolves_only_its_own_source_and_branch(desk):
    for address in ({"branch": "main"}, {"branch": "next"}, {"branch": "main", "source": "site"}):
        desk.post(ruff(2), **address)
    assert desk.post([], branch="main")["cleared"] == 2
    assert len(desk.firing()) == 4


def test_one_title_from_many_shards_is_one_incident_but_only_for_a_minute(desk):
    for n in range(30):
        desk.post(failure(labels={"shard": str(n)}))
    desk.wait(minutes=2)
    assert desk.notified() == [("immediate", 30)]
    desk.post(failure(labels={"shard": "late"}))
    assert desk.notified()[1:] == [("immediate", 1)]


def test_an_outage_that_fails_every_branch_is_no_storm(desk):
    for n in range(100):
        desk.post(github_run("failure", n, branch=f"change-{n}"))
    desk.wait(minutes=2)
    assert desk.notified() == [("immediate", 1)] * 20 + [("immediate", 80)]
    assert len(desk.bodies("lead")) == 41


def test_a_much_later_failure_of_the_same_commit_is_notified(desk):
    desk.post(failure("the docs do not build"), commit="abc")
    desk.wait(minutes=90)
    desk.post(failure("the deployment failed"), commit="abc")
    assert desk.notifications()[-1]["title"] == "the deployment failed"


def test_a_second_burst_is_promoted_although_the_first_still_fires(desk):
    desk.configure(rules=[{"operator": {"every": "1d"}, "promote": {"count": 5, "within": "10m"}}])
    for start in (0, 5):
        for n in range(start, start + 5):
            desk.post(lint(n))
        desk.wait(minutes=60)
    assert desk.notified() == [("immediate", 5)] * 2


def check(conclusion, suite, number, commit="abc"):
    within = {"id": suite, "head_branch": "main"}
    return check_run(conclusion, id=number, check_suite=within, head_sha=commit)


@pytest.mark.parametrize("green_first", [False, True])
def test_a_check_is_not_cleared_by_a_check_of_the_same_name_in_another_workflow(desk, green_first):
    events = [check("failure", 5, 50), check("success", 6, 60)]
    for event in reversed(events) if green_first else events:
        desk.post(event)
    assert (desk.firing(), len(desk.notified())) == (["test failed on main"], 1)


@pytest.mark.parametrize("green", [check("success", 5, 51), check("success", 7, 70, "def")])
def test_a_check_is_cleared_by_its_rerun_or_a_later_commit(desk, green):
    desk.post(check("failure", 5, 50))
    assert desk.post(green)["cleared"] == 1
    assert desk.post(check("failure", 5, 50))["new"] == 0


def test_a_flood_in_one_commit_is_notified_as_it_would_be_singly_in_fewer_statements(desk):
    other = Desk(desk.traveller, "other")
    for n in range(400):
        desk.post(lint(n))
    with open_log(other.team.pk) as log:
        for n in range(399):
            raise_alerts(log, other.actor("ci"), json.dumps(lint(n)).encode())
        with CaptureQueriesContext(connection) as statements:
            raise_alerts(log, other.actor("ci"), json.dumps(lint(399)).encode())
    assert len(statements) <= 3
    desk.wait(minutes=1)
    assert other.notified() == desk.notified() == [("digest", 50)] * 5 + [("digest", 150)]
    heard = [[body.split("\n")[0] for body in each.bodies("lead")] for each in (desk, other)]
    assert heard[0] == heard[1]
    assert heard[0][-1].startswith("390 alerts")
