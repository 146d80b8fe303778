"""Leases on jobs: renewed while a long handler works, and released when the process stops."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import Error, connection, transaction
from django.db.models import QuerySet

from channels_core import clock
from channels_core.models import Job

logger = logging.getLogger(__name__)

_RENEW_SECONDS = 2.5

_lock = threading.Lock()  # held through a renewal, so that no lease ends in the middle of one
_renewing: set["JobLease"] = set()
_renewer: threading.Thread | None = None
_running: set["JobLease"] = set()
_stopping = threading.Event()


@dataclass(eq=False)
class JobLease:
    """The time at which a lease ends also tells its holder from any later one."""

    job_id: int
    until: int
    length: int

    def row(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job_id, leased_until=self.until)


@contextmanager
def track_lease(lease: JobLease) -> Iterator[bool]:
    """Around a whole run, from before the lease is taken. False if this process is stopping."""
    _running.add(lease)
    try:
        yield not _stopping.is_set()
    finally:
        _running.discard(lease)


def stop_claiming() -> None:
    _stopping.set()


def drain_jobs(deadline: float) -> int:
    """Wait for running jobs until `deadline`, by `time.monotonic`, then free the rest for others.

    Returns how many those were. If there were any, the process must end at once.
    """
    stop_claiming()
    while _running and time.monotonic() < deadline:
        time.sleep(0.02)
    if unfinished := _running.copy():
        _lock.acquire()  # never released, so that no renewal follows
        try:
            with transaction.atomic():
                for lease in unfinished:
                    lease.row().update(leased_until=0)
        except Error as error:
            logger.warning("Could not hand jobs back, so their leases will run out: %r", error)
    return len(unfinished)


@contextmanager
def auto_renew(lease: JobLease) -> Iterator[None]:
    global _renewer
    with _lock:
        _renewing.add(lease)
        if _renewer is None:
            _renewer = threading.Thread(target=_renew_forever, name="leases", daemon=True)
            _renewer.start()
    try:
        yield
    finally:
        with _lock:
            _renewing.discard(lease)


def _renew_forever() -> None:
    while True:
        time.sleep(_RENEW_SECONDS)
        with _lock:
            try:
                _renew()
            except Error as error:
                logger.warning("Could not renew the leases of running jobs: %r", error)
                connection.close()


def _renew() -> None:
    if not _renewing:
        connection.close()
        return
    with transaction.atomic():
        now = clock.now()
        renewed = [
            lease for lease in _renewing if lease.row().update(leased_until=now + lease.length)
        ]
    for lease in renewed:
        lease.until = now + lease.length
