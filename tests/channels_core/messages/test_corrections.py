from dataclasses import astuple

import pytest

from channels_core import needs
from channels_core.errors import Forbidden, NotFound
from channels_core.messages import inbox
from channels_core.messages.corrections import pin_correction, withdraw_correction
from channels_core.messages.receipts import list_receipts
from tests.support.jobs import run_due


@pytest.fixture
def seq(shop, clock):
    return shop.send("operator", "backend", "correction", "Use the ledger")["seq"]


def receipt(shop, seq):
    return list_receipts(shop.roster, [seq])[seq]


def waiting(shop):
    return [need.reason for need in needs.open_needs(shop.team.pk)]


def standing(shop):
    return [message["body"] for message in inbox.member_status(shop.roster, "backend")["standing"]]


def test_a_correction_is_queued_then_delivered_acknowledged_and_answered(shop, seq, clock):
    states = [receipt(shop, seq).state]
    for step in (
        lambda: shop.inbox("backend"),
        lambda: shop.ack("backend", seq),
        lambda: shop.send("backend", "operator", "answer", reply_to=seq),
    ):
        clock.shift(1)
        step()
        states.append(receipt(shop, seq).state)

    assert states == ["queued", "delivered", "acknowledged", "answered"]
    _, delivered, acknowledged, answered, *_ = astuple(receipt(shop, seq))
    assert (acknowledged - delivered, answered - delivered) == (1000, 2000)


def test_an_answer_alone_takes_it_out_of_the_inbox(shop, seq):
    shop.send("backend", "operator", "answer", reply_to=seq)

    assert shop.inbox("backend") == []


def test_the_supervisor_is_notified_on_its_alert_channel(shop, seq):
    [notice] = shop.inbox("lead")

    assert (notice["sender"], notice["channel"], notice["cites"]) == ("fivewire", "alert", seq)
    assert "Use the ledger" in notice["envelope"]


def test_it_is_overdue_until_it_is_acknowledged(shop, seq, clock):
    shop.inbox("backend")
    clock.shift(59)
    run_due()
    assert not receipt(shop, seq).overdue

    clock.shift(2)
    run_due()
    assert receipt(shop, seq).overdue
    assert waiting(shop) == ["overdue"]

    shop.ack("backend", seq)
    assert not receipt(shop, seq).overdue
    assert waiting(shop) == []


def test_one_that_was_acknowledged_in_time_is_never_overdue(shop, seq, clock):
    shop.ack("backend", seq)
    clock.shift(61)
    run_due()

    assert waiting(shop) == []


def test_a_pinned_correction_stands_until_it_is_withdrawn(shop, seq):
    shop.do("operator", pin_correction, seq)
    shop.send("operator", "backend", "correction", "No force pushes", standing=True)
    shop.ack("backend", seq)
    assert standing(shop) == ["Use the ledger", "No force pushes"]

    shop.do("owner", withdraw_correction, seq)

    assert standing(shop) == ["No force pushes"]
    assert "no longer applies" in shop.inbox("backend")[-1]["body"]
    assert {m["sender"] for m in shop.inbox("backend", channels=["sideways"])} == {"operator"}


def test_one_withdrawn_before_delivery_arrives_marked(shop, seq):
    shop.do("operator", withdraw_correction, seq)

    assert "was withdrawn" in shop.inbox("backend")[0]["envelope"]


@pytest.mark.parametrize("name", ["backend", "lead", "viewer"])
def test_only_an_operator_withdraws(shop, seq, name):
    with pytest.raises(Forbidden):
        shop.do(name, withdraw_correction, seq)


def test_a_forged_correction_cannot_be_pinned(shop):
    forged = shop.send("lead", "backend", "correction", standing=True)["seq"]

    with pytest.raises(NotFound):
        shop.do("operator", pin_correction, forged)
    assert standing(shop) == []


def test_an_agents_question_waits_until_any_operator_answers(shop):
    asked = shop.send("backend", "owner", "question")["seq"]
    assert waiting(shop) == ["question"]

    assert shop.send("operator", "backend", "answer", reply_to=asked)["route"] == "steer"
    assert waiting(shop) == []
