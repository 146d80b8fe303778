"""Sliding-window rate limits, and the jobs that release held groups."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from alerts import holds, sql
from alerts.models import Group
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log

SENDER_LIMIT_FACTOR = 4  # a sender's limit over all its sources and branches, in limits for one

# Cached for one transaction, since a flood asks the same for each alert in a commit.
_exceeded: WeakKeyDictionary[Log, set[str]] = WeakKeyDictionary()
_release_times: WeakKeyDictionary[Log, dict[str, int]] = WeakKeyDictionary()


def exceeds_rate(
    log: Log, key: str, allowed: int, within: int = holds.STORM_WINDOW, events: int = 1
) -> bool:
    """Count events, and say whether the window now holds more than `allowed`."""
    if has_exceeded_rate(log, key):
        return True
    times = [at for at in sql.get_memo(log, key) or () if at > log.now - within]
    times = (times + [log.now] * min(events, allowed + 1))[-allowed - 1 :]
    sql.set_memo(log, key, times, within)
    if len(times) > allowed:
        _exceeded.setdefault(log, set()).add(key)
    return len(times) > allowed


def has_exceeded_rate(log: Log, key: str) -> bool:
    return key in _exceeded.get(log, ())


def hold_groups(log: Log, groups: Sequence[Group], column: str, hold: holds.Hold) -> None:
    sql.update_groups(groups, **{column: hold.name})
    if hold.until:
        schedule_release(log, hold.name, hold.until)


def schedule_release(log: Log, hold: str, due_at: int) -> None:
    """A release that is due sooner stays as it is."""
    times = _release_times.setdefault(log, {})
    if times.get(hold, due_at + 1) <= due_at:
        return
    times[hold], key = due_at, f"{log.team_id}:{hold}"
    if not sql.is_release_due_by(key, due_at):
        schedule(holds.RELEASE_JOB, key, due_at, team_id=log.team_id, wait=hold)


def cancel_release(log: Log, hold: str) -> None:
    """The job calls this in its own transaction, so that nothing relies on a job that has run."""
    _release_times.get(log, {}).pop(hold, None)
    cancel(holds.RELEASE_JOB, f"{log.team_id}:{hold}")
