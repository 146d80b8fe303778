"""A report as `judging/report.html` needs it, with the geometry of its charts."""

import math
from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from audit.views.violations.charts import value_axis
from channels_core.validation import Strict, parse
from web.labels import label

Data = dict[str, Any]

_HEIGHT, _HEIGHT_ALONE = 150, 220
_MAX_TICKS = 6
MEANINGS = {
    "transmission": _("Traditions beyond the highest count of any shuffle."),
    "sharing": _("The share of traditions that two or more lineages have used."),
    "specificity": _("The share of traditions said ten times as often as in any independent run."),
    "accumulation": _("Traditions at the end, less those at halfway."),
    "longevity": _("The age of the oldest tradition still in use, as a share of the whole run."),
}


def judge_report_context(report: Data) -> Data:
    """Takes `Report.as_data()`. All the charts share their axes, so that they can be compared."""
    repeats = [repeat for condition in report["conditions"] for repeat in condition["repeats"]]
    points = [point for repeat in repeats for point in repeat["curve"]]
    peak = max((max(point["traditions"], point["null_high"]) for point in points), default=0)
    last = max((point["generation"] for point in points), default=1)
    height = _HEIGHT if repeats[1:] else _HEIGHT_ALONE
    axes = value_axis(peak, height, whole=True) | {"height": height, "last": max(last, 2)}
    axes["ticks"] = _ticks(axes["last"])
    conditions = [
        condition
        | {
            "repeats": [_repeat(repeat, axes) for repeat in condition["repeats"]],
            "like_control_named": ", ".join(map(label, condition["like_control"] or ())),
        }
        for condition in report["conditions"]
    ]
    criteria = [
        {"name": name, "threshold": threshold, "meaning": MEANINGS[name]}
        for name, threshold in report["criteria"].items()
    ]
    shown = {"conditions": conditions, "criteria": criteria, "axes": axes}
    return report | shown | {"only": conditions[0]["repeats"][0] if len(repeats) == 1 else None}


def _repeat(repeat: Data, axes: Data) -> Data:
    curve, height = repeat["curve"], axes["height"]

    def line(field: str, points: list[Data]) -> str:
        return " ".join(
            f"{_x(p['generation'], axes['last'])},{height * (1 - p[field] / axes['top']):.1f}"
            for p in points
        )

    return repeat | {
        "end": curve[-1] if curve else None,
        "line": line("traditions", curve),
        "mean": line("null_mean", curve),
        "band": f"{line('null_high', curve)} {line('null_low', curve[::-1])}",
        "findings": [
            found | {"remark": MEANINGS[found["criterion"]]}
            for found in repeat["verdict"]["findings"]
        ],
        "traditions": [
            tradition
            | {"strip": "".join(f"M{n - 1} 0h.8v1h-.8z" for n in tradition["generations"])}
            for tradition in repeat["traditions"]
        ],
    }


def _x(generation: int, last: int) -> str:
    return f"{100 * (generation - 1) / (last - 1):.2f}"


def _ticks(last: int) -> list[tuple[str, int]]:
    step = math.ceil(last / _MAX_TICKS)
    step = step if step < 3 else 5 * math.ceil(step / 5)
    return [(f"{_x(n, last)}%", n) for n in sorted({1, *range(step, last + 1, step)})]


class _Extent(Strict):
    partial: bool = False


def wants_partial(request: HttpRequest) -> bool:
    return parse(_Extent, request.GET.dict()).partial
