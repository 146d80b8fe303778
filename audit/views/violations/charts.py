"""Geometry for the charts. Widths are percentages, so they stretch and their text does not."""

import math
from collections import Counter
from datetime import tzinfo
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote

from django.utils import dateformat
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from audit.views.violations.wording import range_name, type_name
from audit.violations.cases import TYPES
from audit.violations.figures import Bar, Figures, most
from audit.violations.periods import DAY, Period, local

_MOST_TICKS = 8
_LEAST_HEIGHT = 2  # one violation stays visible beside thousands
_SHADES = 5


# Written here, because a template takes ten times as long over several hundred marks.
_LINK = '<a id="{}" href="{}" tabindex="{}" data-place="{} {}" aria-label="{}" class="{}">{}</a>'
_RECT = '<rect x="{:.2f}%" width="{:.2f}%" y="{:.1f}" height="{:.1f}" fill="url(#fill-{})"/>'


class Mark(NamedTuple):
    id: str
    url: str
    column: int
    row: int
    label: str
    content: str  # markup made of numbers and our own words
    style: str = ""

    def html(self, *, first: bool) -> str:
        """Tab stops at a chart's first mark, and arrow keys reach the others."""
        id, url, column, row, label, content, style = self
        place = (0 if first else -1, column, row)
        return _LINK.format(escape(id), escape(url), *place, escape(label), style, content)


def over_time(found: Figures, zone: tzinfo, url: str) -> dict[str, Any]:
    height, marks = 180, []
    names, share = {type: type_name(type) for type in TYPES}, _("%(part)s of %(whole)s")
    scale = value_axis(max(bar.total for bar in found.bars), height, whole=True)
    for column, bar in enumerate(found.bars):
        y, when, stacked = float(height), range_name(bar.since, bar.until, zone), bar.total
        for row, (type, total) in enumerate(bar.types.items()):
            size = max(total / scale["top"] * height, _LEAST_HEIGHT)
            y -= size
            part = share % {"part": f"{total:,}", "whole": f"{stacked:,}"}
            label = f"{names[type]}: {part}\n{when}"
            rect = _rect(found, column, y, size, type)
            link = f"{url}&{_during(bar)}&type={type}"
            marks.append(Mark(f"{type}-{bar.until}", link, column, -row, label, rect))
    return _frame(found, zone, height) | scale | {"marks": _joined(marks)}


def rate_over_time(found: Figures, zone: tzinfo, url: str) -> dict[str, Any]:
    height, marks = 64, []
    scale = value_axis(max(bar.rate or 0 for bar in found.bars), height, whole=False, lines=2)
    for column, bar in enumerate(found.bars):
        if bar.rate:
            size = max(bar.rate / scale["top"] * height, _LEAST_HEIGHT)
            rate = ngettext(
                "%(rate)s per 1,000: %(total)s in %(all)s message",
                "%(rate)s per 1,000: %(total)s in %(all)s messages",
                bar.messages,
            ) % {"rate": f"{bar.rate:,.1f}", "total": f"{bar.total:,}", "all": f"{bar.messages:,}"}
            label = f"{rate}\n{range_name(bar.since, bar.until, zone)}"
            rect = _rect(found, column, height - size, size, "rate")
            marks.append(Mark(f"rate-{bar.until}", f"{url}&{_during(bar)}", column, 0, label, rect))
    return _frame(found, zone, height) | scale | {"marks": _joined(marks)}


def heat_map(found: Figures, url: str) -> dict[str, Any]:
    """The top senders, by those to whom they most often overstep. One column holds the rest."""
    received = sum((Counter(each.recipients) for each in found.offenders), Counter[str]())
    names = most(received)
    columns = [(name, f"recipient={quote(name)}") for name in names]
    grid = [[each.recipients.get(name, 0) for name in names] for each in found.offenders]
    peak = max((total for totals in grid for total in totals), default=0)
    if rest := len(received) - len(names):
        others = ngettext("%(count)s other", "%(count)s others", rest) % {"count": rest}
        columns.append((others, f"not_to={quote(','.join(names))}"))
        for totals, each in zip(grid, found.offenders, strict=True):
            totals.append(each.total - sum(totals))
    rows, first, pair = [], True, _("%(sender)s to %(recipient)s: %(total)s")
    for row, (each, totals) in enumerate(zip(found.offenders, grid, strict=True)):
        cells = []
        for column, ((name, query), total) in enumerate(zip(columns, totals, strict=True)):
            # The rest is a sum, and would outshine every real pair.
            shade = math.ceil(total / peak * _SHADES) if column < len(names) else 0
            link = f"{url}&sender={quote(each.sender)}&{query}"
            label = pair % {"sender": each.sender, "recipient": name, "total": f"{total:,}"}
            id = f"pair/{each.sender}/{quote(name)}"
            mark = Mark(id, link, column, row, label, _short(total), f"shade-{shade}")
            cells.append(f"<td>{mark.html(first=first) if total else ''}</td>")
            first = first and not total
        rows.append({"sender": each.sender, "cells": SafeString("".join(cells))})
    return {"columns": [name for name, _ in columns], "rows": rows, "peak": peak}


def _joined(marks: list[Mark]) -> SafeString:
    return SafeString("".join(mark.html(first=mark is marks[0]) for mark in marks))


def _during(bar: Bar) -> str:
    return f"since={bar.since}&until={bar.until}"


def _rect(found: Figures, column: int, y: float, height: float, fill: str) -> str:
    slot = 100 / len(found.bars)
    return _RECT.format((column + 0.12) * slot, 0.76 * slot, y, height, fill)


def _short(number: float) -> str:
    if number >= 10_000:
        return f"{number / 1000:,.0f}k"
    return f"{number / 1000:.1f}k".replace(".0k", "k") if number >= 1000 else f"{number:g}"


def value_axis(peak: float, height: int, *, whole: bool, lines: int = 4) -> dict[str, Any]:
    """A round top at or above the peak, and the grid lines up to it."""
    least = max(peak / lines, 1 if whole or not peak else 0.01)
    power = 10 ** math.floor(math.log10(least))
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
    steps = max(math.ceil(peak / step), 1)
    grid = [(f"{height - n / steps * height:.0f}", _short(n * step)) for n in range(steps + 1)]
    return {"top": steps * step, "grid": grid}


def _frame(found: Figures, zone: tzinfo, height: int) -> dict[str, Any]:
    bars = found.bars
    step = Period(found.whole.since, found.whole.until).step
    every = next(n for n in (1, 2, 3, 4, 6, 8) if len(bars) <= n * _MOST_TICKS)
    starts = [local(bar.since, zone) for bar in bars]
    # Counted from a midnight, or else a full hour, so that the labels are round.
    anchor = min(range(len(bars)), key=lambda n: (starts[n].minute, starts[n].hour, n == 0))
    ticks = []
    for column in range(anchor % every or every, len(bars), every):
        start = starts[column]
        written = pgettext("date format", "j M") if f"{start:%H%M}" == "0000" else "H:i"
        if step > 7 * DAY:
            written = pgettext("date format", "M Y")
        ticks.append((f"{column * 100 / len(bars):.2f}%", dateformat.format(start, written)))
    return {"ticks": ticks, "base": height, "height": height + 22}
