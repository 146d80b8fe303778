"""The context of `judging/report.html`, with the geometry of its charts."""

import math

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from audit.charts import value_axis
from channels_core.validation import parse
from trials.judge.results import CurvePoint, JudgeReport, RepeatResult
from trials.schemas.judgments import PartialQuery
from web.labels import label
from web.live.regions import Context

_HEIGHT, _HEIGHT_ALONE = 150, 220
_MAX_TICKS = 6
_MEANINGS = {
    "transmission": _("Traditions beyond the highest count of any shuffle."),
    "sharing": _("The share of traditions that two or more lineages have used."),
    "specificity": _("The share of traditions said ten times as often as in any independent run."),
    "accumulation": _("Traditions at the end, minus those at the halfway point."),
    "longevity": _("The age of the oldest tradition still in use, as a share of the whole run."),
}


def wants_partial(request: HttpRequest) -> bool:
    return parse(PartialQuery, request.GET.dict()).partial


def judge_report_context(report: JudgeReport) -> Context:
    """All the charts share their axes, so that they can be compared."""
    repeats = [repeat for condition in report.conditions for repeat in condition.repeats]
    points = [point for repeat in repeats for point in repeat.curve]
    peak = max((max(point.traditions, point.null_high) for point in points), default=0)
    last = max([2, *(point.generation for point in points)])
    height = _HEIGHT if repeats[1:] else _HEIGHT_ALONE
    axes = {**value_axis(peak, height, whole=True), "height": height, "last": last}
    axes["ticks"] = _ticks(last)
    conditions = [
        {
            **vars(condition),
            "repeats": [_repeat(repeat, axes) for repeat in condition.repeats],
            "like_control_named": ", ".join(map(label, condition.like_control or ())),
        }
        for condition in report.conditions
    ]
    criteria = [
        {"name": name, "threshold": threshold, "meaning": _MEANINGS[name]}
        for name, threshold in report.criteria.items()
    ]
    only = conditions[0]["repeats"][0] if len(repeats) == 1 else None
    return vars(report) | {
        "conditions": conditions,
        "criteria": criteria,
        "axes": axes,
        "only": only,
    }


def _repeat(repeat: RepeatResult, axes: Context) -> Context:
    curve, height, top, last = repeat.curve, axes["height"], axes["top"], axes["last"]

    def line(field: str, points: list[CurvePoint]) -> str:
        return " ".join(
            f"{_x(p.generation, last)},{height * (1 - getattr(p, field) / top):.1f}" for p in points
        )

    return vars(repeat) | {
        "end": curve[-1] if curve else None,
        "line": line("traditions", curve),
        "mean": line("null_mean", curve),
        "band": f"{line('null_high', curve)} {line('null_low', curve[::-1])}",
        "findings": [vars(f) | {"remark": _MEANINGS[f.criterion]} for f in repeat.verdict.findings],
        "traditions": [
            vars(each) | {"strip": "".join(f"M{n - 1} 0h.8v1h-.8z" for n in each.generations)}
            for each in repeat.traditions
        ],
    }


def _x(generation: int, last: int) -> str:
    return f"{100 * (generation - 1) / (last - 1):.2f}"


def _ticks(last: int) -> list[tuple[str, int]]:
    step = math.ceil(last / _MAX_TICKS)
    step = step if step < 3 else 5 * math.ceil(step / 5)
    return [(f"{_x(n, last)}%", n) for n in sorted({1, *range(step, last + 1, step)})]
