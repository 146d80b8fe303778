"""Pilots: the request that starts one, its results and its stored checks."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field, FiniteFloat, field_validator, model_validator

from audit.selectors.replay import Replay
from channels_core import clock
from channels_core.entry import Entry
from channels_core.teams.spec import Name
from channels_core.validation import AnyCase, Duration, Strict, unknown_key
from channels_core.vocabulary import Mode
from trials import verdicts
from trials.pilots.measures import MEASURES
from trials.pilots.team_edits import TeamEdit

MAX_PERIOD = 180 * clock.DAY
DEFAULT_NAME, DEFAULT_PERIOD = "channel-rules", "14d"
# From Friday 08:00 UTC, when Asia stops work, until America starts on Monday.
_WEEKEND = 84 * clock.HOUR


class NewPilot(Strict):
    name: Name = DEFAULT_NAME
    period: Duration = Field(14 * clock.DAY, description="Such as 14d.")
    mode: Annotated[Mode, AnyCase] | None = Field(
        None, description="For the period only. Switching it takes an admin."
    )
    rounds: int | None = Field(None, ge=1, le=100, description="Equal spans of the period.")
    criteria: dict[str, Annotated[FiniteFloat, Field(ge=0, le=1e12)]] = Field(
        {name: measure.default for name, measure in MEASURES.items()},
        description="The most that each may be; for `messages`, the least.",
    )
    wording: bool = Field(True, description="Whether screening's flags count.")
    replace: bool = Field(False, description="End a running pilot of this name first.")

    @field_validator("criteria")
    @classmethod
    def _are_known(cls, criteria: dict[str, float]) -> dict[str, float]:
        for name in criteria.keys() - MEASURES.keys():
            raise ValueError(unknown_key(name, list(MEASURES)))
        if not criteria:
            raise ValueError("give at least one, or the verdict could not fail")
        return criteria

    @model_validator(mode="after")
    def _is_not_too_long(self) -> Self:
        if self.period > MAX_PERIOD:
            raise ValueError("period: it may be 180d at most")
        return self

    def planned_rounds(self) -> int:
        return self.rounds or default_rounds(self.period)

    def thresholds(self) -> dict[str, verdicts.Threshold]:
        return {
            name: measure.threshold(self.criteria[name])
            for name, measure in MEASURES.items()
            if name in self.criteria
        }


def default_rounds(period: int) -> int:
    """As many as outlast a weekend, but never one: a team that died midway would pass."""
    return max(period // _WEEKEND, 2)


class PilotTerms(NamedTuple):
    period: int
    rounds: int
    mode: str
    mode_before: str
    wording: bool  # whether screening's flags count


class Pilot(NamedTuple):
    registration: verdicts.Registration
    terms: PilotTerms
    end: Entry | None

    @property
    def id(self) -> int:
        return self.registration.seq

    @property
    def team_id(self) -> int:
        return self.registration.team_id

    @property
    def name(self) -> str:
        return self.registration.name

    @property
    def since(self) -> int:
        return self.registration.at

    @property
    def until(self) -> int:
        return self.since + self.terms.period

    @property
    def state(self) -> Literal["running", "ended", "stopped"]:
        if self.end is None:
            return "running"
        return "stopped" if self.end.at < self.until else "ended"

    @property
    def switches_mode(self) -> bool:
        return self.terms.mode != self.terms.mode_before

    def round_at(self, at: int) -> int:
        """Counted from 0. A clock that was set back must not make a round of its own."""
        return max(at - self.since, 0) * self.terms.rounds // self.terms.period

    def start_of(self, number: int) -> int:
        return self.since - -number * self.terms.period // self.terms.rounds


class Measurement(NamedTuple):
    criterion: str
    threshold: verdicts.Threshold
    value: float | None
    remark: verdicts.Translatable
    examples: list[int]

    @property
    def title(self) -> str:
        return MEASURES[self.criterion].title

    @property
    def met(self) -> bool:
        return verdicts.CriterionResult(self.criterion, self.threshold, self.value).met


class RoundSpan(NamedTuple):
    since: int
    until: int
    round: verdicts.Round


class PilotProgress(NamedTuple):
    measurements: list[Measurement]
    spans: list[RoundSpan]
    edits: list[TeamEdit]
    uncounted: int  # entries still to read, after a server has started


class Suggestion(NamedTuple):
    title: verdicts.Translatable
    why: verdicts.Translatable
    edit: dict[str, Any]  # the part of the team file, as it would be
    replay: Replay


class CheckResult(NamedTuple):
    """It holds no entry's body, so a redaction has nothing to erase from it.

    It is stored as nested JSON arrays, so the order of its fields, and of theirs, is fixed.
    """

    at: int
    head_seq: int  # the last entry that was read
    head_hash: str
    pruned: bool  # whether the pilot's entries had been by then
    verdict: verdicts.TrialVerdict
    measurements: list[Measurement]
    spans: list[RoundSpan]
    edits: list[TeamEdit]
    team: dict[str, Any]
    by_sender: dict[str, int]
    by_route: dict[str, int]
    violations: dict[str, int]  # by sender
    suggestions: list[Suggestion]


class CheckStatus(NamedTuple):
    latest: CheckResult | None
    percent: int | None  # of the next one, if that is under way
    has_failed: bool = False
    is_final: bool = False  # the entries that it rests on have since been pruned


@dataclass
class PilotState:
    id: Annotated[int, Field(description="The seq of its registration.")]
    name: str
    state: Literal["running", "ended", "stopped"]
    started_by: str
    since: int
    until: int
    period: int
    rounds: int
    mode: str
    mode_before: str
    wording: bool
    hash: str
    replaces: int | None
    criteria: dict[str, dict[str, float]]


@dataclass
class Pilots:
    pilots: list[PilotState]


@dataclass
class PilotFinding:
    criterion: str
    threshold: dict[str, float]
    value: float | None
    within: bool
    remark: str
    examples: list[int]


@dataclass
class PilotVerdict:
    pilot: PilotState
    outcome: verdicts.TrialOutcome
    exit_status: int
    partial: bool
    judged: int
    rounds: int
    reasons: list[str]
    findings: list[PilotFinding]
    head: str
