"""The job queue, which is a table.

A job is claimed under a lease and removed only after its handler returns, so it runs at least
once, and a handler must be safe to repeat. Jobs with the same name and key are one job.
"""

import logging
import secrets
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from functools import partial
from threading import BoundedSemaphore
from typing import Any, NamedTuple

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet

from channels_core import clock
from channels_core.jobs.leases import JobLease, auto_renew, track_lease
from channels_core.models import Job
from channels_core.registry import registry
from channels_core.text import clean
from channels_core.threads import reconnect_on_error
from channels_core.wakeups import POLL_SECONDS, hub

logger = logging.getLogger(__name__)

RUNNERS = 0  # job runners listen for wake-ups under this id, which no team has
_MAX_BACKOFF = 10 * clock.MINUTE
_OUTAGE_SECONDS = 30  # after which most leases have ended anyway

# The pool for jobs that wait for minutes. Their leases are renewed while they run, so a short one
# is enough, and they have threads of their own on the server and on a worker.
LONG = "long"
LONG_JOBS = 200  # at once, in one process
_long_slots = BoundedSemaphore(LONG_JOBS)


class JobHandler(NamedTuple):
    # Takes the payload as keywords. Returns the time at which to run again, or None when done.
    function: Callable[..., int | None]
    lease: int = 30 * clock.SECOND
    pool: str = "default"  # work that waits on a network takes one of its own
    recurring: bool = False  # the job always exists


def schedule_recurring() -> None:
    recurring = {name for name, handler in registry().jobs.items() if handler.recurring}
    missing = recurring - set(Job.objects.filter(key="").values_list("name", flat=True))
    for name in missing:
        schedule(name, "", clock.now())


def schedule(name: str, key: str, due_at: int, **payload: Any) -> None:
    """Create or move a job, in the caller's transaction. If it is running, it will run again."""
    job = Job(name=name, key=key, payload=payload, due_at=due_at, revision=secrets.randbits(62))
    Job.objects.bulk_create(
        [job],
        update_conflicts=True,
        unique_fields=["name", "key"],
        update_fields=["payload", "due_at", "revision"],
    )
    if due_at < clock.now() + POLL_SECONDS * clock.SECOND:
        transaction.on_commit(partial(hub.notify, RUNNERS))


def cancel(name: str, key: str) -> None:
    Job.objects.filter(name=name, key=key).delete()


def list_due_jobs(until: int, limit: int = 500) -> list[Job]:
    """Unclaimed jobs that are due by `until`, soonest first.

    The limit is for each pool, so that one whose threads are all busy holds up no other.
    """
    free = Job.objects.filter(due_at__lte=until, leased_until__lte=clock.now())
    soonest = free.order_by("due_at").only("name", "due_at", "revision")
    pools: dict[str, list[str]] = {}
    for name, known in registry().jobs.items():
        pools.setdefault(known.pool, []).append(name)
    jobs = [job for names in pools.values() for job in soonest.filter(name__in=names)[:limit]]
    return sorted(jobs, key=lambda job: job.due_at)


def run_job(job_id: int) -> bool:
    """Claim and run one job, unless it is not due or someone else has it."""
    now = clock.now()
    free = Job.objects.filter(pk=job_id, due_at__lte=now, leased_until__lte=now)
    job = free.first()
    if job is None:
        return False
    if registry().jobs[job.name].pool != LONG:
        return _claim_and_run(job, free)
    if not _long_slots.acquire(blocking=False):
        return False
    try:
        return _claim_and_run(job, free)
    finally:
        _long_slots.release()


def _claim_and_run(job: Job, free: QuerySet[Job]) -> bool:
    handler = registry().jobs[job.name]
    lease = JobLease(job.pk, clock.now() + handler.lease, handler.lease)
    with track_lease(lease) as may_start:
        unchanged = free.filter(revision=job.revision)
        if may_start and unchanged.update(leased_until=lease.until, attempts=F("attempts") + 1):
            outcome = _call_handler(handler, job, lease)
            _retry_through_outage(partial(_store_outcome, lease, job, outcome))
            return True
    return False


def _call_handler(handler: JobHandler, job: Job, lease: JobLease) -> Mapping[str, object]:
    """Returns the columns to update, or none if the job is done."""
    if handler.pool == LONG:
        connection.close()  # PostgreSQL has fewer connections than there are such threads
    try:
        with auto_renew(lease) if handler.pool == LONG else nullcontext():
            again_at = handler.function(**job.payload)
    except Exception as error:
        logger.exception("The job %s (%s) failed", job.name, job.key)
        backoff = min(2 ** min(job.attempts, 20) * clock.SECOND, _MAX_BACKOFF)
        return {"due_at": clock.now() + backoff, "last_error": clean(repr(error))[:500]}
    logger.info("ran %s (%s)", job.name, job.key)
    return {} if again_at is None else {"due_at": again_at, "attempts": 0, "last_error": ""}


def _store_outcome(lease: JobLease, job: Job, outcome: Mapping[str, object]) -> None:
    """Update or remove the job, unless it was rescheduled meanwhile."""
    unchanged = lease.row().filter(revision=job.revision)
    if outcome:
        unchanged.update(**outcome)
    else:
        unchanged.delete()
    if lease.row().update(leased_until=0):
        hub.notify(RUNNERS)


def _retry_through_outage(write: Callable[[], None]) -> None:
    """Giving up leaves the job stuck until its lease ends, and then done a second time."""
    deadline = time.monotonic() + _OUTAGE_SECONDS
    while time.monotonic() < deadline:
        with suppress(OperationalError, InterfaceError):
            return reconnect_on_error(write)
        time.sleep(0.5)
    return write()
