"""The shapes of the control routes' answers, for the OpenAPI document."""

from typing import Literal

from pydantic import BaseModel, Field

from channels_core.schemas import Inbox, MemberInfo
from channels_core.vocabulary import AgentState
from control.gate.tool_calls import Cause


class Lease(BaseModel):
    id: int = Field(description="Only grows, so it serves as a fencing token.")
    kind: Literal["path", "name"]
    target: str
    holder: str
    shared: bool
    expires_at: int
    work: int | None
    note: str


class Leases(BaseModel):
    leases: list[Lease]


class Granted(Leases):
    status: Literal["granted"]


class Contested(BaseModel):
    status: Literal["refused"]
    detail: str
    conflicts: list[Lease]


class Released(BaseModel):
    released: list[int]


class Work(BaseModel):
    id: int
    title: str
    status: Literal["held", "offered", "finished"]
    holder: str
    offered_to: str | None
    offer_seq: int | None = Field(description="The `handoff` message that carries the state.")
    offer_expires_at: int | None


class WorkList(BaseModel):
    work: list[Work]


class Approval(BaseModel):
    id: int
    agent: str
    tool: str
    action: str = Field(description="The whole call, as JSON text.")
    why: str
    status: Literal["pending", "approved", "declined", "used", "expired"]
    requested_at: int
    expires_at: int
    decided_by: str | None
    reason: str


class Approvals(BaseModel):
    approvals: list[Approval]


class Account(BaseModel):
    tokens: int | None = Field(description="Null if never reported.")
    money: str | None = Field(description="An exact decimal; null if never reported.")
    per: Literal["total", "day", "month"]
    token_limit: int | None
    money_limit: str | None
    share: float | None = Field(description="Of the nearer limit; 1 is spent.")
    level: Literal["ok", "low", "spent"] | None


class OwnAccount(Account):
    paused: bool


class TeamAccount(Account):
    unreported: dict[Literal["tokens", "money"], list[str]]


class Spend(BaseModel):
    currency: str
    team: TeamAccount
    agents: dict[str, Account]


class Loop(BaseModel):
    id: int
    rule: Literal["repeats", "chain"]
    agents: list[str]
    held_at: int
    seqs: list[int]


class Loops(BaseModel):
    loops: list[Loop]


class Call(BaseModel):
    id: int
    at: int
    tool: str
    input: str
    paths: list[str]
    decision: Literal["allow", "deny"]
    cause: Cause | None
    reason: str


class Calls(BaseModel):
    activity: list[Call]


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


class MemberState(MemberInfo):
    state: AgentState | None
    seen_at: int | None


class Members(BaseModel):
    members: list[MemberState]


class Covered(BaseModel):
    agents: dict[str, AgentState] = Field(description="Each agent covered, with its state now.")
