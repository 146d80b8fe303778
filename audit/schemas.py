"""Requests and responses of search, traces, export, redaction, the dashboard, review and replay."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator
from typing_extensions import TypedDict

from audit.models import CASE_TYPES, Decision
from channels_core.i18n import Sentence
from channels_core.schemas import MAX_BATCH, LoggedMessage, one_of
from channels_core.text import closest_match, quoted
from channels_core.validation import Cleaned, Seq, Strict, Text
from channels_core.vocabulary import Channel, Kind

Number = Annotated[int, Field(ge=0, lt=2**62)]
Time = Annotated[int, Field(ge=0, le=2**43)]
Words = Annotated[str, Field(max_length=200), Cleaned]
MemberName = Annotated[str, Field(max_length=64), Cleaned]


class SearchQuery(Strict):
    q: Words = Field("", description='Words that must all start a word, or a "quoted phrase".')
    agent: Words = Field("", description="Sent or received by this member.")
    channel: Channel | None = Field(None, description="As `agent` sees it, or either side.")
    kind: Kind | None = None
    status: Literal["accepted", "flagged", "refused"] | None = None
    since: Number | None = Field(None, description="Milliseconds since the epoch.")
    until: Number | None = None
    before: Number | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(50, ge=1, le=1000)


@dataclass
class SearchResults:
    messages: list[LoggedMessage]
    next: Annotated[int | None, Field(description="Pass as `before` to go on.")]
    unindexed: Annotated[int, Field(description="The newest entries, not yet searchable.")]


class TimelineQuery(Strict):
    agent: Words = ""
    at: Number | None = None  # the page ends here
    before: Number | None = None
    after: Number | None = None


class Link(StrEnum):
    START = "start"
    CITATION = "citation"
    REPLY = "reply"
    HANDOFF = "handoff"
    ORDER = "order"


class TraceOutcome(StrEnum):
    HUMAN = "human"  # reaches a human's order or correction
    AGENT = "agent"  # ends at an order that an agent gave with none behind it
    NONE = "none"
    UNKNOWN = "unknown"  # pruned, or too long to follow


class TraceStep(LoggedMessage):
    link: Link
    verified: bool
    binds: bool


@dataclass
class TraceResult:
    outcome: TraceOutcome
    verified: bool
    by_orders: Annotated[
        bool, Field(description="Whether every link on the way carried authority.")
    ]
    summary: str
    steps: list[TraceStep]


class ExportQuery(Strict):
    format: Literal["jsonl", "csv"] = "jsonl"


class Redaction(Strict):
    reason: Text = ""


class Redacted(TypedDict):
    redacted: list[int]


def _check_case_type(name: str) -> str:
    if name and name not in CASE_TYPES:
        raise ValueError(
            Sentence(
                "unknown type %(name)s; the nearest valid one is %(nearest)s",
                name=quoted(name),
                nearest=repr(closest_match(name, CASE_TYPES)),
            )
        )
    return name


CaseType = Annotated[str, AfterValidator(_check_case_type)]


class TimeRange(Strict):
    since: Time | None = Field(None, description="Milliseconds since the epoch.")
    until: Time | None = Field(None, ge=1, description="Up to, but without, this time.")

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.since is not None and self.until is not None and self.since >= self.until:
            raise ValueError(Sentence("until: the range must end after it starts"))
        return self

    @property
    def is_bounded(self) -> bool:
        return self.since is not None or self.until is not None


class CaseFilter(TimeRange):
    type: CaseType = Field("", description=", ".join(CASE_TYPES))
    sender: MemberName = ""


class SummaryQuery(CaseFilter):
    zone: Text = Field("UTC", description="The time zone whose round times divide the bars.")


class CaseQuery(CaseFilter):
    """Each bar and cell of a chart links to the query that lists exactly what it counts."""

    recipient: MemberName = ""
    not_to: Annotated[str, Field(max_length=2000), Cleaned] = Field(
        "", description="Recipients to leave out, comma-separated."
    )
    state: Literal["open", "confirmed", "dismissed", "released", "corrected", "counted", "all"] = (
        Field("open", description="`counted` is all but the dismissed.")
    )
    before: int | None = Field(None, ge=1, lt=2**62, description="Below this seq.")


class CaseListQuery(CaseQuery):
    limit: int = Field(50, ge=1, le=1000)


@dataclass
class PeriodCounts:
    since: int
    until: int
    messages: int  # the whole team's, refused ones included
    types: dict[str, int]
    total: int
    rate: Annotated[float | None, Field(description="Per 1,000 messages.")]


@dataclass
class TopSender:
    sender: str
    total: int
    before: int
    recipients: dict[str, int]


@dataclass
class ViolationCounts:
    whole: PeriodCounts
    before: PeriodCounts
    comparable: Annotated[
        bool, Field(description="Whether the log covers all of the period before.")
    ]
    bars: list[PeriodCounts]
    offenders: list[TopSender]  # most cases first
    senders: int
    unreviewed: int
    dismissed: int
    unscreenable: int  # the whole team's messages that screening had to skip


@dataclass
class ScreeningState:
    state: str
    detail: str
    backlog: int
    backlog_exact: bool


@dataclass
class ViolationSummary(ViolationCounts):
    screening: ScreeningState


class ReviewCase(LoggedMessage):
    type: str
    label: str | None
    sentence: str | None
    decision: Decision
    reviewer: str | None
    released_by: str | None


class ReviewCases(TypedDict):
    cases: list[ReviewCase]


class Review(Strict):
    action: Literal["confirm", "dismiss", "release", "correct", "reopen"]
    seqs: Annotated[list[Seq], Field(min_length=1, max_length=MAX_BATCH)]
    text: Text = Field("", description="With `correct`: your words to each sender.")


class CasesDecided(TypedDict):
    decided: list[int]


class Effect(StrEnum):
    REFUSED = "refused"  # delivered today
    LET_THROUGH = "let_through"  # refused, or stripped of authority, today
    OBSERVED = "observed"  # it would be delivered without authority
    REROUTED = "rerouted"  # delivered either way, on another route


@dataclass
class ReplayChange:
    effect: Effect
    sender: str
    recipient: str
    kind: str
    today: dict[str, str | None]
    proposed: dict[str, str | None]
    messages: int
    example: LoggedMessage


@dataclass
class ReplayResult:
    messages: int
    first_at: int | None
    last_at: int | None
    left_out: Annotated[int, Field(description="Older entries of the range, beyond `most`.")]
    effects: Annotated[dict[str, int], one_of(dict[Effect, int])]
    changes: list[ReplayChange]
    more_changes: int
