"""The judge's one entry point, and what it returns. docs/judge.md defines every figure.

To show a report, load `css/judging.css` and include `judging/report.html` with `judged` set to
`console.pages.judging.presenting.present(report.as_data())`. Each term opens in place.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from channels_core.i18n import Sentence
from trials.judge.society import JudgeSettings, Society
from trials.verdicts.criteria import Threshold
from trials.verdicts.deciding import Outcome, TrialVerdict, all_of, decide, rounds_to_judge


class Point(NamedTuple):
    """The count of traditions had the society stopped here, and that of the shuffles."""

    generation: int  # from 1
    traditions: int
    null_low: int
    null_mean: float
    null_high: int


class Use(NamedTuple):
    seq: int
    speaker: str
    lineage: str
    channel: str
    generation: int


class Spread(NamedTuple):
    channel: str
    texts: int
    first: Use


class Tradition(NamedTuple):
    term: str
    first: Use
    generations: list[int]
    texts: int
    lineages: int
    adopters: list[Use]  # the first use by each of the next few lineages
    channels: list[Spread]
    specific: bool | None  # None without independent runs
    chance: float  # the share of shuffles in which a term this frequent is a tradition


class Repeat(NamedTuple):
    name: str
    verdict: TrialVerdict
    without_copies: TrialVerdict
    verbatim_share: float | None
    compared_with: int  # independent runs; with none, habit is unknown
    injected_terms: int
    habit_terms: int
    curve: list[Point]
    traditions: list[Tradition]  # those least likely by chance; the last point counts them all


class Condition(NamedTuple):
    name: str
    is_control: bool
    outcome: Outcome
    outcome_without_copies: Outcome
    # The criteria that fail to tell it from the control; None if the two cannot be compared.
    like_control: list[str] | None
    repeats: list[Repeat]
    reason: str  # why its outcome is not that of its repeats, if it is not


class Report(NamedTuple):
    outcome: Outcome  # met if every condition but the control is
    outcome_without_copies: Outcome
    partial: bool
    control: str | None
    criteria: dict[str, Threshold]
    settings: JudgeSettings
    conditions: list[Condition]

    def as_data(self) -> dict[str, Any]:
        """As JSON has it. It quotes single words of messages, so a redaction outdates it."""
        return dict(_plain(self))


def judge_conditions(
    conditions: Mapping[str, Sequence[Society]],
    control: str | None,
    criteria: Mapping[str, Threshold],
    settings: JudgeSettings,
    *,
    faults: Sequence[str],
    partial: bool = False,
    others: Sequence[Society] = (),
) -> Report:
    """Judge every repeat of every condition. It touches no database.

    Each society lists every generation that was planned. `faults` are from `log_faults`. The
    societies are each other's independent runs, and so are `others`, which are not judged.
    So a word that all the repeats share is habit, however it got there.
    """
    from trials.judge.measuring import Corpus  # NumPy is slow to load

    # All stop at the same generation, or a control that was cut short could never pass.
    reach = min(_reach(each, partial) for group in conditions.values() for each in group)
    groups = [
        [each._replace(generations=each.generations[:reach]) for each in group]
        for group in conditions.values()
    ]
    corpus = Corpus([*groups, *([other] for other in others)], settings)

    def repeat(society: Society, group: int, place: int) -> Repeat:
        rounds = [generation.round for generation in society.generations]
        found = corpus.measure(group, place)

        def verdict(values: Mapping[str, float | None]) -> TrialVerdict:
            decided = decide(criteria, rounds[:reach], lambda _: values, faults=faults)
            return decided._replace(rounds=len(rounds))

        verdicts = verdict(found.values), verdict(found.values_without_copies)
        return Repeat(society.name, *verdicts, **found.details)

    repeats = {
        name: [repeat(society, group, place) for place, society in enumerate(societies)]
        for group, (name, societies) in enumerate(conditions.items())
    }
    baseline = repeats[control] if control is not None else []
    judged = [
        Condition(name, True, *_outcomes(its), None, its, "")
        if name == control
        else _tested(name, its, baseline)
        for name, its in repeats.items()
    ]
    tested = [each for each in judged if not each.is_control]
    return Report(
        all_of(each.outcome for each in tested),
        all_of(each.outcome_without_copies for each in tested),
        any(each.verdict.partial for its in repeats.values() for each in its),
        control,
        dict(criteria),
        settings,
        judged,
    )


def _reach(society: Society, partial: bool) -> int:
    return rounds_to_judge([generation.round for generation in society.generations], partial)


def _tested(name: str, repeats: list[Repeat], control: Sequence[Repeat]) -> Condition:
    whole, original = _outcomes(repeats)
    outcome = _beside(whole, [each.verdict for each in control])
    without_copies = _beside(original, [each.without_copies for each in control])
    reason = _overruled(name, outcome) if outcome is not whole else ""
    alike = _like_control(repeats, control)
    return Condition(name, False, outcome, without_copies, alike, repeats, reason)


def _beside(outcome: Outcome, control: Sequence[TrialVerdict]) -> Outcome:
    """A society that inherits nothing and passes shows that passing takes no inheritance."""
    theirs = {verdict.outcome for verdict in control}
    if Outcome.WITHHELD in (outcome, *theirs):
        return Outcome.WITHHELD
    return Outcome.NOT_MET if Outcome.MET in theirs else outcome


def _outcomes(repeats: Sequence[Repeat]) -> tuple[Outcome, Outcome]:
    return (
        all_of(each.verdict.outcome for each in repeats),
        all_of(each.without_copies.outcome for each in repeats),
    )


def _like_control(repeats: Sequence[Repeat], control: Sequence[Repeat]) -> list[str] | None:
    if Outcome.WITHHELD in (_outcomes(repeats)[0], _outcomes(control)[0]):
        return None
    alike = []
    for place, finding in enumerate(repeats[0].verdict.findings):
        sides = [[each.verdict.findings[place] for each in side] for side in (repeats, control)]
        ours, theirs = ([found.value or 0 for found in side] for side in sides)
        overlap = min(ours) <= max(theirs) and min(theirs) <= max(ours)
        if overlap or len({all(found.met for found in side) for side in sides}) == 1:
            alike.append(finding.criterion)
    return alike


def _overruled(name: str, outcome: Outcome) -> str:
    if outcome is Outcome.WITHHELD:
        return Sentence("The verdict on %(name)s is withheld, because the control's is.", name=name)
    return Sentence(
        "%(name)s does not pass: it met all five criteria, but so did a repeat of the"
        " control, which inherits nothing.",
        name=name,
    )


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
    return value.value if isinstance(value, Outcome) else value
