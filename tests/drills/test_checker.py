import pytest

from tests.drills import resources
from tests.drills.checker import History, Message, find_anomalies

ONE, TWO, THREE = MESSAGES = [Message(seq, "a", "b", "peer", f"text {seq}") for seq in (3, 5, 8)]
PAGE = ("b", "peer", "a page")


def failures(**changes):
    """Of a run in which all went well, but for `changes`."""
    history = {
        "accepted": {"a": MESSAGES},
        "inboxes": {"b": MESSAGES},
        "pages": {PAGE: [[3, 5, 8]]},
        "log": MESSAGES,
        "pauses": {"a": [(6, 7)]},
        "alerts": ["down"],
        "alerts_stored": ["down"],
        "alerts_escalated": ["down"],
        "alerts_sent_out": {"down"},
    }
    return [
        anomaly.partition(", first")[0] for anomaly in find_anomalies(History(**history | changes))
    ]


def test_a_clean_run_has_no_faults():
    assert failures() == []


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        ([ONE, THREE], ["1 lost"]),
        ([*MESSAGES, THREE], ["1 doubled"]),
        ([*MESSAGES, TWO._replace(seq=9)], ["1 never accepted"]),  # a retry, logged again
        ([ONE, TWO._replace(body="other"), THREE], ["1 lost", "1 never accepted"]),
    ],
)
def test_the_log_must_hold_exactly_what_senders_were_told(log, expected):
    assert failures(log=log) == [f"the log: {anomaly}" for anomaly in expected]


def test_a_senders_messages_must_be_logged_in_the_order_of_sending():
    assert failures(accepted={"a": [TWO, ONE, THREE]}) == ["the log, for a: 1 out of order"]


@pytest.mark.parametrize(
    ("inboxes", "expected"),
    [
        ({"b": [ONE, THREE]}, "b's inbox: 1 lost"),
        ({}, "b's inbox: 3 lost"),
        ({"b": [ONE, TWO, TWO, THREE]}, "b's inbox: 1 doubled"),
        ({"b": [ONE, THREE, TWO]}, "b's inbox, from a: 1 out of order"),
        ({"b": MESSAGES, "c": [ONE]}, "c's inbox: 1 never accepted"),
    ],
)
def test_an_inbox_must_hand_out_its_own_messages_once_and_in_order(inboxes, expected):
    assert failures(inboxes=inboxes) == [expected]


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        ([[3, 8]], "1 lost"),
        ([[5, 8]], "1 lost"),
        ([[3, 5]], "1 lost"),
        ([[3], []], "3 lost"),
        ([[], [3, 8], [8]], "1 lost"),
        ([[3, 5, 5, 8]], "1 doubled"),
        ([[3, 8, 5]], "1 out of order"),
    ],
)
def test_a_page_must_show_rows_with_no_gap_up_to_the_newest(runs, expected):
    assert failures(pages={PAGE: runs}) == [f"a page of b's peer pane: {expected}"]


def test_a_page_that_fell_behind_may_start_again_from_the_newest_rows():
    assert failures(pages={PAGE: [[3], [8]]}) == []


def test_nothing_may_be_sent_under_a_pause():
    assert failures(pauses={"a": [(4, 6)]}) == ["the log: 1 sent while paused"]


def test_each_alert_must_be_stored_and_escalated_once_and_sent_out():
    assert failures(alerts_stored=[], alerts_escalated=["down"] * 2, alerts_sent_out=set()) == [
        "the stored alerts: 1 lost",
        "the escalations: 1 doubled",
        "the receiver: 1 lost",
    ]


@pytest.mark.parametrize(
    ("handles", "flat"),
    [
        ([100] * 9, True),
        ([100, 100, 100, 100, 100, 100, 100, 400, 100], True),
        (range(100, 127, 3), False),
    ],
)
def test_the_soak_fails_on_steady_growth_and_not_on_a_spike(handles, flat):
    [(*_, sent)] = resources.trends([{("server", "handles"): count} for count in handles])
    assert sent is flat
