from collections.abc import Iterable

from channels_core.log.transaction import Log
from channels_core.messages.notices import send_signal


def notify_members(log: Log, names: Iterable[str], news: str, *, quiet: bool = False) -> None:
    """Signal each of these who is still in the team."""
    for name in dict.fromkeys(names):
        if name in log.roster.spec.members:
            send_signal(log, name, news, quiet=quiet)


def reason_suffix(reason: str) -> str:
    return f" Reason: {reason}" if reason else ""
