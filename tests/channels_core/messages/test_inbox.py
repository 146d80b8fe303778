from channels_core import needs
from channels_core.messages import inbox, receipts
from channels_core.messages.dispatch import send_messages
from channels_core.messages.notices import send_signal
from channels_core.messages.receipts import list_receipts
from channels_core.schemas import Read, Send
from control.services import pauses


def flood(shop, sender, kind, count, body="x"):
    shop.do(sender, send_messages, [Send(to="backend", kind=kind, body=body)] * count)


def seqs(messages):
    return [message["seq"] for message in messages]


def test_a_correction_is_first_behind_ten_thousand_peer_messages(shop):
    flood(shop, "frontend", "info", 10_000)
    shop.send("lead", "backend", "instruction")
    shop.send("operator", "backend", "correction")

    channels = [message["channel"] for message in shop.inbox("backend", limit=3)]

    assert channels == ["sideways", "upstream", "peer"]


def test_no_lower_channel_starves_another_even_one_message_at_a_time(shop):
    flood(shop, "ci", "event", 50)
    flood(shop, "frontend", "info", 50)
    flood(shop, "tester", "report", 50)

    read = []
    for _ in range(3):
        read += shop.inbox("backend", limit=1)
        shop.ack("backend", read[-1]["seq"])

    assert {message["channel"] for message in read} == {"alert", "peer", "downstream"}


def test_a_message_comes_again_until_it_is_acknowledged_in_any_order(shop):
    flood(shop, "frontend", "info", 3)
    first, second, third = seqs(shop.inbox("backend"))

    shop.ack("backend", second)

    assert seqs(shop.inbox("backend")) == [first, third]
    assert shop.ack("backend", second) == {"acknowledged": 1, "unknown": []}


def test_nobody_acknowledges_anothers_message(shop):
    seq = shop.send("operator", "backend", "correction")["seq"]

    assert shop.ack("frontend", seq) == {"acknowledged": 0, "unknown": [seq]}
    assert seqs(shop.inbox("backend")) == [seq]


def test_a_peek_is_not_a_delivery(shop):
    seq = shop.send("operator", "backend", "correction")["seq"]

    assert seqs(shop.inbox("backend", peek=True)) == [seq]
    assert list_receipts(shop.roster, [seq])[seq].state == "queued"


def test_a_quiet_message_is_read_but_wakes_nobody(shop):
    shop.do("ci", lambda log, _: send_signal(log, "backend", "lint", quiet=True))

    assert shop.do("backend", inbox.take_messages, Read(), hold_quiet=True) == []
    assert [message["channel"] for message in shop.inbox("backend")] == ["alert"]


def test_a_read_of_large_bodies_is_bounded_and_loses_none(shop):
    flood(shop, "frontend", "info", 10, body="x" * 250_000)

    first = shop.inbox("backend")
    shop.ack("backend", *seqs(first))

    assert (len(first), len(shop.inbox("backend"))) == (8, 2)


def test_quick_polling_makes_no_dead_letter(shop):
    flood(shop, "frontend", "info", 1)

    assert all(shop.inbox("backend") for _ in range(30))


def test_a_message_that_is_never_acknowledged_becomes_a_dead_letter_and_can_be_retried(shop, clock):
    flood(shop, "frontend", "info", 2)
    for _ in range(5):
        poison, healthy = seqs(shop.inbox("backend"))
        clock.shift(121)

    assert seqs(shop.inbox("backend")) == [healthy]
    assert list_receipts(shop.roster, [poison])[poison].state == "dead"
    assert [(n.reason, n.seq) for n in needs.open_needs(shop.team.pk)] == [("dead", poison)]

    shop.do("operator", receipts.retry_delivery, poison)
    assert seqs(shop.inbox("backend")) == [poison, healthy]
    assert not needs.open_needs(shop.team.pk)


def test_a_humans_message_is_never_dead_lettered(shop, clock):
    sent = [shop.send("owner", "lead", kind)["seq"] for kind in ("correction", "goal")]

    for _ in range(10):
        clock.shift(3600)
        assert seqs(shop.inbox("lead")) == sent


def test_a_humans_answer_takes_nothing_out_of_another_agents_inbox(shop):
    asked = shop.send("backend", "frontend", "question", "Which port?")["seq"]

    answered = shop.send("operator", "backend", "answer", "8000", reply_to=asked)

    assert answered["status"] == "accepted"
    assert [message["seq"] for message in shop.inbox("frontend")] == [asked]


def test_no_message_is_dead_lettered_while_its_reader_is_paused(shop, clock):
    seq = shop.send("lead", "backend", "instruction")["seq"]
    shop.do("operator", pauses.pause, "backend")
    for _ in range(10):
        shop.inbox("backend")
        clock.shift(120)
    shop.do("operator", pauses.resume, "backend")

    assert [message["seq"] for message in shop.inbox("backend")] == [seq]
