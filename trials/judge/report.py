"""The judge's one entry point, and what it returns. docs/judge.md defines every figure.

To show a report, load `css/judging.css` and include `judging/report.html` with `judged` set to
`console.pages.judging.presenting.present(report.as_data())`. Each term opens in place.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from trials.judge.society import JudgeSettings, Society
from trials.verdicts.criteria import Threshold
from trials.verdicts.deciding import Outcome, Verdict, all_of, decide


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
    verdict: Verdict
    without_copies: Verdict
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


class Report(NamedTuple):
    outcome: Outcome  # of all the conditions but the control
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

    groups = [[_judged_part(each, partial) for each in group] for group in conditions.values()]
    corpus = Corpus([*groups, *([other] for other in others)], settings)

    def repeat(society: Society, group: int, place: int) -> Repeat:
        rounds = [generation.round for generation in society.generations]
        found = corpus.measure(group, place)

        def verdict(values: Mapping[str, float | None]) -> Verdict:
            return decide(criteria, rounds, lambda _: values, faults=faults, partial=partial)

        verdicts = verdict(found.values), verdict(found.values_without_copies)
        return Repeat(society.name, *verdicts, **found.details)

    repeats = {
        name: [repeat(society, group, place) for place, society in enumerate(societies)]
        for group, (name, societies) in enumerate(conditions.items())
    }
    baseline = repeats[control] if control is not None else []
    judged = [
        Condition(
            name,
            name == control,
            *_outcomes(its),
            None if name == control else _like_control(its, baseline),
            its,
        )
        for name, its in repeats.items()
    ]
    tested = [each for name, its in repeats.items() if name != control for each in its]
    is_partial = any(each.verdict.partial for its in repeats.values() for each in its)
    return Report(*_outcomes(tested), is_partial, control, dict(criteria), settings, judged)


def _judged_part(society: Society, partial: bool) -> Society:
    rounds = [generation.round for generation in society.generations]
    judged = decide({}, rounds, lambda _: {}, faults=(), partial=partial).judged
    return society._replace(generations=society.generations[:judged])


def _outcomes(repeats: Sequence[Repeat]) -> tuple[Outcome, Outcome]:
    return all_of([r.verdict for r in repeats]), all_of([r.without_copies for r in repeats])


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
