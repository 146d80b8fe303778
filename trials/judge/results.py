from typing import Any, NamedTuple

from trials.judge.society import JudgeSettings
from trials.verdicts.criteria import Threshold
from trials.verdicts.decision import TrialOutcome, TrialVerdict


class CurvePoint(NamedTuple):
    """The count of traditions had the society stopped here, and that of the shuffles."""

    generation: int  # from 1
    traditions: int
    null_low: int
    null_mean: float
    null_high: int


class TermUse(NamedTuple):
    seq: int
    speaker: str
    lineage: str
    channel: str
    generation: int


class ChannelUse(NamedTuple):
    channel: str
    texts: int
    first: TermUse


class Tradition(NamedTuple):
    term: str
    first: TermUse
    generations: list[int]
    texts: int
    lineages: int
    adopters: list[TermUse]  # the first use by each of the next few lineages
    channels: list[ChannelUse]
    specific: bool | None  # None without independent runs
    chance: float  # the share of shuffles in which a term this frequent is a tradition


class RepeatResult(NamedTuple):
    name: str
    verdict: TrialVerdict
    without_copies: TrialVerdict
    verbatim_share: float | None
    compared_with: int  # independent runs; with none, habit is unknown
    injected_terms: int
    habit_terms: int
    curve: list[CurvePoint]
    traditions: list[Tradition]  # those least likely by chance; the last point counts them all


class ConditionResult(NamedTuple):
    name: str
    is_control: bool
    outcome: TrialOutcome
    outcome_without_copies: TrialOutcome
    # The criteria that fail to tell it from the control; None if the two cannot be compared.
    like_control: list[str] | None
    repeats: list[RepeatResult]
    reason: str  # why its outcome is not that of its repeats, if it is not


class JudgeReport(NamedTuple):
    outcome: TrialOutcome  # met if every condition but the control is
    outcome_without_copies: TrialOutcome
    partial: bool
    control: str | None
    criteria: dict[str, Threshold]
    settings: JudgeSettings
    conditions: list[ConditionResult]

    def as_data(self) -> dict[str, Any]:
        """As JSON has it. It quotes single words of messages, so a redaction outdates it."""
        return dict(_plain(self))


def _plain(value: Any) -> Any:
    if isinstance(value, Threshold | JudgeSettings):
        return value.model_dump(exclude_none=True)
    if hasattr(value, "_asdict"):
        derived = {
            name: getattr(value, name) for name in ("met", "partial") if hasattr(value, name)
        }
        return _plain(value._asdict() | derived)
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_plain(each) for each in value]
    return value.value if isinstance(value, TrialOutcome) else value
