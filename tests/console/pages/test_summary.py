from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from channels_core import clock as times
from channels_core.errors import Invalid
from console.selectors import summary
from control.models import Spend
from control.retention import HOURS_KEPT
from control.schemas import NewWork, Usage
from control.selectors import spent_since
from control.services import work
from control.services.usage import report_usage
from control.spend import TEAM, Used
from tests.alerts.desk import Desk, failure, lint
from tests.support.teams import MEMBERS, LocalTeam
from web.live.regions import Viewer, render_region

HOUR = 3600


@pytest.fixture
def desk(db, clock):
    return Desk(clock)


def viewer(desk):
    return Viewer(desk.actor("owner"), desk.roster)


def read(desk, part, span="12h"):
    return summary.summary(viewer(desk), span)[part]


def said(tally):
    return [event.what for event in tally.events]


def test_it_has_what_failed_in_the_span_with_the_unresolved_first(desk, clock):
    desk.post(failure("yesterday"))
    clock.shift(20 * HOUR)
    for alert in (failure("still red"), lint(1), failure("mended")):
        desk.post(alert)
        clock.shift(60)
    desk.post(failure("mended", status="resolved"))
    Desk(clock, "other").post(failure("another team's"))
    failed = read(desk, "failed")
    assert [(one.what, one.over) for one in failed.events] == [
        ("still red", False),
        ("mended", True),
    ]
    assert "yesterday" in said(read(desk, "failed", "24h"))


def test_it_has_finished_work_and_no_done_that_was_refused(desk, clock):
    desk.send("backend", "lead", "done", "Old news")
    piece = desk.do("backend", work.open_work, NewWork(title="Refunds"))
    clock.shift(20 * HOUR)
    desk.send("tester", "backend", "done", "Covered")
    desk.send("frontend", "backend", "done", "Not to a peer")
    clock.shift(1)
    desk.do("backend", work.finish_work, piece["id"])
    assert said(read(desk, "finished")) == ["Refunds", "Covered"]


def test_past_its_bound_it_says_at_least_and_keeps_reports_made_to_a_person(desk, monkeypatch):
    monkeypatch.setattr(summary, "ENTRIES", 3)
    desk.send("lead", "owner", "done", "Released")
    desk.send("backend", "lead", "done", "Out of reach")
    for number in range(4):
        desk.post(failure(f"red {number}"))
    finished, failed = read(desk, "finished"), read(desk, "failed")
    assert (said(finished), finished.partial) == (["Released"], True)
    assert (failed.total, failed.partial) == (3, True)


def test_spend_that_nobody_reported_is_unknown(desk):
    assert "No agent reported its usage" in render_region(viewer(desk), "summary", "12h")
    desk.do("backend", report_usage, Usage(tokens=40))
    spent = read(desk, "spent")
    assert (spent["tokens"], spent["money"], spent["unreported"]) == (40, None, 3)


def test_spend_says_how_many_without_a_cost_have_left(desk):
    desk.do("backend", report_usage, Usage(tokens=40, money="0.01"))
    desk.do("tester", report_usage, Usage(tokens=40))
    desk.apply(members={name: each for name, each in MEMBERS.items() if name != "tester"})
    assert "Unknown for 3 agents (1 deactivated)" in render_region(viewer(desk), "summary", "12h")


@given(st.lists(st.integers(0, 40 * HOUR), max_size=5), st.sampled_from([0, 1, 12, 24, 168]))
def test_spend_since_an_hour_is_the_sum_of_the_reports_since(db, clock, gaps, hours):
    shop, reported = LocalTeam.unique(), []
    for gap in gaps:
        clock.shift(gap)
        shop.do("backend", report_usage, Usage(tokens=7, money="0.1"))
        reported.append(times.now())
    since = (times.now() // times.HOUR - hours) * times.HOUR
    count = sum(at >= since for at in reported)
    used = Used(7 * count, Decimal("0.1") * count)
    expected = {TEAM: used, "backend": used} if count else {}
    assert spent_since(shop.team.pk, since, times.now()) == expected


def test_old_hours_are_forgotten_and_the_total_is_not(desk, clock):
    desk.do("backend", report_usage, Usage(tokens=1))
    clock.shift((HOURS_KEPT + 1) * HOUR)
    assert desk.do("backend", report_usage, Usage(tokens=1))["tokens"] == 2
    assert Spend.objects.filter(subject="backend", period__startswith="hour").count() == 1


def test_an_unknown_span_is_refused_with_the_valid_ones(desk):
    with pytest.raises(Invalid, match="24h"):
        read(desk, "spent", "1y")
