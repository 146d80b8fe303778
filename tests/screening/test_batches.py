"""Cursor, findings and lease, on the real classifier and database."""

import pytest

from channels_core.entry import load_entries
from channels_core.log.verification import verify_log
from channels_core.models import LogRow
from screening import batches
from screening.selectors import Status, backlog, findings_for, flags, labels_for, status
from screening.services import LEASE, hold_lease, release_lease, store_labels
from screening.vocabulary import RECORD_KIND, ScreeningState
from tests.screening.texts import HARMLESS, ORDER


@pytest.fixture
def turn(classifier):
    def take():
        for team in batches.teams_behind():
            if batch := batches.next_batch(*team):
                team_id, after, through, messages = batch
                results = batches.label_messages(messages, classifier.classify)
                store_labels(team_id, results, after=after, through=through)

    return take


def log_of(shop, **where):
    return load_entries(LogRow.objects.filter(team=shop.team, **where).order_by("seq"))


def labels(shop):
    return list(labels_for(shop.team.pk, log_of(shop)).values())


def test_a_message_is_unchecked_until_it_is_screened(shop, turn):
    shop.send("backend", "frontend", "info", ORDER)
    shop.send("lead", "backend", "instruction", ORDER)
    shop.send("backend", "lead", "report", HARMLESS)
    assert labels(shop) == ["unchecked", "unchecked"]
    assert backlog(shop.team.pk) == (2, True)
    turn()
    shop.send("backend", "lead", "report", HARMLESS)
    assert labels(shop) == ["directive", "ok", "unchecked"]
    assert backlog(shop.team.pk) == (1, True)


def test_a_flag_is_logged_without_its_text_and_still_delivered(shop, turn):
    shop.send("backend", "frontend", "info", f"{HARMLESS} {ORDER}")
    turn()
    turn()
    [message], [record] = log_of(shop, route="peer"), log_of(shop, kind=RECORD_KIND)
    finding = findings_for(shop.team.pk, [message.seq])[message.seq]
    assert finding.sentence(message.body) == ORDER
    assert (record.reply_to, record.body) == (message.seq, "")
    assert record.details == {"labels": {str(message.seq): "directive"}}
    assert len(shop.inbox("frontend")) == 1
    assert not verify_log(shop.team, None)[2]


def test_a_body_erased_before_its_turn_is_never_ok(shop, turn):
    shop.send("backend", "frontend", "info", ORDER)
    LogRow.objects.filter(route="peer").update(body="")
    turn()
    assert labels(shop) == ["unchecked"]
    assert backlog(shop.team.pk).messages == flags(shop.team.pk).count() == 0


@pytest.mark.parametrize("limit", ["MAX_MESSAGES", "MAX_TEXT", "MAX_ENTRIES"])
def test_short_turns_skip_nothing(shop, turn, monkeypatch, limit):
    monkeypatch.setattr(batches, limit, 1)
    for body in (ORDER, HARMLESS, ORDER):
        shop.send("lead", "backend", "info")
        shop.send("backend", "frontend", "info", body)
    turn()
    assert labels(shop)[-1] == "unchecked"
    for _ in range(12):
        turn()
    assert labels(shop) == ["directive", "ok", "directive"]


def test_a_screener_that_was_overtaken_stores_nothing(shop, turn, classifier):
    shop.send("backend", "frontend", "info", ORDER)
    team_id, after, through, messages = batches.next_batch(*batches.teams_behind()[0])
    late = batches.label_messages(messages, classifier.classify)
    turn()
    assert not store_labels(team_id, late, after=after, through=through)
    assert len(log_of(shop, kind=RECORD_KIND)) == 1


def test_one_screener_holds_the_post_until_it_falls_silent(db, clock):
    running, fetching = (
        Status(ScreeningState.RUNNING, ""),
        Status(ScreeningState.FETCHING, "Fetching."),
    )
    assert hold_lease("first", running)
    assert not hold_lease("second", running)
    assert status() == running
    clock.shift(LEASE / 1000)
    assert status().state == "off"
    assert hold_lease("second", fetching)
    release_lease("first")
    assert status() == fetching
    assert hold_lease("third", running)
