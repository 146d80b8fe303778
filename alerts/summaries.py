"""The text of a message or a notification about some groups of alerts."""

from collections import Counter
from collections.abc import Sequence

from alerts import sql
from alerts.formats.limits import MAX_TITLE
from alerts.formats.report import truncate
from alerts.models import Group

_MAX_LISTED = 20
_MAX_COUNTED = 10_000  # bounds the time for which a summary holds the log
_TOP = 8
_MAX_DETAIL = 4000


def count_firing(groups: Sequence[Group]) -> int:
    return sum(group.firing for group in groups)


def describe_origin(groups: Sequence[Group]) -> str:
    sources, branches = _join([g.source for g in groups]), _join([g.branch for g in groups])
    return f"from {sources} on {branches}" if branches else f"from {sources}"


def headline(groups: Sequence[Group], number: int) -> str:
    types = _join([group.type for group in groups])
    return f"{number:,} {'alert' if number == 1 else 'alerts'} ({types}) {describe_origin(groups)}"


def summarise(groups: Sequence[Group]) -> tuple[str, str]:
    """A title and a body."""
    total, ids = count_firing(groups), [group.pk for group in groups[:_MAX_COUNTED]]
    listed = sql.sample_alerts(ids, _MAX_LISTED)
    notes = list(dict.fromkeys(group.notes for group in groups if group.notes))[:3]
    if total == 1:
        [(title, path, line, url, body)], [group] = listed, groups
        commit = f", commit {group.commit}" if group.commit else ""
        about = f"{group.type} ({group.severity}) {describe_origin(groups)}{commit}"
        lines = [about, _location(path, line), truncate(body, _MAX_DETAIL), url, *notes]
        return title, "\n".join(filter(None, lines))
    lines = []
    if total > len(listed):
        counts = sql.count_by_rule_and_path(ids, _MAX_COUNTED)
        among = f", among the first {_MAX_COUNTED:,}" if total > _MAX_COUNTED else ""
        lines += _ranking(f"By rule{among}", [(rule, n) for rule, _, n in counts])
        lines += _ranking(f"By file{among}", [(path, n) for _, path, n in counts])
        listed = listed[: 5 if lines else _MAX_LISTED]
    for title, path, line, _, _ in listed:
        lines.append(f"- {title}" + (f" ({truncate(_location(path, line), 200)})" if path else ""))
    if total > len(listed):
        lines.append(f"and {total - len(listed):,} more")
    return truncate(headline(groups, total), MAX_TITLE), "\n".join(lines + notes)


def _join(values: Sequence[str]) -> str:
    distinct = [value for value in dict.fromkeys(values) if value]
    return ", ".join(distinct[:3]) + (" and more" if len(distinct) > 3 else "")


def _location(path: str, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path


def _ranking(heading: str, counts: list[tuple[str, int]]) -> list[str]:
    totals = Counter[str]()
    for name, number in counts:
        totals[name] += number
    del totals[""]
    top = [f"{name[-120:]} ({number:,})" for name, number in totals.most_common(_TOP)]
    rest = f" and {len(totals) - _TOP:,} more" if len(totals) > _TOP else ""
    return [f"{heading}: {', '.join(top)}{rest}"] if top else []
