"""A claim on a job's row, and keeping it alive while a long handler works."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import Error, connection, transaction
from django.db.models import QuerySet

from channels_core import clock
from channels_core.models import Job

logger = logging.getLogger(__name__)

RENEW_EVERY_SECONDS = 2.5

_lock = threading.Lock()  # held through a renewal, so that no claim ends in the middle of one
_kept: set["JobLease"] = set()
_keeper: threading.Thread | None = None
_held: set["JobLease"] = set()
_stopping = threading.Event()


class JobLease:
    """The time at which a lease ends also tells its holder from any later one."""

    def __init__(self, job_id: int, until: int, length: int) -> None:
        self.job_id, self.until, self.length = job_id, until, length

    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, leased_until=self.until)


@contextmanager
def track_lease(claim: JobLease) -> Iterator[bool]:
    """Around a whole run, from before the claim is made. False if this process is stopping."""
    _held.add(claim)
    try:
        yield not _stopping.is_set()
    finally:
        _held.discard(claim)


def stop_claiming() -> None:
    _stopping.set()


def drain_jobs(deadline: float) -> int:
    """Wait for running jobs until `deadline`, by `time.monotonic`, then free the rest for others.

    Returns how many those were. If there were any, the process must end at once.
    """
    stop_claiming()
    while _held and time.monotonic() < deadline:
        time.sleep(0.02)
    if unfinished := _held.copy():
        _lock.acquire()  # never released, so that no renewal follows
        try:
            with transaction.atomic():
                for claim in unfinished:
                    claim.row().update(leased_until=0)
        except Error as error:
            logger.warning("Could not hand jobs back, so their leases will run out: %r", error)
    return len(unfinished)


@contextmanager
def auto_renew(claim: JobLease) -> Iterator[None]:
    global _keeper
    with _lock:
        _kept.add(claim)
        if _keeper is None:
            _keeper = threading.Thread(target=_keep, name="leases", daemon=True)
            _keeper.start()
    try:
        yield
    finally:
        with _lock:
            _kept.discard(claim)


def _keep() -> None:
    while True:
        time.sleep(RENEW_EVERY_SECONDS)
        with _lock:
            try:
                _renew()
            except Error as error:
                logger.warning("Could not renew the leases of running jobs: %r", error)
                connection.close()


def _renew() -> None:
    if not _kept:
        connection.close()
        return
    with transaction.atomic():
        now = clock.now()
        renewed = [claim for claim in _kept if claim.row().update(leased_until=now + claim.length)]
    for claim in renewed:
        claim.until = now + claim.length
