"""A trial's criteria and rounds, and the one place where it is found met, not met or withheld."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import takewhile
from typing import Annotated, Any, NamedTuple, Self

from pydantic import FiniteFloat, PlainSerializer, PlainValidator, model_validator

from channels_core.i18n import Joined, Sentence
from channels_core.validation import FileSection

FAILED_TURN = "turn.failed"  # a kind of log record


def _pack(text: object) -> Any:
    if isinstance(text, Joined):
        return {"separator": text.separator, "parts": list(map(_pack, text.parts))}
    if isinstance(text, Sentence):
        return {"template": text.template, "values": {k: _pack(v) for k, v in text.values.items()}}
    return text


def _unpack(packed: Any) -> Any:
    if not isinstance(packed, dict):
        return packed
    if "parts" in packed:
        return Joined(packed["separator"], map(_unpack, packed["parts"]))
    return Sentence(packed["template"], **{k: _unpack(v) for k, v in packed["values"].items()})


# A sentence that can still be translated after a pilot's check has been stored as JSON.
Translatable = Annotated[str, PlainSerializer(_pack), PlainValidator(_unpack)]


class Threshold(FileSection):
    at_least: FiniteFloat | None = None
    at_most: FiniteFloat | None = None

    @model_validator(mode="after")
    def _can_be_met_and_missed(self) -> Self:
        if self.at_least is None and self.at_most is None:
            raise ValueError("give at_least or at_most")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so nothing could meet it")
        return self

    @property
    def limits(self) -> dict[str, float]:
        """Only the bounds that are set, as the log and the API have them."""
        return self.model_dump(exclude_none=True)

    def admits(self, value: float) -> bool:
        return (self.at_least is None or value >= self.at_least) and (
            self.at_most is None or value <= self.at_most
        )


def limits_of(criteria: Mapping[str, Threshold]) -> dict[str, dict[str, float]]:
    return {name: threshold.limits for name, threshold in criteria.items()}


class CriterionResult(NamedTuple):
    criterion: str
    threshold: Threshold
    value: float | None  # None if there was nothing to measure, which never counts as met

    @property
    def met(self) -> bool:
        return self.value is not None and self.threshold.admits(self.value)


class Registration(NamedTuple):
    """Its log record is the only copy, so the hash chain covers what a verdict is judged by."""

    team_id: int
    seq: int
    at: int
    author: str
    hash: str
    name: str
    criteria: dict[str, Threshold]
    terms: dict[str, Any]  # whatever else shapes the verdict, such as a period or the conditions
    replaces: int | None  # the earlier registration of that name, which a report must mention


class TrialOutcome(StrEnum):
    MET = "met"
    NOT_MET = "not_met"
    WITHHELD = "withheld"

    @property
    def exit_status(self) -> int:
        """2 is left to usage errors."""
        return {TrialOutcome.MET: 0, TrialOutcome.NOT_MET: 1, TrialOutcome.WITHHELD: 3}[self]


class Round(NamedTuple):
    """A generation of a study, or one of the equal periods of a pilot."""

    name: Translatable
    texts: int
    failed_turns: int = 0
    unchecked: int = 0  # counted texts that screening has not judged, or that were redacted
    finished: bool = True
    spoiled: Translatable = ""  # any other reason why it cannot be judged, as a sentence

    @property
    def fault(self) -> str:
        if self.spoiled:
            return self.spoiled
        name = self.name
        if self.failed_turns:
            count = f"{self.failed_turns:,}"
            return Sentence("%(name)s has failed turns (%(count)s).", name=name, count=count)
        if not self.finished:
            return Sentence("%(name)s has not finished.", name=name)
        if not self.texts:
            return Sentence("%(name)s is empty.", name=name)
        if self.unchecked:
            count = f"{self.unchecked:,}"
            return Sentence("%(name)s has unchecked texts (%(count)s).", name=name, count=count)
        return ""


class TrialVerdict(NamedTuple):
    outcome: TrialOutcome
    reasons: list[Translatable]  # why it is withheld
    findings: list[CriterionResult]  # informational only, if it is withheld
    judged: int  # how many rounds, from the first
    rounds: int

    @property
    def partial(self) -> bool:
        return self.judged < self.rounds


def decide(
    criteria: Mapping[str, Threshold],
    rounds: Sequence[Round],
    measure: Callable[[int], Mapping[str, float | None]],
    *,
    faults: Sequence[str],
    partial: bool = False,
) -> TrialVerdict:
    """`measure(n)` gives each criterion's value over the first n rounds.

    `rounds` lists every round that was planned, started or not. `faults` are from `log_faults`.
    With `partial`, only the rounds before the first faulty one are judged.
    """
    judged = rounds_to_judge(rounds, partial)
    reasons = [*faults, *(each.fault for each in rounds[:judged] if each.fault)]
    if not rounds:
        reasons.append(Sentence("There is nothing to judge."))
    values = measure(judged)
    findings = [CriterionResult(name, criteria[name], values[name]) for name in criteria]
    # One missed criterion decides the verdict, even if another could not be measured.
    if not reasons and all(found.met or found.value is None for found in findings):
        reasons = [
            Sentence("There was nothing to measure for %(criterion)s.", criterion=found.criterion)
            for found in findings
            if found.value is None
        ]
    met = TrialOutcome.MET if all(found.met for found in findings) else TrialOutcome.NOT_MET
    outcome = TrialOutcome.WITHHELD if reasons else met
    return TrialVerdict(outcome, reasons, findings, judged, len(rounds))


def rounds_to_judge(rounds: Sequence[Round], partial: bool) -> int:
    sound = len(list(takewhile(lambda each: not each.fault, rounds)))
    return sound if partial and sound else len(rounds)


def combine_outcomes(parts: Iterable[TrialOutcome]) -> TrialOutcome:
    """For repeats and conditions, which pass only together."""
    outcomes = set(parts)
    if not outcomes or TrialOutcome.WITHHELD in outcomes:
        return TrialOutcome.WITHHELD
    return TrialOutcome.NOT_MET if TrialOutcome.NOT_MET in outcomes else TrialOutcome.MET
