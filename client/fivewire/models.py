"""What calls take and return. Fields that a newer server adds are ignored."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, NotRequired, TypeAlias, TypedDict, TypeVar

Channel: TypeAlias = Literal["upstream", "sideways", "downstream", "peer", "alert"]
Model = TypeVar("Model", bound=NamedTuple)


class Draft(TypedDict):
    """One message of a batch."""

    to: str
    kind: str
    body: str
    reply_to: NotRequired[int | None]
    cites: NotRequired[int | None]
    key: NotRequired[str | None]
    standing: NotRequired[bool]
    quiet: NotRequired[bool]


class Sent(NamedTuple):
    seq: int
    route: str
    violation: str | None = None  # observe mode delivered it all the same, without authority
    detail: str | None = None
    recipient: str | None = None
    held: bool = False  # part of a loop: logged, but undelivered until an operator releases it
    group: "tuple[Sent, ...]" = ()  # for a group of several, each copy; the rest is the first's


class Message(NamedTuple):
    seq: int
    at: int  # milliseconds since the epoch
    channel: Channel
    kind: str
    sender: str
    sender_type: str
    body: str
    envelope: str  # what to give a model: the body, escaped, with its sender's authority
    reply_to: int | None
    cites: int | None
    violation: str | None


class Inbox(NamedTuple):
    messages: list[Message]
    paused: bool
    standing: list[Message]


class ApprovalRule(TypedDict):
    """As much of a rule as a client needs while the server is unreachable."""

    tool: str  # a glob
    under: list[str]  # path prefixes; empty for any path


class Decision(NamedTuple):
    decision: Literal["allow", "deny"]
    reason: str
    messages: list[Message]  # waiting sideways and upstream messages, not yet acknowledged
    paused: bool
    standing: list[Message]
    cause: str | None = None  # paused, budget, tripwire, lease, approval or declined
    approval: int | None = None
    approval_rules: Sequence[ApprovalRule] = ()

    @property
    def allowed(self) -> bool:
        return self.decision == "allow"

    def __bool__(self) -> bool:  # or `if agent.gate(...)` would let a denied tool run
        return self.allowed


class Contact(NamedTuple):
    name: str
    type: str
    about: str
    channel: str
    kinds: list[str]


class Lease(NamedTuple):
    id: int
    kind: Literal["path", "name"]
    target: str
    holder: str
    shared: bool
    expires_at: int
    work: int | None
    note: str


class Work(NamedTuple):
    id: int
    title: str
    status: Literal["held", "offered", "finished"]
    holder: str
    offered_to: str | None
    offer_seq: int | None  # the `handoff` message that carries the state
    offer_expires_at: int | None


class Spend(NamedTuple):
    tokens: int | None  # None if never reported
    money: str | None  # an exact decimal
    share: float | None  # of the budget, if there is one
    paused: bool


class Alert(NamedTuple):
    id: int
    type: str
    severity: Literal["info", "warning", "error", "critical"]
    title: str
    body: str
    labels: dict[str, str]
    rule: str  # the linter's
    path: str
    line: int | None
    url: str
    source: str
    branch: str
    commit: str


class Briefing(NamedTuple):
    team: str
    name: str
    type: str
    role: str | None
    supervisor: str | None
    goal: Message | None
    contacts: list[Contact]
    paused: bool
    standing: list[Message]
    leases: Sequence[Lease] = ()
    work: Sequence[Work] = ()  # held by this member, or offered to it
    approval_rules: Sequence[ApprovalRule] = ()


_NESTED: dict[str, type[NamedTuple]] = {
    "messages": Message,
    "standing": Message,
    "goal": Message,
    "contacts": Contact,
    "leases": Lease,
    "work": Work,
}


def from_json(model: type[Model], data: Mapping[str, Any]) -> Model:
    fields = {name: data[name] for name in model._fields if name in data}
    for name in fields.keys() & _NESTED.keys():
        inner, value = _NESTED[name], fields[name]
        if isinstance(value, list):
            fields[name] = [from_json(inner, item) for item in value]
        elif isinstance(value, dict):
            fields[name] = from_json(inner, value)
    build: Callable[..., Model] = model
    return build(**fields)
