"""Which of the harness's records raise an alert, and which end it."""

from collections.abc import Callable
from operator import attrgetter
from typing import NamedTuple

from alerts.formats.report import Severity
from channels_core import clock
from channels_core.entry import Entry

_subject = attrgetter("recipient")
_message = _lease = attrgetter("reply_to")


class Cause(NamedTuple):
    type: str
    severity: Severity
    # Records for which this gives the same value speak of the same alert.
    about: Callable[[Entry], object] = _subject
    ended_by: tuple[str, ...] = ()
    title: str = "{body}"
    tell_supervisor: bool = False  # off where the core has told the agents itself


CAUSES = {
    "message.overdue": Cause(
        "correction.overdue",
        "error",
        _message,
        ("message.acknowledged", "message.answered", "correction.withdrawn", "need.dismissed"),
        "{subject} has not acknowledged a human's message ({ref})",
        tell_supervisor=True,
    ),
    "message.dead": Cause(
        "delivery.dead",
        "error",
        _message,
        ("message.acknowledged", "message.retried", "need.dismissed"),
        "{subject} never acknowledged message {ref}, which is no longer delivered",
        tell_supervisor=True,
    ),
    "lease.conflict": Cause(
        "lease.conflict", "warning", _lease, ("lease.released", "lease.forced", "lease.expired")
    ),
    "handoff.timed_out": Cause("handoff.timed_out", "warning", attrgetter("seq")),
    "budget.low": Cause("budget.low", "warning", ended_by=("budget.restored", "budget.spent")),
    "budget.spent": Cause("budget.spent", "error", ended_by=("budget.restored", "budget.low")),
    "loop.held": Cause("loop.held", "error", ended_by=("loop.released",)),
    "receiver.failing": Cause(
        "receiver.failing",
        "error",
        lambda record: record.details["receiver"],
        ("receiver.recovered", "receiver.deleted"),
    ),
}

LOST = "agent.lost"
BURST = "violations.burst"
BURST_COUNT, BURST_WINDOW = 5, clock.MINUTE

# These also resolve once they have not happened again for so long.
FADE_AFTER = {
    BURST: 5 * clock.MINUTE,
    "lease.conflict": clock.HOUR,
    "handoff.timed_out": 24 * clock.HOUR,
}
