import html
import re
from datetime import UTC, datetime
from itertools import pairwise
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.periods import Period, local_time
from audit.schemas import CaseQuery, Review, TopSender
from audit.selectors.violations import get_queue_page, list_cases, summarise_violations
from audit.services.review import review_cases
from audit.sql import seqs_before
from channels_core import clock as times
from channels_core.clock import DAY
from channels_core.errors import NotFound
from channels_core.log.history import head_seq, seq_at
from tests.support.large_team import large_team_members, write_history
from tests.support.screening import screen
from tests.support.teams import LocalTeam
from web.live.regions import Viewer, render_region

ZONES = ["UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe"]


def rendered(team, argument=""):
    return render_region(Viewer(team.actor("owner"), team.roster), "violations", argument)


@given(st.integers(0, 2 * 10**12), st.integers(1, 10**4), st.integers(0, 8), st.sampled_from(ZONES))
def test_bars_cover_any_range_without_gaps(since, length, power, zone):
    period = Period(since, since + length * 10**power)
    edges = period.edges(ZoneInfo(zone))
    assert (edges[0], edges[-1]) == period
    assert all(start < end for start, end in pairwise(edges))
    assert len(edges) <= 52


def test_days_start_at_the_viewers_midnight_across_a_change_of_clocks():
    zone, since = ZoneInfo("America/New_York"), int(datetime(2027, 3, 1, tzinfo=UTC).timestamp())
    edges = Period(since * 1000, since * 1000 + 30 * DAY).edges(zone)[1:-1]
    assert {f"{local_time(edge, zone):%H:%M}" for edge in edges} == {"00:00"}
    assert {end - start for start, end in pairwise(edges)} == {DAY, DAY - times.HOUR}


def test_many_times_find_the_same_entries_as_one_at_a_time(clock, shop):
    start = times.now()
    for gap in (0, 1, 0, 0, 2, 1, 0, 3):
        clock.shift(gap)
        shop.send("lead", "backend", "info")
    asked = [start + second * 1000 + off for second in range(9) for off in (0, 1)]
    found = seqs_before(shop.team.pk, asked, head_seq(shop.team.pk))
    assert found == [seq_at(shop.team.pk, at - 1) for at in asked]


def test_it_counts_each_message_once_and_leaves_out_false_positives(clock, shop):
    shop.send("frontend", "backend", "goal")
    clock.shift(3600)
    since = times.now()
    both, dismissed = (shop.send("frontend", "backend", "goal")["seq"] for _ in range(2))
    flagged, passed_over = (shop.send("tester", "backend", "info")["seq"] for _ in range(2))
    screen(shop.team.pk, {both: "directive", flagged: "directive", passed_over: "unchecked"})
    period = Period(since, since + times.HOUR)
    assert summarise_violations(shop.roster, shop.actor("viewer"), period, UTC).whole.total == 3
    shop.do("owner", review_cases, Review(action="dismiss", seqs=[dismissed]))
    found = summarise_violations(shop.roster, shop.actor("viewer"), period, UTC)
    assert found.whole.types == {"peer_directive": 1, "directive": 1}
    assert (found.whole.messages, found.whole.rate, found.before.rate) == (4, 500, 1000)
    assert not found.comparable  # the team was made at the very start of the hour before
    assert summarise_violations(
        shop.roster, shop.actor("viewer"), Period(since, since + 9), UTC
    ).comparable
    assert (found.unreviewed, found.dismissed, found.unscreenable) == (2, 1, 1)
    assert found.offenders == [
        TopSender("frontend", 1, 1, {"backend": 1}),
        TopSender("tester", 1, 0, {"backend": 1}),
    ]
    with pytest.raises(NotFound, match="frontent"):
        summarise_violations(shop.roster, shop.actor("viewer"), period, UTC, sender="frontent")


@pytest.mark.parametrize("narrowed", ["", "&type=peer_directive", "&sender=worker0-0"])
def test_every_mark_leads_to_exactly_its_messages(db, clock, narrowed):
    clock.shift(-31 * 86400)
    team = LocalTeam(members=large_team_members(2, 9))
    clock.shift(31 * 86400)
    write_history(team.team.pk, 2000)
    some = list_cases(team.roster, team.actor("owner"), CaseQuery(), 10)
    team.do("owner", review_cases, Review(action="dismiss", seqs=[each.case.seq for each in some]))
    page = rendered(team, f"last=30d&zone=Asia/Seoul{narrowed}")
    marks = re.findall(r'href="([^"]+)" tabindex[^>]+aria-label="[^"]*?: (\d+)[ "]', page)
    assert len(marks) > 20
    for url, count in marks:
        query = CaseQuery(**dict(parse_qsl(urlsplit(html.unescape(url)).query)))
        page = get_queue_page(team.roster, team.actor("owner"), query, 1)
        assert page.total == int(count), url


def test_a_range_with_unscreened_messages_is_not_shown_as_clear(shop):
    shop.send("frontend", "backend", "info")
    assert "may still hide an order" in rendered(shop)
    screen(shop.team.pk, {})
    assert "may still hide an order" not in rendered(shop)


@pytest.mark.parametrize("argument", ["since=0", "until=1", f"since={2**43}", "zone=../x"])
def test_the_ends_of_time_can_be_shown(shop, argument):
    shop.send("frontend", "backend", "goal")
    assert "(UTC)" in rendered(shop, argument)
