"""Requests and responses of search, traces, export and redaction."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field
from typing_extensions import TypedDict

from channels_core.schemas import LoggedMessage
from channels_core.validation import Cleaned, Strict, Text
from channels_core.vocabulary import Channel, Kind

Number = Annotated[int, Field(ge=0, lt=2**62)]
Words = Annotated[str, Field(max_length=200), Cleaned]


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


class SearchResults(TypedDict):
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


class TraceResult(TypedDict):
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
