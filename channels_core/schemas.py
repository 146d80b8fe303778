"""The requests that members send and the results that they get, the same on every interface."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NotRequired, TypeVar

from pydantic import BeforeValidator, Field, GetPydanticSchema
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypedDict

from channels_core.errors import TooLarge
from channels_core.i18n import Sentence
from channels_core.text import clean
from channels_core.validation import Cleaned, Seq, Strict, Text
from channels_core.vocabulary import Channel, Kind, MemberType, Role, Route, Violation

MAX_BODY_BYTES = 256 * 1024
MAX_BATCH = 1000
MAX_REQUEST_BYTES = 8 * 1024 * 1024
_CLAIMS = frozenset({"sender", "from_", "channel"})
Schema = TypeVar("Schema")


def from_row(schema: Callable[..., Schema], row: object, **computed: object) -> Schema:
    """Fields that are not `computed` are the row's attributes of the same name."""
    copied = {name: getattr(row, name) for name in schema.__annotations__ if name not in computed}
    return schema(**copied, **computed)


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
        None, description="Sending the same key again returns the first result."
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


def one_of(values: object) -> GetPydanticSchema:
    """Documents a stored string's values. Converting it to an enum would slow every read."""
    return GetPydanticSchema(lambda _, handler: handler.generate_schema(values))


_Route = Annotated[str, one_of(Route)]
_Violation = Annotated[str, one_of(Violation)]
_Channel = Annotated[str, one_of(Channel)]
_GroupRecipient = Annotated[str, Field(description="In a group's results.")]


class Accepted(TypedDict):
    status: Literal["accepted"]
    seq: int
    route: _Route
    recipient: NotRequired[_GroupRecipient]
    violation: NotRequired[Annotated[_Violation, Field(description="Observe mode let this pass.")]]
    held: NotRequired[
        Annotated[bool, Field(description="In a loop: not delivered until released.")]
    ]
    detail: NotRequired[str]
    allowed_kinds: NotRequired[list[Kind]]


class Refused(TypedDict):
    status: Literal["refused"]
    seq: int
    recipient: NotRequired[_GroupRecipient]
    violation: _Violation
    detail: str
    allowed_kinds: list[Kind]


class Failed(TypedDict):
    """Nothing was logged. `code` is the HTTP status that this send would have got alone."""

    status: Literal["error"]
    code: int
    detail: str
    cause: NotRequired[str]
    retry_after: NotRequired[float]


class Group(TypedDict):
    status: Literal["group"]
    results: list[Accepted | Refused]


SendResult = Accepted | Refused | Failed | Group


class Results(TypedDict):
    results: list[SendResult]


class _Message(TypedDict):
    seq: int
    at: Annotated[int, Field(description="Milliseconds since the epoch.")]
    kind: Annotated[str, one_of(Kind)]
    sender: str
    sender_type: Annotated[str, one_of(MemberType)]
    body: str
    reply_to: int | None
    cites: int | None
    violation: _Violation | None


class InboxMessage(_Message):
    channel: _Channel
    envelope: Annotated[str, Field(description="What to give a model.")]


class LoggedMessage(_Message):
    status: Annotated[str, one_of(Literal["accepted", "flagged", "refused"])]
    route: _Route | None
    recipient: str
    detail: str | None


class ChannelMessage(LoggedMessage):
    channel: _Channel


_STATES = Literal["queued", "delivered", "acknowledged", "answered", "dead", "held", "discarded"]


@dataclass(frozen=True)
class Receipt:
    """How far a message has got."""

    state: Annotated[str, one_of(_STATES)]
    delivered_at: int | None
    acknowledged_at: int | None
    answered_at: int | None
    overdue: bool
    standing: bool
    withdrawn: bool


class MessageWithReceipt(LoggedMessage):
    receipt: Receipt | None


class History(TypedDict):
    messages: list[ChannelMessage]


class Stream(History):
    cursor: Annotated[int, Field(description="The `after` of the next call.")]
    more: Annotated[bool, Field(description="The next call may have more without waiting.")]


class Violations(TypedDict):
    violations: list[LoggedMessage]


class MemberStatus(TypedDict):
    paused: bool
    standing: list[InboxMessage]


class Inbox(MemberStatus):
    messages: list[InboxMessage]


class Acknowledged(TypedDict):
    acknowledged: int
    unknown: Annotated[list[int], Field(description="Seqs that were never in this inbox.")]


class MemberInfo(TypedDict):
    name: str
    type: MemberType
    role: Role | None
    supervisor: str | None


class TokenInfo(TypedDict):
    id: int
    member: str
    label: str
    ends_with: str
    issued_by: str
    issued_at: int
    revoked_at: int | None
