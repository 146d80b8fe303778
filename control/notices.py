from collections.abc import Iterable
from typing import Annotated

from pydantic import Field

from channels_core.log.transaction import Log
from channels_core.messages.notices import send_signal
from channels_core.validation import Cleaned

Reason = Annotated[str, Field(max_length=500), Cleaned]


def tell(log: Log, names: Iterable[str], news: str, *, quiet: bool = False) -> None:
    """Signal each of these who is still in the team."""
    for name in dict.fromkeys(names):
        if name in log.roster.spec.members:
            send_signal(log, name, news, quiet=quiet)


def because(reason: str) -> str:
    return f" Reason: {reason}" if reason else ""


def one_line(text: str, most: int = 200) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"
