import json
from pathlib import Path

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import translation
from pydantic import TypeAdapter

from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.redaction import redact
from channels_core.retention import delete_old_entries
from tests.support.jobs import run_due
from tests.support.screening import screen
from trials.models import PilotCheck
from trials.reports.files import render_html, render_markdown
from trials.reports.retrospective import fresh_retrospective, retrospective_context
from trials.schemas.pilots import CheckResult
from trials.services import pilots

pytestmark = pytest.mark.django_db(transaction=True)  # a long job lets its connection go


def check(shop, partial=False):
    return pilots.latest_check(shop.pilot, partial=partial)


def shown(shop):
    found = check(shop)
    return retrospective_context(found.latest, shop.roster, shop.pilot, found.is_final)


def finished(shop):
    shop.start(mode="observe", criteria={"peer_directives_per_1000": 500})
    orders = [shop.send("backend", "frontend", "goal", "swordfish")["seq"] for _ in range(3)]
    shop.finish()
    run_due()
    return orders


def prune_all(shop):
    shop.ack("frontend", *range(1, 40))
    with open_log(shop.team.pk) as log:
        delete_old_entries(log, log.now + 1)


def test_a_pilot_is_checked_at_its_end_and_reads_as_a_fresh_check_does(shop):
    finished(shop)
    assert check(shop).percent is None
    fresh = fresh_retrospective(shop.roster, shop.pilot, partial=False)
    assert fresh["suggestions"]
    for write in (render_markdown, render_html):
        assert write(shown(shop)) == write(fresh)


def test_showing_it_reads_no_stretch_of_the_log(shop):
    finished(shop)
    with CaptureQueriesContext(connection) as queries:
        shown(shop)
    assert not [each for each in queries if 'seq" >' in each["sql"] or "seq >" in each["sql"]]


def test_a_reader_starts_a_check_and_one_from_before_the_end_is_not_shown_after_it(shop):
    shop.start()
    shop.finish_round()
    assert check(shop, partial=True)[:2] == (None, 0)
    run_due()
    assert check(shop, partial=True).latest.verdict.judged == 1
    shop.finish_round()
    run_due()
    assert check(shop, partial=True)[:2] == (None, 0)


def test_an_old_check_is_made_again_and_finds_what_was_altered(shop):
    orders = finished(shop)
    LogRow.objects.filter(seq=orders[0]).update(body="forged")
    assert shop.verdict().outcome == "withheld"
    shop.clock.shift(60)
    assert (check(shop).latest.verdict.outcome, check(shop).percent) == ("met", 0)
    run_due()
    assert "The chain is broken" in check(shop).latest.verdict.reasons[0]


def test_a_stored_check_holds_no_text_to_outlive_a_redaction(shop):
    orders = finished(shop)
    assert "swordfish" in render_html(shown(shop))
    shop.do("owner", redact, orders[0])
    assert "swordfish" not in render_html(shown(shop)) + PilotCheck.objects.get().assessment


def test_what_was_concluded_outlasts_pruning_even_if_screening_was_late_and_nobody_looked(shop):
    shop.start(rounds=1)
    shop.work()
    shop.clock.shift(7200)
    run_due()
    screen(shop.team.pk, {})
    shop.clock.shift(60)
    run_due()
    prune_all(shop)
    pilots.run_check(shop.team.pk, shop.pilot.id, partial=False)
    assert shop.verdict().outcome == "withheld"
    assert "**Verdict: met**" in render_markdown(shown(shop))
    assert all(
        "no longer be checked" in write(shown(shop)) for write in (render_markdown, render_html)
    )


def test_a_check_that_fails_says_so(shop):
    pilot = shop.start()
    LogRow.objects.filter(seq=pilot.id + 1).delete()
    check(shop)
    run_due()
    assert (check(shop).latest, check(shop).has_failed) == (None, True)


def test_a_stored_check_reads_in_the_language_of_its_page(shop):
    finished(shop)
    with translation.override("ko"):
        stored = shown(shop)
        for write in (render_markdown, render_html):
            assert stored["suggestions"][0]["title"] == "Enforce the rules"
            assert "규칙 강제하기" in write(stored)
            assert "라운드 1" in write(stored)
            assert "Counted:" not in write(stored)


def test_a_check_that_an_earlier_release_stored_is_read_and_written_unchanged():
    stored = Path(__file__).with_name("check-0.2.0.json").read_text()
    codec = TypeAdapter(CheckResult)
    result = codec.validate_json(stored)
    assert (result.verdict.outcome, len(result.suggestions)) == ("withheld", 4)
    assert json.loads(codec.dump_json(result)) == json.loads(stored)
