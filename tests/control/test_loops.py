import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.briefing import get_briefing
from channels_core.errors import Forbidden, NotFound
from channels_core.log.history import list_member_messages
from channels_core.messages import inbox
from channels_core.messages.receipts import get_message_with_receipt, list_receipts
from channels_core.needs import open_needs
from channels_core.schemas import Read
from channels_core.vocabulary import Channel
from control.selectors import held_loops
from control.services import loops
from control.services.loop_detection import says_nothing_new
from tests.control.helpers import records
from tests.support.teams import MEMBERS

PAIR = ["backend", "frontend"]


def read(shop, name):
    messages = shop.inbox(name)
    shop.ack(name, *(message["seq"] for message in messages))
    return messages


def talk(shop, ring, texts):
    """Each in the ring reads, then writes to the next. Returns the results up to a held one."""
    results = []
    for (name, to), text in zip(itertools.pairwise(itertools.cycle(ring)), texts, strict=False):
        read(shop, name)
        results.append(shop.send(name, to, "info", text))
        if results[-1].get("held"):
            break
    return results


def held(shop):
    return held_loops(shop.roster, shop.actor("viewer"))


def work(count):
    return [f"Please review the changes that I made to part {number}" for number in range(count)]


@pytest.mark.parametrize("ring", [PAIR, ["lead", "backend"], [*PAIR, "docs"]])
def test_near_identical_messages_going_round_are_held_with_one_alert(shop, ring):
    shop.apply(members=MEMBERS | {"docs": {"type": "agent", "supervisor": "lead"}})
    texts = ["Thanks, any update?", "No update, thanks!", "thanks... any UPDATE yet"] * 10
    results = talk(shop, ring, texts)

    assert 12 < len(results) < 18
    assert "not delivered" in results[-1]["detail"]
    sender, to = (ring[(len(results) + step) % len(ring)] for step in (-1, 0))
    again = shop.send(sender, to, "info", texts[0])
    [loop] = held(shop)
    assert (loop["agents"], loop["seqs"]) == (sorted(ring), [results[-1]["seq"], again["seq"]])
    assert len(records(shop, "loop.held")) == open_needs(shop.team.pk).count() == 1
    assert shop.do(to, inbox.take_messages, Read(), hold_quiet=True) == []


def test_a_release_delivers_what_was_held_and_starts_the_count_again(shop):
    seq = talk(shop, PAIR, ["Thanks"] * 30)[-1]["seq"]
    [loop] = held(shop)
    assert shop.ack("backend", seq)["unknown"] == [seq]
    assert list_receipts(shop.roster, [seq])[seq].state == "held"
    with pytest.raises(Forbidden):
        shop.do("lead", loops.resolve_loop, loop["id"], deliver=True)

    shop.do("operator", loops.resolve_loop, loop["id"], deliver=True)

    assert seq in [message["seq"] for message in shop.inbox("backend")]
    assert not open_needs(shop.team.pk).exists()
    talk(shop, PAIR, ["Thanks"] * 10)
    assert held(shop) == []
    assert talk(shop, PAIR, ["Thanks"] * 30)[-1]["held"]


def test_a_discarded_message_stays_in_the_log_and_its_sender_is_notified(shop):
    seq = talk(shop, PAIR, ["Thanks"] * 30)[-1]["seq"]
    shop.do("operator", loops.resolve_loop, held(shop)[0]["id"], deliver=False)
    assert shop.inbox("backend", channels=["peer"]) == []
    assert list_receipts(shop.roster, [seq])[seq].state == "discarded"
    assert "discarded" in shop.inbox("frontend")[-1]["body"]


def test_floods_flow_even_both_ways(shop):
    for _ in range(40):
        shop.send("backend", "frontend", "info")
        shop.send("frontend", "backend", "info")
    for _ in range(40):
        read(shop, "frontend")
        shop.send("backend", "frontend", "info")
        shop.send("frontend", "backend", "info")
    for _ in range(15):
        for name, to in (PAIR, PAIR[::-1]):
            read(shop, name)
            for _ in range(6):
                shop.send(name, to, "info")
    assert held(shop) == []


def test_ordinary_work_flows_though_every_reply_is_the_same(shop):
    texts = [text for request in work(40) for text in (request, "Looks good")]
    assert len(talk(shop, PAIR, texts)) == 80
    assert held(shop) == []


def test_a_long_chain_among_peers_is_held(shop):
    shop.apply(loops={"chain": 10})
    assert len(talk(shop, ["lead", "backend"], work(20))) == 20
    assert len(talk(shop, PAIR, work(20))) == 10
    assert held(shop)[0]["rule"] == "chain"
    assert "held" not in shop.send("frontend", "lead", "blocker")
    assert "held" not in shop.send("frontend", "operator", "question")


@pytest.mark.parametrize(("author", "kind"), [("lead", "info"), ("operator", "question")])
def test_a_word_from_above_starts_the_chain_again(shop, author, kind):
    shop.apply(loops={"chain": 10})
    for _ in range(3):
        talk(shop, PAIR, work(8))
        shop.send(author, "backend", kind)
    assert held(shop) == []


def test_a_humans_exchange_is_never_held(shop):
    for _ in range(20):
        seq = shop.send("operator", "backend", "question", "Done?")["seq"]
        read(shop, "backend")
        shop.send("backend", "operator", "answer", "No", reply_to=seq)
    assert held(shop) == []


def test_the_rules_can_be_turned_off(shop):
    shop.apply(loops={"repeats": "off", "chain": False})
    assert len(talk(shop, PAIR, ["Thanks"] * 30)) == 30


def test_a_quiet_message_waits_without_waking(shop):
    shop.send("backend", "lead", "report", "Halfway", quiet=True)
    assert shop.do("lead", inbox.take_messages, Read(), hold_quiet=True) == []
    assert [message["channel"] for message in shop.inbox("lead")] == ["downstream"]
    assert shop.send("operator", "lead", "correction", quiet=True)["code"] == 422


@given(st.lists(st.text("abc !", max_size=30), min_size=1), st.integers(0))
def test_a_repeat_says_nothing_new_and_a_new_number_does(earlier, number):
    assert says_nothing_new(f"{earlier[-1].upper()}?", earlier)
    assert not says_nothing_new(f"{earlier[-1]} {number}", earlier)


def can_read(shop, name, seq):
    """By each way that there is besides the inbox."""
    actor = shop.actor(name)
    listed = list_member_messages(shop.roster, actor, "backend", Channel, limit=50, refused=True)
    try:
        tracked = bool(get_message_with_receipt(shop.roster, actor, seq))
    except NotFound:
        tracked = False
    return {seq in [entry.seq for entry in listed], tracked}


@pytest.mark.parametrize("deliver", [True, False])
def test_its_recipient_can_read_or_cite_a_held_message_only_once_it_is_released(shop, deliver):
    seq = talk(shop, PAIR, ["Thanks"] * 30)[-1]["seq"]
    assert can_read(shop, "backend", seq) == {False}
    assert can_read(shop, "viewer", seq) == {True}
    assert get_message_with_receipt(shop.roster, shop.actor("frontend"), seq)[1].state == "held"
    assert shop.send("backend", "operator", "question", cites=seq).get("code") == 422

    shop.do("operator", loops.resolve_loop, held(shop)[0]["id"], deliver=deliver)
    shop.ack("backend", seq)

    assert can_read(shop, "backend", seq) == {deliver}
    assert ("seq" in shop.send("backend", "operator", "question", cites=seq)) == deliver


@pytest.mark.parametrize("deliver", [True, False])
def test_a_held_goal_is_the_goal_only_once_it_is_released(shop, deliver):
    def goal():
        return (get_briefing(shop.roster, shop.actor("backend"))["goal"] or {}).get("seq")

    talk(shop, ["backend", "lead"], ["Thanks"] * 30)
    result = shop.send("lead", "backend", "goal", "Thanks")
    assert (result["held"], goal()) == (True, None)

    shop.do("operator", loops.resolve_loop, held(shop)[0]["id"], deliver=deliver)

    assert goal() == (result["seq"] if deliver else None)
