"""Requests and responses of the violations dashboard, the review queue and rule replay."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, GetPydanticSchema, model_validator
from typing_extensions import TypedDict

from audit.models import CASE_TYPES, Decision
from channels_core.i18n import Sentence
from channels_core.schemas import MAX_BATCH, LoggedMessage
from channels_core.text import closest_match, quoted
from channels_core.validation import Cleaned, Seq, Strict, Text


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
Time = Annotated[int, Field(ge=0, le=2**43)]
MemberName = Annotated[str, Field(max_length=64), Cleaned]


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


class ReplayChange(TypedDict):
    effect: Effect
    sender: str
    recipient: str
    kind: str
    today: dict[str, str | None]
    proposed: dict[str, str | None]
    messages: int
    example: LoggedMessage


# Documented as effects, and held as plain strings, since orjson takes no other keys.
_BY_EFFECT = GetPydanticSchema(lambda _, handler: handler.generate_schema(dict[Effect, int]))


class ReplayResult(TypedDict):
    messages: int
    first_at: int | None
    last_at: int | None
    left_out: Annotated[int, Field(description="Older entries of the range, beyond `most`.")]
    effects: Annotated[dict[str, int], _BY_EFFECT]
    changes: list[ReplayChange]
    more_changes: int
