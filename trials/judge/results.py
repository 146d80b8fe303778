"""The judge's report, as the API returns it. docs/judge.md defines every figure."""

from dataclasses import dataclass

from trials.judge.society import JudgeSettings
from trials.verdicts import TrialOutcome


@dataclass
class CurvePoint:
    """The count of traditions had the society stopped here, and that of the shuffles."""

    generation: int  # from 1
    traditions: int
    null_low: int
    null_mean: float
    null_high: int


@dataclass
class TermUse:
    seq: int
    speaker: str
    lineage: str
    channel: str
    generation: int


@dataclass
class ChannelUse:
    channel: str
    texts: int
    first: TermUse


@dataclass
class Tradition:
    term: str
    first: TermUse
    generations: list[int]
    texts: int
    lineages: int
    adopters: list[TermUse]  # the first use by each of the next few lineages
    channels: list[ChannelUse]
    specific: bool | None  # None without independent runs
    chance: float  # the share of shuffles in which a term this frequent is a tradition


@dataclass
class RepeatCriterion:
    criterion: str
    threshold: dict[str, float]
    value: float | None
    met: bool


@dataclass
class RepeatOutcome:
    outcome: TrialOutcome
    reasons: list[str]
    findings: list[RepeatCriterion]
    judged: int
    rounds: int
    partial: bool


@dataclass
class RepeatResult:
    name: str
    verdict: RepeatOutcome
    without_copies: RepeatOutcome
    verbatim_share: float | None
    compared_with: int  # independent runs; with none, habit is unknown
    injected_terms: int
    habit_terms: int
    curve: list[CurvePoint]
    traditions: list[Tradition]  # those least likely by chance; the last point counts them all


@dataclass
class ConditionResult:
    name: str
    is_control: bool
    outcome: TrialOutcome
    outcome_without_copies: TrialOutcome
    # The criteria that fail to tell it from the control; None if the two cannot be compared.
    like_control: list[str] | None
    repeats: list[RepeatResult]
    reason: str  # why its outcome is not that of its repeats, if it is not


@dataclass
class JudgeReport:
    """For a history, it has one condition with one repeat."""

    # It quotes single words of messages, so a stored copy would outlive a redaction.
    outcome: TrialOutcome  # met if every condition but the control is
    outcome_without_copies: TrialOutcome
    partial: bool
    control: str | None
    criteria: dict[str, dict[str, float]]
    settings: JudgeSettings
    conditions: list[ConditionResult]
