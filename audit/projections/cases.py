"""Cases follow the log by cursor, so that sending does no work for them.

A job creates them every few seconds, and a reader first creates any that are newer than that.
"""

from typing import Any

from django.db.models import QuerySet

from audit.models import CaseCursor
from audit.sql.violations import insert_cases
from channels_core.log.transaction import Log, open_log
from channels_core.models import LogRow
from screening.selectors import flags, screened_to

_BATCH = 10_000  # entries in one transaction, which bounds how long the writer waits


def sync_cases(team_id: int) -> None:
    """Takes the team's lock only if there is a case to create."""
    behind = any(seqs.exists() for seqs in unsynced_seqs(team_id))
    while behind:
        with open_log(team_id) as log:
            behind = sync_next_batch(log)


def sync_next_batch(log: Log) -> bool:
    """Returns whether there is more."""
    log.flush()
    cursor, screened = _get_cursor(log.team_id), screened_to(log.team_id)
    violations = min(cursor.violations + _BATCH, log.seq)
    # Never ahead of the violations: a message that is both has one case, under the rule it broke.
    flagged = min(cursor.flags + _BATCH, screened, violations)
    insert_cases(log.team_id, (cursor.violations, violations), (cursor.flags, flagged))
    CaseCursor(team_id=log.team_id, violations=violations, flags=flagged).save()
    return violations < log.seq or flagged < min(screened, log.seq)


def unsynced_seqs(team_id: int) -> list[QuerySet[Any, int]]:
    """The violations, and the flags, that lie beyond the cursor."""
    cursor = _get_cursor(team_id)
    violations = LogRow.objects.filter(team_id=team_id, seq__gt=cursor.violations, violation__gt="")
    flagged = flags(team_id).filter(seq__gt=cursor.flags)
    return [violations.values_list("seq", flat=True), flagged.values_list("seq", flat=True)]


def _get_cursor(team_id: int) -> CaseCursor:
    return CaseCursor.objects.filter(pk=team_id).first() or CaseCursor(team_id=team_id)
