"""Cases trail the log, so sending pays nothing for them.

A job files them every few seconds, and a reader first files what is newer than that.
"""

from typing import Any

from django.db.models import QuerySet

from audit.models import Case, Filed
from channels_core import clock, sql
from channels_core.log.transaction import Log, open_log
from channels_core.models import Head, LogRow
from screening.models import Finding
from screening.selectors import flags, screened_to

_SPAN = 10_000  # entries in one transaction, which bounds how long the writer waits
_FILE = (
    "INSERT INTO review_case (team_id, seq, type, sender, recipient) "
    "SELECT team_id, seq, {type}, sender, recipient FROM {table} "
    "WHERE team_id = %s AND seq > %s AND seq <= %s AND {wanted} ON CONFLICT DO NOTHING"
)
_VIOLATIONS = _FILE.format(type="violation", table="log", wanted="violation > ''")
_FLAGS = _FILE.format(type="label", table="finding", wanted="label <> 'unchecked'")


def catch_up(team_id: int) -> None:
    """Takes the team's lock only if there is something to file."""
    behind = any(rows.exists() for rows in _unfiled(team_id))
    while behind:
        with open_log(team_id) as log:
            behind = file_next(log)


def file_next(log: Log) -> bool:
    """File one span. Returns whether there is more."""
    log.flush()
    done, screened = _filed(log.team_id), screened_to(log.team_id)
    violations = min(done.violations + _SPAN, log.seq)
    # Never ahead of the violations: a message that is both has one case, under the rule it broke.
    flagged = min(done.flags + _SPAN, screened, violations)
    sql.run(_VIOLATIONS, log.team_id, done.violations, violations)
    sql.run(_FLAGS, log.team_id, done.flags, flagged)
    Filed(team_id=log.team_id, violations=violations, flags=flagged).save()
    return violations < log.seq or flagged < min(screened, log.seq)


def count_unreviewed(team_id: int, most: int) -> int:
    """Up to `most`, filed or not. It never waits for the writer, since every page asks."""
    cases = Case.objects.filter(team_id=team_id).order_by("seq").values_list("seq", flat=True)
    if cases.filter(decision="open")[most - 1 : most]:
        return most
    fresh = {seq for seqs in _unfiled(team_id) for seq in seqs[:most]}
    fresh.difference_update(cases.filter(seq__in=fresh))
    return min(len(fresh.union(cases.filter(decision="open")[:most])), most)


def _filed(team_id: int) -> Filed:
    return Filed.objects.filter(pk=team_id).first() or Filed(team_id=team_id)


def _unfiled(team_id: int) -> list[QuerySet[Any, int]]:
    done = _filed(team_id)
    violations = LogRow.objects.filter(team_id=team_id, seq__gt=done.violations, violation__gt="")
    flagged = flags(team_id).filter(seq__gt=done.flags)
    return [violations.values_list("seq", flat=True), flagged.values_list("seq", flat=True)]


def file_every_team() -> int:
    for team_id in Head.objects.values_list("pk", flat=True):
        catch_up(team_id)
    return clock.now() + 10 * clock.SECOND


def prune_cases(log: Log, through: int) -> None:
    """A message that is kept keeps its finding, or it would show as clear."""
    kept = LogRow.objects.filter(team_id=log.team_id, seq__lte=through).values("seq")
    for model in (Case, Finding):
        model.objects.filter(team_id=log.team_id, seq__lte=through).exclude(seq__in=kept).delete()
