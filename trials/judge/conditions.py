"""The judge's entry point: it judges every repeat, and compares conditions with the control."""

import functools
from collections.abc import Mapping, Sequence

from channels_core.i18n import Sentence
from trials.judge.results import (
    ConditionResult,
    JudgeReport,
    RepeatCriterion,
    RepeatOutcome,
    RepeatResult,
)
from trials.judge.society import JudgeSettings, Society
from trials.verdicts import (
    Threshold,
    TrialOutcome,
    combine_outcomes,
    decide,
    limits_of,
    rounds_to_judge,
)


def judge_conditions(
    conditions: Mapping[str, Sequence[Society]],
    control: str | None,
    criteria: Mapping[str, Threshold],
    settings: JudgeSettings,
    *,
    faults: Sequence[str],
    partial: bool = False,
    others: Sequence[Society] = (),
) -> JudgeReport:
    """Each society lists every generation that was planned. `faults` are from `log_faults`.

    The societies are each other's independent runs, and so are `others`, which are not judged.
    So a word that all the repeats share is habit, however it got there.
    """
    from trials.judge.statistics import Corpus  # NumPy is slow to load

    # All stop at the same generation, or a control that was cut short could never pass.
    reach = min(rounds_to_judge(s.rounds, partial) for group in conditions.values() for s in group)
    groups = [
        [each._replace(generations=each.generations[:reach]) for each in group]
        for group in conditions.values()
    ]
    corpus = Corpus([*groups, *([other] for other in others)], settings)

    def verdict(society: Society, values: Mapping[str, float | None]) -> RepeatOutcome:
        rounds = society.rounds
        outcome, reasons, results, judged, _ = decide(
            criteria, rounds[:reach], lambda _: values, faults=faults
        )
        findings = [
            RepeatCriterion(r.criterion, r.threshold.limits, r.value, r.met) for r in results
        ]
        return RepeatOutcome(outcome, reasons, findings, judged, len(rounds), judged < len(rounds))

    repeats = {
        name: [
            corpus.judge(s.name, group, n, functools.partial(verdict, s))
            for n, s in enumerate(societies)
        ]
        for group, (name, societies) in enumerate(conditions.items())
    }
    baseline = repeats[control] if control is not None else []
    judged = [
        ConditionResult(name, True, *_outcomes(its), None, its, "")
        if name == control
        else _compare_with_control(name, its, baseline)
        for name, its in repeats.items()
    ]
    tested = [each for each in judged if not each.is_control]
    return JudgeReport(
        combine_outcomes(each.outcome for each in tested),
        combine_outcomes(each.outcome_without_copies for each in tested),
        any(each.verdict.partial for its in repeats.values() for each in its),
        control,
        limits_of(criteria),
        settings,
        judged,
    )


def _compare_with_control(
    name: str, repeats: list[RepeatResult], control: Sequence[RepeatResult]
) -> ConditionResult:
    whole, original = _outcomes(repeats)
    outcome = _outcome_given_control(whole, [each.verdict for each in control])
    without_copies = _outcome_given_control(original, [each.without_copies for each in control])
    reason = _override_reason(name, outcome) if outcome is not whole else ""
    alike = _like_control(repeats, control)
    return ConditionResult(name, False, outcome, without_copies, alike, repeats, reason)


def _outcome_given_control(outcome: TrialOutcome, control: Sequence[RepeatOutcome]) -> TrialOutcome:
    """If the control passes without inheriting anything, then a pass proves nothing."""
    theirs = {verdict.outcome for verdict in control}
    if TrialOutcome.WITHHELD in (outcome, *theirs):
        return TrialOutcome.WITHHELD
    return TrialOutcome.NOT_MET if TrialOutcome.MET in theirs else outcome


def _outcomes(repeats: Sequence[RepeatResult]) -> tuple[TrialOutcome, TrialOutcome]:
    return (
        combine_outcomes(each.verdict.outcome for each in repeats),
        combine_outcomes(each.without_copies.outcome for each in repeats),
    )


def _like_control(
    repeats: Sequence[RepeatResult], control: Sequence[RepeatResult]
) -> list[str] | None:
    if TrialOutcome.WITHHELD in (_outcomes(repeats)[0], _outcomes(control)[0]):
        return None
    alike = []
    for place, finding in enumerate(repeats[0].verdict.findings):
        sides = [[each.verdict.findings[place] for each in side] for side in (repeats, control)]
        ours, theirs = ([found.value or 0 for found in side] for side in sides)
        overlap = min(ours) <= max(theirs) and min(theirs) <= max(ours)
        if overlap or len({all(found.met for found in side) for side in sides}) == 1:
            alike.append(finding.criterion)
    return alike


def _override_reason(name: str, outcome: TrialOutcome) -> str:
    if outcome is TrialOutcome.WITHHELD:
        return Sentence("The verdict on %(name)s is withheld, because the control's is.", name=name)
    return Sentence(
        "%(name)s does not pass: it met all five criteria, but so did a repeat of the"
        " control, which inherits nothing.",
        name=name,
    )
