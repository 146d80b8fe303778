from typing import Literal

from pydantic import BaseModel, Field

from channels_core.vocabulary import Channel, Kind, MemberType, Role, Route, Violation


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


class Mail(_Message):
    channel: Channel
    envelope: str = Field(description="What to give a model.")


class Logged(_Message):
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


class Tracked(Logged):
    receipt: Receipt | None


class InChannel(Logged):
    channel: Channel


class History(BaseModel):
    messages: list[InChannel]


class Violations(BaseModel):
    violations: list[Logged]


class Situation(BaseModel):
    paused: bool
    standing: list[Mail]


class Inbox(Situation):
    messages: list[Mail]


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
