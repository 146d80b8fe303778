from typing import Any, NamedTuple

import orjson
from django.db.models import QuerySet

from channels_core.models import LogRow
from channels_core.schemas import ChannelMessage, LoggedMessage
from channels_core.vocabulary import Status


class Entry(NamedTuple):
    """One line of a team's log: a message, or a record of something else that happened.

    In a record, `kind` says what happened, `sender` who did it, `recipient` to whom, and
    `reply_to` which message it is about. The fields before `body` are the hashed header, so their
    order is part of the stored format.
    """

    seq: int
    at: int
    status: str
    route: str
    kind: str
    sender: str
    sender_type: str
    sender_channel: str
    recipient: str
    recipient_channel: str
    violation: str
    rules_version: int
    reply_to: int | None
    cites: int | None
    data: str
    digest: bytes
    body: str
    salt: bytes
    hash: bytes

    @property
    def details(self) -> dict[str, Any]:
        return orjson.loads(self.data) if self.data else {}

    @property
    def deliverable(self) -> bool:
        return self.status in (Status.ACCEPTED, Status.FLAGGED)

    @property
    def redacted(self) -> bool:
        return not self.salt

    def channel_for(self, member: str) -> str:
        return self.sender_channel if member == self.sender else self.recipient_channel

    def as_data(self) -> LoggedMessage:
        """A message as the API shows it."""
        return {
            "seq": self.seq,
            "at": self.at,
            "status": self.status,
            "route": self.route or None,
            "kind": self.kind,
            "sender": self.sender,
            "sender_type": self.sender_type,
            "recipient": self.recipient,
            "body": self.body,
            "reply_to": self.reply_to,
            "cites": self.cites,
            "violation": self.violation or None,
            "detail": self.details["reason"] if self.violation else None,
        }

    def as_channel_data(self, member: str) -> ChannelMessage:
        return {**self.as_data(), "channel": self.channel_for(member)}


def load_entries(rows: QuerySet[LogRow]) -> list[Entry]:
    return list(map(Entry._make, rows.values_list(*Entry._fields)))
