"""What a group of alerts can wait for, and the timers that end each wait."""

from alerts.store import known
from channels_core import clock, sql
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log

UPLOAD = "upload"  # the rest of a large report
STORM = "storm"  # the end of a minute in which too many were told
BURST = "burst"  # in a storm, its owner's reading of the alerts before it
QUIET_HOURS = "quiet hours"
INHIBITED = "inhibited"
SILENCE = "silence "  # and its id
DIGEST = "digest "  # and its interval and count

STORM_WINDOW = clock.MINUTE
BURST_WINDOW = clock.SECOND
# One sender may use this many allowances for one type, over all its sources and branches.
ALLOWANCES = 4
JOB = "alerts.release"


def end_by(log: Log, wait: str, due_at: int) -> None:
    """Have the wait looked at by `due_at`. A timer that is set sooner stays."""
    if known(log).get(wait, due_at + 1) <= due_at:
        return
    known(log)[wait], key = due_at, f"{log.team_id}:{wait}"
    sooner = 'SELECT 1 FROM channels_core_job WHERE name = %s AND "key" = %s AND due_at <= %s'
    if not sql.run(sooner, JOB, key, due_at):
        schedule(JOB, key, due_at, team_id=log.team_id, wait=wait)


def clear(log: Log, wait: str) -> None:
    """The job calls this in its own transaction, so `end_by` never counts on a spent timer."""
    known(log).pop(wait, None)
    cancel(JOB, f"{log.team_id}:{wait}")


def in_words(wait: str) -> str | None:
    return "digest" if wait.startswith(DIGEST) else wait or None
