"""Rules, muting and reminders, on a virtual clock."""

from datetime import UTC, datetime

import pytest

from alerts.schemas import NewSilence, StatusQuery
from alerts.selectors import list_incidents
from alerts.services import actions
from alerts.tasks import watch_teams
from channels_core import clock, needs
from channels_core.errors import Forbidden
from channels_core.models import LogRow
from channels_core.validation import parse
from tests.alerts.desk import failure, lint, ruff
from tests.support.teams import MEMBERS

NAGGING = [{"match": {"type": "build.failed"}, "repeat": "10m", "escalate_after": "25m"}]
NIGHT = {"start": "22:00", "end": "07:00", "timezone": "Europe/Berlin"}


def silence(desk, duration="1h", **match):
    given = parse(NewSilence, {"match": match, "duration": duration})
    return desk.do("operator", actions.add_silence, given)


def test_each_alert_keeps_the_rules_that_routed_it(desk):
    desk.configure(rules=[{"name": "hush", "match": {"type": "build.*"}, "agent": "never"}])
    desk.post(failure())
    desk.configure()
    routing = desk.alerts()[0]["routing"]
    assert (routing.agent_rule, routing.operator_rule) == ("rule 1 (hush)", "default (failures)")
    assert (desk.bodies("lead"), desk.notified()) == ([], [("immediate", 1)])


def test_an_alert_that_no_rule_names_is_seen_by_both(desk):
    desk.post({"type": "moon.full", "title": "It is bright", "severity": "info"})
    desk.wait(minutes=15)
    assert desk.notified() == [("digest", 1)]
    assert "It is bright" in desk.bodies("lead")[0]


def test_a_report_is_shared_out_by_path(desk):
    desk.configure(owners=[{"match": {"path": "web/*"}, "agent": "Frontend"}])
    desk.post(ruff(5))
    assert desk.bodies("frontend")[0].startswith("2 alerts")
    assert desk.bodies("lead")[0].startswith("3 alerts")


def test_the_operator_gets_what_no_agent_is_there_to_get(desk):
    members = {name: MEMBERS[name] for name in ("owner", "viewer", "ci")}
    desk.apply(members=members, alerts={"rules": [{"operator": "never"}]})
    desk.post(lint(1))
    desk.wait(minutes=15)
    assert desk.notified() == [("digest", 1)]


def test_a_deactivated_owners_alerts_pass_to_the_top_agent(desk):
    desk.post(failure("before"), to="tester")
    desk.apply(members={name: spec for name, spec in MEMBERS.items() if name != "tester"})
    watch_teams()
    desk.post(failure("after"), to="tester")
    assert [body.split()[0] for body in desk.bodies("lead")] == ["before", "after"]


@pytest.mark.parametrize("same", [False, True])
def test_five_in_ten_minutes_are_promoted(desk, same):
    promote = {"count": 5, "within": "10m"}
    desk.configure(rules=[{"operator": {"every": "1d"}, "promote": promote}])
    for n in range(8):
        desk.post(lint(0 if same else n))
        desk.wait(minutes=3)
    assert desk.notified() == []
    for n in range(8, 20):
        desk.post(lint(0 if same else n))
    assert desk.reasons() == ["promoted"]
    assert desk.notified() == [("immediate", 1 if same else 15)]


def test_a_silenced_alert_is_notified_when_the_silence_ends_if_it_still_fires(desk):
    silence(desk, type="build.*")
    desk.post([failure("stays"), failure("goes")])
    desk.post(failure("goes", status="resolved"))
    desk.wait(minutes=59)
    assert (desk.notified(), desk.bodies("lead")) == ([], [])
    desk.wait(minutes=1)
    assert [found["title"] for found in desk.notifications()] == ["stays"]
    assert desk.bodies("lead")[0].startswith("stays")


def test_a_silence_mutes_only_what_it_matches_and_can_be_ended(desk):
    made = silence(desk, labels={"job": "docs"})
    desk.post([failure("docs", labels={"job": "docs"}), failure("api")])
    desk.do("operator", actions.end_silence, made["id"])
    desk.wait()
    assert [found["title"] for found in desk.notifications()] == ["api", "docs"]


def test_a_silence_keeps_pending_findings_out_of_the_digest(desk):
    desk.post(lint(1))
    silence(desk, type="lint.*")
    desk.wait(minutes=74)
    assert desk.notified() == []
    desk.wait(minutes=1)
    assert desk.notified() == [("digest", 1)]


def test_a_failed_build_mutes_its_symptoms_until_it_is_fixed(desk):
    desk.post(failure(), commit="abc")
    desk.post({"type": "test.failed", "title": "symptom"}, commit="abc")
    desk.post({"type": "test.failed", "title": "unrelated"}, commit="def")
    desk.wait(minutes=5)
    assert desk.alerts()[1]["waits_for"] == "inhibited"
    desk.post(failure(status="resolved"))
    desk.wait()
    assert [found["title"] for found in desk.notifications()[1:]] == ["unrelated", "symptom"]


def test_two_alerts_cannot_mute_each_other(desk):
    a, b = {"type": "a.failed"}, {"type": "b.failed"}
    desk.configure(inhibit=[{"cause": a, "hides": b}, {"cause": b, "hides": a}])
    desk.post([a | {"title": "a"}, b | {"title": "b"}])
    assert desk.notified()


def test_quiet_hours_end_by_the_wall_clock_on_the_night_it_changes(desk):
    desk.configure(quiet_hours=NIGHT)
    desk.wait(minutes=9 * 60)
    desk.post(failure())
    desk.post(ruff(60))
    desk.post({"type": "site.down", "title": "Down", "severity": "critical"})
    desk.post({"type": "site.down", "title": "Down", "status": "resolved"})
    assert desk.notified() == [("immediate", 1)]
    assert any(body.startswith("main is red") for body in desk.bodies("lead"))
    desk.wait(minutes=12 * 60)
    morning = {(n["count"], clock.as_datetime(n["at"])) for n in desk.notifications()[1:]}
    seven_in_summer = datetime(2027, 3, 28, 5, tzinfo=UTC)
    assert morning == {(1, seven_in_summer), (60, seven_in_summer)}


def test_an_incident_repeats_and_escalates_once(desk):
    desk.configure(rules=NAGGING)
    desk.post(failure())
    desk.wait(minutes=35)
    assert desk.reasons() == ["new", "repeat", "repeat", "escalation", "repeat"]


@pytest.mark.parametrize(
    ("action", "record"),
    [
        (actions.acknowledge_incident, "alert.acknowledged"),
        (actions.resolve_incident, "alert.resolved"),
    ],
)
def test_an_operator_ends_the_repeats(desk, action, record):
    desk.configure(rules=NAGGING)
    desk.post(failure())
    [incident] = desk.read(list_incidents, StatusQuery())
    with pytest.raises(Forbidden):
        desk.do("viewer", action, incident["id"])
    desk.do("operator", action, incident["id"])
    desk.wait(minutes=60)
    assert (desk.reasons(), desk.needs()) == (["new"], [])
    assert LogRow.objects.get(kind=record).sender == "operator"


def test_dismissing_it_under_needs_you_ends_the_repeats(desk):
    desk.configure(rules=NAGGING)
    desk.post(failure())
    desk.do("operator", needs.dismiss_need, needs.open_needs(desk.team.pk).get().pk)
    watch_teams()
    desk.wait(minutes=60)
    assert desk.reasons() == ["new"]


def test_a_silence_stops_the_repeats_while_it_lasts(desk):
    desk.configure(rules=NAGGING)
    desk.post(failure())
    silence(desk)
    desk.wait(minutes=59)
    assert desk.reasons() == ["new"]
    desk.wait(minutes=1)
    assert desk.reasons() == ["new", "escalation"]
