"""The enums of teams and messages. Their values are stored and public."""

from enum import StrEnum

HARNESS = "fivewire"  # the reserved system member that sends the harness's own notices


class MemberType(StrEnum):
    HUMAN = "human"
    AGENT = "agent"
    SYSTEM = "system"


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"

    def covers(self, needed: "Role") -> bool:
        order = list(Role)
        return order.index(self) >= order.index(needed)


class Mode(StrEnum):
    ENFORCE = "enforce"
    OBSERVE = "observe"


class Channel(StrEnum):
    UPSTREAM = "upstream"
    SIDEWAYS = "sideways"
    DOWNSTREAM = "downstream"
    PEER = "peer"
    ALERT = "alert"


class Route(StrEnum):
    SUPERVISE = "supervise"
    REPORT = "report"
    PEER = "peer"
    STEER = "steer"
    REPLY = "reply"
    SIGNAL = "signal"


class Kind(StrEnum):
    GOAL = "goal"
    INSTRUCTION = "instruction"
    DECISION = "decision"
    REPORT = "report"
    BLOCKER = "blocker"
    PROPOSAL = "proposal"
    DONE = "done"
    HANDOFF = "handoff"
    CORRECTION = "correction"
    REQUEST = "request"
    INFO = "info"
    QUESTION = "question"
    ANSWER = "answer"
    EVENT = "event"


class Violation(StrEnum):
    CLAIMED_IDENTITY = "claimed_identity"
    FORGED_SIDEWAYS = "forged_sideways"
    ALERT_REPLY = "alert_reply"
    NO_ROUTE = "no_route"
    PEER_DIRECTIVE = "peer_directive"
    UPWARD_DIRECTIVE = "upward_directive"
    WRONG_KIND = "wrong_kind"


class Status(StrEnum):
    """What an entry in the log is."""

    ACCEPTED = "accepted"
    FLAGGED = "flagged"  # a violation that observe mode delivered, without authority
    REFUSED = "refused"
    RECORD = "record"  # not a message: an edit, a pause, a receipt


DIRECTIVES = frozenset({Kind.GOAL, Kind.INSTRUCTION, Kind.DECISION})
_COMMON = frozenset({Kind.REQUEST, Kind.INFO, Kind.QUESTION, Kind.ANSWER})

DEFAULT_KINDS: dict[Route, frozenset[Kind]] = {
    Route.SUPERVISE: _COMMON | DIRECTIVES,
    Route.REPORT: _COMMON | {Kind.REPORT, Kind.BLOCKER, Kind.PROPOSAL, Kind.DONE},
    Route.PEER: _COMMON | {Kind.HANDOFF, Kind.REPORT, Kind.PROPOSAL},
    Route.STEER: frozenset({Kind.CORRECTION, Kind.QUESTION, Kind.ANSWER}),
    Route.REPLY: frozenset({Kind.QUESTION, Kind.ANSWER}),
    Route.SIGNAL: frozenset({Kind.EVENT}),
}

# Where a message on each route shows: for its sender, then for its recipient.
CHANNELS: dict[Route, tuple[str, str]] = {
    Route.SUPERVISE: (Channel.DOWNSTREAM, Channel.UPSTREAM),
    Route.REPORT: (Channel.UPSTREAM, Channel.DOWNSTREAM),
    Route.PEER: (Channel.PEER, Channel.PEER),
    Route.STEER: (Channel.SIDEWAYS, Channel.SIDEWAYS),
    Route.REPLY: (Channel.SIDEWAYS, Channel.SIDEWAYS),
    Route.SIGNAL: ("", Channel.ALERT),
}


class AgentState(StrEnum):
    NEW = "new"  # has never connected
    WORKING = "working"
    WAITING = "waiting"  # listening on an empty inbox
    IDLE = "idle"
    PAUSE_REQUESTED = "pause_requested"
    PAUSED = "paused"
    LOST = "lost"
