"""Geometry for the charts. Widths are percentages, so they stretch and their text does not."""

import math
from collections import Counter
from collections.abc import Mapping
from datetime import tzinfo
from html import escape
from typing import NamedTuple, TypedDict
from urllib.parse import quote

from django.utils import dateformat
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _
from django.utils.translation import ngettext, pgettext

from audit.labels import range_label, type_label
from audit.periods import Period, local_time
from audit.schemas import PeriodCounts, TopSender, ViolationCounts
from channels_core import clock

_MAX_MEMBERS = 12  # on each side of the heat map
_MAX_TICKS = 8
_MIN_HEIGHT = 2  # one violation stays visible beside thousands
_SHADES = 5

# Written here, because a template takes ten times as long over several hundred marks.
_LINK = '<a id="{}" href="{}" tabindex="{}" data-place="{} {}" aria-label="{}" class="{}">{}</a>'
_RECT = '<rect x="{:.2f}%" width="{:.2f}%" y="{:.1f}" height="{:.1f}" fill="url(#fill-{})"/>'


class Mark(NamedTuple):
    """One value of a chart, a bar's segment or a cell, as a link to what it counts."""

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
        position = (0 if first else -1, column, row)
        return _LINK.format(escape(id), escape(url), *position, escape(label), style, content)


class ValueAxis(TypedDict):
    top: float
    grid: list[tuple[str, str]]  # each line's y and label


class BarChart(NamedTuple):
    marks: SafeString
    grid: list[tuple[str, str]]
    ticks: list[tuple[str, str]]  # each one's x and label
    base: int
    height: int


class HeatMap(NamedTuple):
    columns: list[str]
    rows: list[tuple[str, SafeString]]  # each sender, and its cells
    peak: int


def count_chart(counts: ViolationCounts, zone: tzinfo, url: str) -> BarChart:
    height, marks = 180, []
    names = {type: type_label(type) for type in counts.whole.types}
    share = _("%(part)s of %(whole)s")
    axis = value_axis(max(bar.total for bar in counts.bars), height, whole=True)
    for column, bar in enumerate(counts.bars):
        y, when = float(height), range_label(bar.since, bar.until, zone)
        for row, (type, total) in enumerate(bar.types.items()):
            size = max(total / axis["top"] * height, _MIN_HEIGHT)
            y -= size
            part = share % {"part": f"{total:,}", "whole": f"{bar.total:,}"}
            label = f"{names[type]}: {part}\n{when}"
            rect, link = _rect(counts, column, y, size, type), f"{_bar_url(url, bar)}&type={type}"
            marks.append(Mark(f"{type}-{bar.until}", link, column, -row, label, rect))
    return _bar_chart(counts, zone, marks, axis, height)


def rate_chart(counts: ViolationCounts, zone: tzinfo, url: str) -> BarChart:
    height, marks = 64, []
    axis = value_axis(max(bar.rate or 0 for bar in counts.bars), height, whole=False, lines=2)
    for column, bar in enumerate(counts.bars):
        if bar.rate:
            size = max(bar.rate / axis["top"] * height, _MIN_HEIGHT)
            rate = ngettext(
                "%(rate)s per 1,000: %(total)s in %(all)s message",
                "%(rate)s per 1,000: %(total)s in %(all)s messages",
                bar.messages,
            ) % {"rate": f"{bar.rate:,.1f}", "total": f"{bar.total:,}", "all": f"{bar.messages:,}"}
            label = f"{rate}\n{range_label(bar.since, bar.until, zone)}"
            rect = _rect(counts, column, height - size, size, "rate")
            marks.append(Mark(f"rate-{bar.until}", _bar_url(url, bar), column, 0, label, rect))
    return _bar_chart(counts, zone, marks, axis, height)


def heat_map(senders: list[TopSender], url: str) -> HeatMap:
    """The top senders by their top recipients. One column holds the other recipients."""
    received = sum((Counter(each.recipients) for each in senders), Counter[str]())
    names = top_names(received)
    columns = [(name, f"recipient={quote(name)}") for name in names]
    grid = [[each.recipients.get(name, 0) for name in names] for each in senders]
    peak = max((total for totals in grid for total in totals), default=0)
    if rest := len(received) - len(names):
        others = ngettext("%(count)s other", "%(count)s others", rest) % {"count": rest}
        columns.append((others, f"not_to={quote(','.join(names))}"))
        for totals, each in zip(grid, senders, strict=True):
            totals.append(each.total - sum(totals))
    rows, first, pair = [], True, _("%(sender)s to %(recipient)s: %(total)s")
    for row, (each, totals) in enumerate(zip(senders, grid, strict=True)):
        cells = []
        for column, ((name, query), total) in enumerate(zip(columns, totals, strict=True)):
            # The last column is a sum, and would be darker than every real pair.
            shade = math.ceil(total / peak * _SHADES) if column < len(names) else 0
            link = f"{url}&sender={quote(each.sender)}&{query}"
            label = pair % {"sender": each.sender, "recipient": name, "total": f"{total:,}"}
            id = f"pair/{each.sender}/{quote(name)}"
            mark = Mark(id, link, column, row, label, _abbreviate(total), f"shade-{shade}")
            cells.append(f"<td>{mark.html(first=first) if total else ''}</td>")
            first = first and not total
        rows.append((each.sender, SafeString("".join(cells))))
    return HeatMap([name for name, _query in columns], rows, peak)


def top_names(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda name: (-counts[name], name))[:_MAX_MEMBERS]


def value_axis(peak: float, height: int, *, whole: bool, lines: int = 4) -> ValueAxis:
    """A round top at or above the peak, and the grid lines up to it."""
    least = max(peak / lines, 1 if whole or not peak else 0.01)
    power = 10 ** math.floor(math.log10(least))
    step = next(n * power for n in (1, 2, 5, 10) if n * power >= least)
    steps = max(math.ceil(peak / step), 1)
    grid = [(f"{height - n / steps * height:.0f}", _abbreviate(n * step)) for n in range(steps + 1)]
    return {"top": steps * step, "grid": grid}


def _bar_url(url: str, bar: PeriodCounts) -> str:
    return f"{url}&since={bar.since}&until={bar.until}"


def _rect(counts: ViolationCounts, column: int, y: float, height: float, fill: str) -> str:
    slot = 100 / len(counts.bars)
    return _RECT.format((column + 0.12) * slot, 0.76 * slot, y, height, fill)


def _abbreviate(number: float) -> str:
    if number >= 10_000:
        return f"{number / 1000:,.0f}k"
    return f"{number / 1000:.1f}k".replace(".0k", "k") if number >= 1000 else f"{number:g}"


def _bar_chart(
    counts: ViolationCounts, zone: tzinfo, marks: list[Mark], axis: ValueAxis, height: int
) -> BarChart:
    bars, step = len(counts.bars), Period(counts.whole.since, counts.whole.until).step
    every = next(n for n in (1, 2, 3, 4, 6, 8) if bars <= n * _MAX_TICKS)
    starts = [local_time(bar.since, zone) for bar in counts.bars]
    # Ticks are counted from a midnight, or else a full hour, so that their labels are round.
    anchor = min(range(bars), key=lambda n: (starts[n].minute, starts[n].hour, n == 0))
    ticks = []
    for column in range(anchor % every or every, bars, every):
        start = starts[column]
        format = pgettext("date format", "M j") if f"{start:%H%M}" == "0000" else "H:i"
        if step > 7 * clock.DAY:
            format = pgettext("date format", "M Y")
        ticks.append((f"{column * 100 / bars:.2f}%", dateformat.format(start, format)))
    html = SafeString("".join(mark.html(first=mark is marks[0]) for mark in marks))
    return BarChart(html, axis["grid"], ticks, height, height + 22)
