"""What a message or a notification says about some groups of alerts."""

from collections import Counter
from collections.abc import Sequence

from alerts.formats.report import MAX_TITLE, truncate
from alerts.models import Group
from alerts.routing.matcher import SEVERITY_RANK
from channels_core import sql

_LISTED = 20
_TALLIED = 10_000  # bounds the time for which a summary holds the log
_TOP = 8
_LONGEST_DETAIL = 4000


def count(groups: Sequence[Group]) -> int:
    return sum(group.firing for group in groups)


def worst(groups: Sequence[Group]) -> str:
    return max((group.severity for group in groups), key=SEVERITY_RANK.__getitem__)


def _few(values: Sequence[str]) -> str:
    distinct = [value for value in dict.fromkeys(values) if value]
    return ", ".join(distinct[:3]) + (" and more" if len(distinct) > 3 else "")


def origin(groups: Sequence[Group]) -> str:
    branches = _few([group.branch for group in groups])
    return f"from {_few([g.source for g in groups])}" + (f" on {branches}" if branches else "")


def kinds(groups: Sequence[Group], number: int) -> str:
    types = _few([group.type for group in groups])
    return f"{number:,} {'alert' if number == 1 else 'alerts'} ({types}) {origin(groups)}"


def describe(groups: Sequence[Group]) -> tuple[str, str]:
    """A title and a body."""
    total = count(groups)
    some = groups[:_TALLIED]
    firing = (
        f"FROM alert WHERE group_id IN ({sql.placeholders(some)}) AND resolved_at IS NULL LIMIT %s"
    )
    ids = [group.pk for group in some]
    listed = sql.run(f"SELECT title, path, line, url, body {firing}", *ids, _LISTED)
    notes = list(dict.fromkeys(group.notes for group in groups if group.notes))[:3]
    if total == 1:
        [(title, path, line, url, body)], [group] = listed, groups
        commit = f", commit {group.commit}" if group.commit else ""
        about = f"{group.type} ({group.severity}) {origin(groups)}{commit}"
        lines = [about, _place(path, line), truncate(body, _LONGEST_DETAIL), url, *notes]
        return title, "\n".join(filter(None, lines))
    lines = []
    if total > len(listed):
        places = sql.run(
            f"SELECT code, path, count(*) FROM (SELECT code, path {firing}) sample "
            "GROUP BY code, path",
            *(*ids, _TALLIED),
        )
        among = f", among the first {_TALLIED:,}" if total > _TALLIED else ""
        lines += _ranking(f"By rule{among}", [(code, n) for code, _, n in places])
        lines += _ranking(f"By file{among}", [(path, n) for _, path, n in places])
        listed = listed[: 5 if lines else _LISTED]
    for title, path, line, _, _ in listed:
        lines.append(f"- {title}" + (f" ({truncate(_place(path, line), 200)})" if path else ""))
    if total > len(listed):
        lines.append(f"and {total - len(listed):,} more")
    return truncate(kinds(groups, total), MAX_TITLE), "\n".join(lines + notes)


def _place(path: str, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path


def _ranking(heading: str, counts: list[tuple[str, int]]) -> list[str]:
    totals = Counter[str]()
    for name, number in counts:
        totals[name] += number
    del totals[""]
    top = [f"{name[-120:]} ({number:,})" for name, number in totals.most_common(_TOP)]
    rest = f" and {len(totals) - _TOP:,} more" if len(totals) > _TOP else ""
    return [f"{heading}: {', '.join(top)}{rest}"] if top else []
