"""What control's services take and return, which the API documents."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator
from typing_extensions import TypedDict

from channels_core import clock
from channels_core.schemas import Accepted, Failed, Inbox, MemberInfo, Refused, one_of
from channels_core.teams.safeguards import Money, PathPattern, Period, ShortText
from channels_core.validation import Cleaned, Duration, Seq, Strict, Text
from channels_core.vocabulary import AgentState
from control.spend import Level
from control.tool_calls import Cause

Reason = Annotated[str, Field(max_length=500), Cleaned]


class LeaseInfo(TypedDict):
    id: Annotated[int, Field(description="Only grows, so it serves as a fencing token.")]
    kind: Annotated[str, one_of(Literal["path", "name"])]
    target: str
    holder: str
    shared: bool
    expires_at: int
    work: int | None
    note: str


class Leases(TypedDict):
    leases: list[LeaseInfo]


class Granted(Leases):
    status: Literal["granted"]


class LeaseConflict(TypedDict):
    status: Literal["refused"]
    detail: str
    conflicts: list[LeaseInfo]


LeaseResult = Granted | LeaseConflict


class Released(TypedDict):
    released: list[int]


class WorkItem(TypedDict):
    id: int
    title: str
    status: Literal["held", "offered", "finished"]
    holder: str
    offered_to: str | None
    offer_seq: Annotated[
        int | None, Field(description="The `handoff` message that carries the state.")
    ]
    offer_expires_at: int | None


class WorkList(TypedDict):
    work: list[WorkItem]


class ApprovalInfo(TypedDict):
    id: int
    agent: str
    tool: str
    action: Annotated[str, Field(description="The whole call, as JSON text.")]
    why: str
    status: Annotated[str, one_of(Literal["pending", "approved", "declined", "used", "expired"])]
    requested_at: int
    expires_at: int
    decided_by: str | None
    reason: str


class Approvals(TypedDict):
    approvals: list[ApprovalInfo]


class BudgetStatus(TypedDict):
    tokens: Annotated[int | None, Field(description="Null if never reported.")]
    money: Annotated[str | None, Field(description="An exact decimal; null if never reported.")]
    per: Literal["total", "day", "month"]
    token_limit: int | None
    money_limit: str | None
    share: Annotated[float | None, Field(description="Of the nearer limit; 1 is spent.")]
    level: Level | None


class OwnBudgetStatus(BudgetStatus):
    paused: bool


class TeamBudgetStatus(BudgetStatus):
    unreported: dict[Literal["tokens", "money"], list[str]]


class SpendReport(TypedDict):
    currency: str
    team: TeamBudgetStatus
    agents: dict[str, BudgetStatus]


class LoopInfo(TypedDict):
    id: int
    rule: Annotated[str, one_of(Literal["repeats", "chain"])]
    agents: list[str]
    held_at: int
    seqs: list[int]


class Loops(TypedDict):
    loops: list[LoopInfo]


class Call(TypedDict):
    id: int
    at: int
    tool: str
    input: str
    paths: list[str]
    decision: Literal["allow", "deny"]
    cause: Cause | None
    reason: str


class Calls(TypedDict):
    activity: list[Call]


class ApprovalOutline(TypedDict):
    """Calls that may need an approval, and so must not run while the gate cannot be asked."""

    tool: Annotated[str, Field(description="A glob, in lower case.")]
    under: Annotated[
        list[str], Field(description="How their paths begin, in lower case; empty for any.")
    ]


class GateDecision(Inbox):
    decision: Literal["allow", "deny"]
    reason: str
    cause: Cause | None
    approval: int | None
    approval_rules: list[ApprovalOutline]


class MemberState(MemberInfo):
    state: AgentState | None
    seen_at: int | None


class Members(TypedDict):
    members: list[MemberState]


class AgentStates(TypedDict):
    agents: Annotated[
        dict[str, AgentState], Field(description="Each agent covered, with its state now.")
    ]


class LeaseRequest(Strict):
    paths: list[PathPattern] = Field([], max_length=100, description="Files, folders or globs.")
    names: list[ShortText] = Field([], max_length=100, description="Such as staging-db.")
    shared: bool = Field(False, description="Let others take a share too.")
    ttl: Duration = Field(15 * clock.MINUTE, description="How long it outlasts activity: 15m.")
    note: Annotated[str, Field(max_length=200), Cleaned] = ""
    work: Seq | None = Field(None, description="The work with which it moves and ends.")

    @model_validator(mode="after")
    def _is_sensible(self) -> Self:
        if not self.paths and not self.names:
            raise ValueError("give paths, names or both")
        if not 5 * clock.SECOND <= self.ttl <= clock.DAY:
            raise ValueError("ttl: it may be from 5s to 1d")
        return self


class NewWork(Strict):
    title: ShortText
    key: ShortText | None = Field(None, description="The same key again returns the same work.")


class Offer(Strict):
    to: Text = Field(description="One peer's name.")
    state: Text = Field(description="What the next holder needs to know.")
    timeout: Duration = Field(10 * clock.MINUTE, description="When the offer lapses: 10m.")


class Usage(Strict):
    tokens: Annotated[int, Field(strict=True, ge=0, le=10**12)] | None = None
    money: Money | None = Field(None, description="An exact decimal, best sent as a string.")
    key: ShortText | None = Field(None, description="A report counts once per key.")
    session: ShortText | None = Field(None, description="The figures are this session's totals.")

    @model_validator(mode="after")
    def _reports_something(self) -> Self:
        if self.tokens is None and self.money is None:
            raise ValueError("give tokens, money or both")
        return self


class NewBudget(Strict):
    agent: Text | None = Field(None, description="The team, if left out.")
    tokens: int | None = None
    money: Money | None = None
    per: Period = "total"


class WithReason(Strict):
    reason: Reason = ""


class Assignee(Strict):
    to: Text


class Offered(Accepted):
    work: WorkItem


class PauseReason(Strict):
    reason: Text = Field("", description="Shown to the agent at the gate. Up to 500 characters.")


class PauseScope(Strict):
    subtree: bool = Field(False, description="Also every agent below this one.")


class Pause(PauseReason, PauseScope):
    pass


class OfferRefused(Refused):
    work: WorkItem


class OfferFailed(Failed):
    work: WorkItem


OfferResult = Offered | OfferRefused | OfferFailed
