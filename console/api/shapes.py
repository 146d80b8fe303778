"""The answers' shapes, for the OpenAPI document. The tests hold real answers against them."""

from typing import Literal

from pydantic import BaseModel, Field

from channels_core.control.gate.calls import Cause
from channels_core.control.presence import State
from channels_core.vocabulary import Channel, Kind, MemberType, Role, Route, Violation
from console.api.control.shapes import Lease, Work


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


class ApprovalOutline(BaseModel):
    """Calls that may need an approval, and so must not run while the gate cannot be asked."""

    tool: str = Field(description="A glob, in lower case.")
    under: list[str] = Field(description="How their paths begin, in lower case; empty for any.")


class GateDecision(Inbox):
    decision: Literal["allow", "deny"]
    reason: str
    cause: Cause | None
    approval: int | None
    approval_rules: list[ApprovalOutline]


class Acknowledged(BaseModel):
    acknowledged: int
    unknown: list[int] = Field(description="Seqs that were never in this inbox.")


class Contact(BaseModel):
    name: str
    type: MemberType
    about: str
    channel: str
    kinds: list[Kind]


class _Member(BaseModel):
    name: str
    type: MemberType
    role: Role | None
    supervisor: str | None


class Briefing(_Member, Situation):
    team: str
    goal: Mail | None
    contacts: list[Contact]
    leases: list[Lease]
    work: list[Work]
    approval_rules: list[ApprovalOutline]


class MemberState(_Member):
    state: State | None
    seen_at: int | None


class Members(BaseModel):
    members: list[MemberState]


class Covered(BaseModel):
    agents: dict[str, State] = Field(description="Each agent covered, with its state now.")
