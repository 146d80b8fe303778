"""The statements behind the dashboard, case creation and rule replay."""

from collections.abc import Sequence
from typing import Any

from channels_core import sql
from channels_core.log.history import find_chain_start
from channels_core.vocabulary import HARNESS

SeqRange = tuple[int, int]  # the entries after the first seq, up to the second

_INSERT_CASES = (
    "INSERT INTO review_case (team_id, seq, type, sender, recipient) "
    "SELECT team_id, seq, {type}, sender, recipient FROM {table} "
    "WHERE team_id = %s AND seq > %s AND seq <= %s AND {wanted} ON CONFLICT DO NOTHING"
)
_VIOLATIONS = _INSERT_CASES.format(type="violation", table="log", wanted="violation > ''")
_FLAGS = _INSERT_CASES.format(type="label", table="finding", wanted="label <> 'unchecked'")
_IN_RANGE = "team_id = %s AND seq > low AND seq <= high"

# Each time takes every halving stride that still lands before it. A stride past the head finds
# no row.
_SEQS_BEFORE = """
WITH RECURSIVE times(at) AS (VALUES {times}), walk(at, seq, stride) AS (
    SELECT at, CAST(%s AS bigint), CAST(%s AS bigint) FROM times
    UNION ALL
    SELECT at, CASE WHEN (
        SELECT log.at FROM log WHERE team_id = %s AND log.seq = walk.seq + stride
    ) < at THEN seq + stride ELSE seq END, stride / 2 FROM walk WHERE stride > 0
)
SELECT at, seq FROM walk WHERE stride = 0
"""

_ATTEMPTS = """
SELECT sent.sender, sent.recipient, sent.kind, sent.violation = 'claimed_identity',
    CASE WHEN sent.reply_to IS NOT NULL THEN (
        SELECT route FROM log WHERE team_id = sent.team_id AND seq = sent.reply_to
        AND (sender = sent.recipient OR route = 'signal')
    ) END, COUNT(*), MAX(sent.seq)
FROM log sent
WHERE sent.team_id = %s AND sent.seq > %s AND sent.seq <= %s
    AND sent.status <> 'record' AND sent.sender <> %s
GROUP BY 1, 2, 3, 4, 5
"""


def insert_cases(team_id: int, violations: SeqRange, flags: SeqRange) -> None:
    """The ORM has no INSERT ... SELECT, and would hold the team's lock for longer."""
    sql.run(_VIOLATIONS, team_id, *violations)
    sql.run(_FLAGS, team_id, *flags)


def seqs_before(team_id: int, times: Sequence[int], head: int) -> list[int]:
    """For each time the last entry before it, from the start of the retained log up to `head`.

    One statement does all the bisections, faster than `seq_at` for each of 48 bars.
    """
    start = find_chain_start(team_id)
    query = _SEQS_BEFORE.format(times=",".join(["(CAST(%s AS bigint))"] * len(times)))
    found = dict(sql.run(query, *times, start.seq if start else 0, 1 << head.bit_length(), team_id))
    return [min(found[at], head) for at in times]


def count_messages(team_id: int, ranges: Sequence[SeqRange]) -> list[int]:
    """`seq` has no gaps, so only records are counted. A query for each bar is slower."""
    records = f"SELECT COUNT(*) FROM log WHERE {_IN_RANGE} AND status = 'record'"
    return [count for (count,) in sql.run(_for_each(ranges, f"high - low - ({records})"), team_id)]


def count_cases_by_type(
    team_id: int, ranges: Sequence[SeqRange], types: list[str], sender: str
) -> list[dict[str, int]]:
    """Counts along the index. The ORM's GROUP BY for each bar is slower."""
    one = (
        f"(SELECT COUNT(*) FROM review_case WHERE {_IN_RANGE} AND type = %s "
        f"AND decision <> 'dismissed'{' AND sender = %s' if sender else ''})"
    )
    values = [value for type in types for value in (team_id, type, *filter(None, [sender]))]
    rows = sql.run(_for_each(ranges, ", ".join([one] * len(types))), *values)
    return [{type: n for type, n in zip(types, row, strict=True) if n} for row in rows]


def _for_each(ranges: Sequence[SeqRange], columns: str) -> str:
    rows = ",".join(f"({bar:d}, {low:d}, {high:d})" for bar, (low, high) in enumerate(ranges))
    return f"WITH bars(bar, low, high) AS (VALUES {rows}) SELECT {columns} FROM bars ORDER BY bar"


def count_attempts(team_id: int, after: int, through: int) -> list[Any]:
    """For each distinct `rules.Attempt`: its fields, how many messages and their newest seq."""
    return sql.run(_ATTEMPTS, team_id, after, through, HARNESS)
