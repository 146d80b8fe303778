"""Messages from the harness or another system, which arrive on the alert channel."""

from collections.abc import Iterable, Mapping

from channels_core import rules
from channels_core.entry import Entry
from channels_core.log.transaction import Log
from channels_core.vocabulary import HARNESS, Kind, Status


def send_signal(
    log: Log,
    recipient: str,
    body: str,
    *,
    sender: str = HARNESS,
    cites: int | None = None,
    data: Mapping[str, object] | None = None,
    quiet: bool = False,
) -> Entry:
    """Put a fact from a system into a member's alert channel. A quiet one does not wake it."""
    decision = rules.decide(log.roster.graph, rules.Attempt(sender, recipient, Kind.EVENT))
    if decision.status is not Status.ACCEPTED:
        raise ValueError(f"{sender} cannot signal {recipient}: {decision.reason}")
    return log.write(decision, Kind.EVENT, sender, recipient, body, None, cites, data, quiet=quiet)


def notify_members(log: Log, names: Iterable[str], body: str, *, quiet: bool = False) -> None:
    """Signal each of these who is still in the team."""
    for name in dict.fromkeys(names):
        if name in log.roster.spec.members:
            send_signal(log, name, body, quiet=quiet)


def reason_suffix(reason: str) -> str:
    return f" Reason: {reason}" if reason else ""
