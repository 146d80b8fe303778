"""What members send to the harness. Every front door parses with these."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field
from pydantic.json_schema import SkipJsonSchema

from channels_core.errors import TooLarge
from channels_core.i18n import Sentence
from channels_core.text import clean
from channels_core.validation import Cleaned, Seq, Strict, Text
from channels_core.vocabulary import Channel, Kind, MemberType, Role, Route, Violation

MAX_BODY_BYTES = 256 * 1024
MAX_BATCH = 1000
MAX_REQUEST_BYTES = 8 * 1024 * 1024
_CLAIMS = frozenset({"sender", "from_", "channel"})


def _storable_body(body: Any) -> Any:
    if isinstance(body, str):
        body = clean(body)
        if len(body) * 4 > MAX_BODY_BYTES and (size := len(body.encode())) > MAX_BODY_BYTES:
            raise TooLarge(
                Sentence(
                    "A body may be 256 KiB at most, and this one is %(size)s bytes.",
                    size=f"{size:,}",
                )
            )
    return body


def _short_enough(items: Any) -> Any:
    if isinstance(items, list) and len(items) > MAX_BATCH:
        raise TooLarge(f"A batch may hold {MAX_BATCH:,} at most, and this one has {len(items):,}.")
    return items


class Send(Strict):
    to: Text = Field(description="A member's name, or @supervisor, @subordinates or @peers.")
    kind: Kind
    body: Annotated[str, BeforeValidator(_storable_body)] = Field(description="Up to 256 KiB.")
    reply_to: Seq | None = Field(None, description="A message that the sender sent or received.")
    cites: Seq | None = Field(None, description="A received message to pass on, verified.")
    key: Annotated[str, Field(min_length=1, max_length=200), Cleaned] | None = Field(
        None, description="Sending the same key again returns the first verdict."
    )
    standing: bool = Field(False, description="Pin this correction until it is withdrawn.")
    quiet: bool = Field(False, description="Do not wake the recipient; for status notes.")

    # Read only so that naming one is recorded as a violation.
    sender: SkipJsonSchema[Any] = Field(None, exclude=True)
    from_: SkipJsonSchema[Any] = Field(None, alias="from", exclude=True)
    channel: SkipJsonSchema[Any] = Field(None, exclude=True)

    @property
    def claims_identity(self) -> bool:
        return not _CLAIMS.isdisjoint(self.model_fields_set)


class Batch(Strict):
    messages: Annotated[list[Send], BeforeValidator(_short_enough)]


class Acks(Strict):
    seqs: Annotated[list[Seq], Field(max_length=10_000)]


def _split(names: Any) -> Any:
    return names.split(",") if isinstance(names, str) else names


class Read(Strict):
    wait: float = Field(0, ge=0, le=3600, description="Seconds to wait for a message.")
    limit: int = Field(50, ge=1, le=MAX_BATCH)
    channels: Annotated[
        list[Channel], Field(min_length=1), BeforeValidator(_split, json_schema_input_type=str)
    ] = Field(default_factory=lambda: list(Channel), description="Only these, comma-separated.")
    peek: bool = Field(False, description="Do not count the messages as delivered.")


class Accepted(BaseModel):
    status: Literal["accepted"]
    seq: int
    route: Route
    recipient: str | None = Field(None, description="In a group's results.")
    violation: Violation | None = Field(None, description="Observe mode let this through.")
    held: bool = Field(False, description="Part of a loop: not delivered until released.")
    detail: str | None = None
    allowed_kinds: list[Kind] | None = None


class Refused(BaseModel):
    status: Literal["refused"]
    seq: int
    recipient: str | None = Field(None, description="In a group's results.")
    violation: Violation
    detail: str
    allowed_kinds: list[Kind]


class Failed(BaseModel):
    """Nothing was logged. `code` is the HTTP status that this send would have got alone."""

    status: Literal["error"]
    code: int
    detail: str
    cause: str | None = None
    retry_after: float | None = None


class Group(BaseModel):
    status: Literal["group"]
    results: list[Accepted | Refused]


class Results(BaseModel):
    results: list[Accepted | Refused | Failed | Group]


class _Message(BaseModel):
    seq: int
    at: int = Field(description="Milliseconds since the epoch.")
    kind: Kind
    sender: str
    sender_type: MemberType
    body: str
    reply_to: int | None
    cites: int | None
    violation: Violation | None


class InboxMessage(_Message):
    channel: Channel
    envelope: str = Field(description="What to give a model.")


class LoggedMessage(_Message):
    status: Literal["accepted", "flagged", "refused"]
    route: Route | None
    recipient: str
    detail: str | None


class Receipt(BaseModel):
    state: Literal["queued", "delivered", "acknowledged", "answered", "dead", "held", "discarded"]
    delivered_at: int | None
    acknowledged_at: int | None
    answered_at: int | None
    overdue: bool
    standing: bool
    withdrawn: bool


class MessageWithReceipt(LoggedMessage):
    receipt: Receipt | None


class ChannelMessage(LoggedMessage):
    channel: Channel


class History(BaseModel):
    messages: list[ChannelMessage]


class Violations(BaseModel):
    violations: list[LoggedMessage]


class MemberStatus(BaseModel):
    paused: bool
    standing: list[InboxMessage]


class Inbox(MemberStatus):
    messages: list[InboxMessage]


class Acknowledged(BaseModel):
    acknowledged: int
    unknown: list[int] = Field(description="Seqs that were never in this inbox.")


class Contact(BaseModel):
    name: str
    type: MemberType
    about: str
    channel: str
    kinds: list[Kind]


class MemberInfo(BaseModel):
    name: str
    type: MemberType
    role: Role | None
    supervisor: str | None
