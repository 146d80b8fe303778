"""Requests and results of judging a team's own history."""

from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from channels_core.validation import Cleaned, Duration, Strict
from trials.judge.results import JudgeReport
from trials.judge.society import DEFAULT_CRITERIA, Criteria, JudgeSettings

MAX_PERIODS = 200
Periods = Annotated[int, Field(ge=2, le=MAX_PERIODS)]
Timestamp = Annotated[int, Field(ge=0, lt=2**53)]


class PartialQuery(Strict):
    partial: bool = Field(False, description="Judge only what came before the first fault.")


class HistoryRange(Strict):
    """Without `period`, each period has an equal share of the agents' messages."""

    periods: Periods = 20
    period: Duration | None = None  # counted from `since`, or else back from `until`
    since: Timestamp | None = None
    until: Timestamp | None = None
    partial: bool = False

    @model_validator(mode="after")
    def _is_one_range(self) -> Self:
        if self.since is not None and self.until is not None:
            if self.period:
                raise ValueError("with period, give since or until, not both")
            if self.since >= self.until:
                raise ValueError("since must be before until")
        return self


class NewJudgment(Strict):
    name: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=80), Cleaned
    ]
    period: Duration
    periods: Periods = 20
    criteria: Criteria = DEFAULT_CRITERIA
    settings: JudgeSettings = JudgeSettings()

    @model_validator(mode="after")
    def _leaves_time_for_a_tradition(self) -> Self:
        if self.periods <= self.settings.min_age:
            raise ValueError(f"a tradition needs more than {self.settings.min_age} periods")
        return self


@dataclass
class Judgment:
    id: Annotated[int, Field(description="The seq of the entry that seals it.")]
    name: str
    at: int
    author: str
    hash: str
    replaces: int | None
    criteria: dict[str, dict[str, float]]
    period: str
    periods: int
    settings: dict[str, float]
    against: list[str]


@dataclass
class Judgments:
    judgments: list[Judgment]


@dataclass
class JudgmentReport(JudgeReport):
    judgment: Judgment
