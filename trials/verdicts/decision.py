"""The one place where a trial is found met, not met or withheld."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from channels_core.i18n import Sentence
from trials.verdicts.criteria import CriterionResult, Threshold
from trials.verdicts.translatable import Translatable

FAILED_TURN = "turn.failed"  # a kind of log record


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
