from typing import Any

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
    data: dict[str, Any] | None = None,
    quiet: bool = False,
) -> Entry:
    """Put a fact from a system into a member's alert channel. A quiet one does not wake it."""
    ruling = rules.decide(log.roster.graph, rules.Attempt(sender, recipient, Kind.EVENT))
    if ruling.status is not Status.ACCEPTED:
        raise ValueError(f"{sender} cannot signal {recipient}: {ruling.reason}")
    return log.write(ruling, Kind.EVENT, sender, recipient, body, None, cites, data, quiet=quiet)
