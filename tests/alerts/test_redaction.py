"""Redaction and retention."""

import pytest
from django.apps import apps

from alerts.models import Alert, Group, Incident, Notification
from alerts.redaction import redact_alert
from alerts.services import actions
from channels_core import clock
from channels_core.errors import Forbidden
from channels_core.log.transaction import open_log
from channels_core.models import LogRow
from channels_core.redaction import redact
from channels_core.retention import delete_old_entries
from tests.alerts.desk import failure, lint

SECRET = "hunter2"
LEAK = {"title": f"found {SECRET}", "body": SECRET, "labels": {"rule": SECRET, "file": SECRET}}


def copies():
    models = [LogRow, *apps.get_app_config("alerts").get_models()]
    return [row for model in models for row in model.objects.values() if SECRET in str(row)]


def seqs_quoting():
    return list(LogRow.objects.filter(body__contains=SECRET).values_list("seq", flat=True))


@pytest.mark.parametrize("which", range(4))
def test_redacting_any_entry_that_quotes_an_alert_leaves_no_copy(desk, which):
    desk.post([failure("first"), failure(**LEAK)])
    desk.do("operator", actions.resolve_alert, desk.alerts()[0]["id"])
    desk.wait(seconds=1)
    desk.post(failure(**LEAK), branch="next")
    desk.post(failure(**LEAK, status="resolved"), branch="next")
    desk.do("owner", redact, sorted(seqs_quoting())[which])
    for seq in seqs_quoting()[:1]:  # the other branch's alert is redacted apart
        desk.do("owner", redact, seq)
    assert copies() == []


@pytest.mark.parametrize("which", [0, -1])
def test_an_alert_that_was_notified_twice_is_erased_from_both(desk, which):
    desk.configure(rules=[{"operator": {"every": "1m"}, "promote": {"count": 2, "within": "1h"}}])
    desk.post(lint(1) | LEAK)
    desk.wait(minutes=2)
    desk.post(lint(2))
    desk.do("owner", redact, sorted(seqs_quoting())[which])
    assert copies() == []


def test_redaction_spares_an_alert_whose_title_only_holds_the_same_words(desk):
    desk.post(failure("red"))
    desk.post(failure("main is red"))
    desk.post(failure("main is red", status="resolved"))
    desk.do("owner", redact, desk.inbox("lead", peek=True)[0]["seq"])
    assert desk.bodies("lead")[-1].startswith("Resolved: main is red")


def test_an_alert_that_only_waits_for_a_digest_can_be_redacted(desk):
    desk.configure(rules=[{"agent": "never"}])
    desk.post([lint(1) | LEAK, lint(2)])
    leak = desk.alerts()[-1]["id"]
    with pytest.raises(Forbidden):
        desk.do("operator", redact_alert, leak)
    desk.do("owner", redact_alert, leak)
    desk.wait(minutes=20)
    assert (desk.notified(), copies()) == ([("digest", 2)], [])
    assert "line 2 is too long" in desk.notifications()[0]["body"]


def test_retention_drops_what_ended_long_ago_and_keeps_the_rest(desk):
    for title in ("old", "still red", "lately green"):
        desk.post(failure(title))
    desk.post(failure("old", status="resolved"))
    desk.wait(minutes=120)
    desk.post(failure("lately green", status="resolved"))
    desk.ack("lead", *(message["seq"] for message in desk.inbox("lead")))
    with open_log(desk.team.pk) as log:
        assert delete_old_entries(log, log.now - clock.HOUR)
    for model in (Alert, Group, Incident, Notification):
        titles = model.objects.order_by("pk").values_list("title", flat=True)
        assert list(titles) == ["still red", "lately green"]
