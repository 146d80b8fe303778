"""The server's job loop: it watches due times, and runs jobs or passes them to workers."""

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from threading import Thread
from typing import Any

from django.db import connection

from channels_core import clock
from channels_core.jobs.group_commit import share_writer
from channels_core.jobs.queue import LONG, RUNNERS, list_due_jobs, run_job, schedule_recurring
from channels_core.models import Job
from channels_core.registry import registry
from channels_core.threads import in_pool, in_thread, release_connection
from channels_core.wakeups import POLL_SECONDS, hub, wait_for_wakeup

logger = logging.getLogger(__name__)

_THREADS_PER_POOL = 16
# A job that no worker has claimed by then is run here, so nothing waits on Redis or Celery.
WORKER_GRACE_SECONDS = 3.0


class _ThreadPerJob(Executor):
    """For long jobs, which a stopping server releases rather than waits for."""

    def submit(self, work: Callable[..., Any], /, *args: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(work(*args, **options))
            except Exception as error:
                future.set_exception(error)
            finally:
                connection.close()

        Thread(target=run, name="long job", daemon=True).start()
        return future


def _run(job_id: int) -> None:
    try:
        run_job(job_id)
    finally:
        release_connection()  # there are more job threads than connections


class Runner:
    def __init__(self, offer_to_workers: Callable[[int], object] | None = None) -> None:
        self._offer = offer_to_workers
        self._pools: dict[str, Executor] = defaultdict(
            partial(ThreadPoolExecutor, _THREADS_PER_POOL, "job"), {LONG: _ThreadPerJob()}
        )
        self._started: dict[tuple[int, int, int], asyncio.Task[None]] = {}
        self.ticked_at = time.monotonic()

    async def run(self) -> None:
        recurring_checked_at = 0
        with hub.listen(RUNNERS) as wakeup, share_writer():
            while True:
                wakeup.clear()
                next_poll = clock.now() + int(POLL_SECONDS * clock.SECOND)
                try:
                    # Not only at start: the database may have been down then, or restored since.
                    if clock.now() - recurring_checked_at > clock.MINUTE:
                        await in_thread(schedule_recurring)
                        recurring_checked_at = clock.now()
                    jobs = await in_thread(list_due_jobs, next_poll)
                    self.ticked_at = time.monotonic()
                except Exception as error:
                    logger.warning("Could not look for jobs: %r", error)
                    jobs = []
                for job in jobs:
                    key = (job.pk, job.revision, job.due_at)
                    if job.due_at > clock.now():
                        next_poll = min(next_poll, job.due_at)
                    elif key not in self._started:
                        self._started[key] = asyncio.create_task(self._dispatch(job, key))
                await wait_for_wakeup(wakeup, (next_poll - clock.now()) / clock.SECOND)

    async def _dispatch(self, job: Job, key: tuple[int, int, int]) -> None:
        try:
            if self._offer:
                await self._wait_for_workers(partial(self._offer, job.pk))
            await in_pool(self._pools[registry().jobs[job.name].pool], partial(_run, job.pk))
        except Exception:
            logger.exception("Could not run the job %s", job.name)
        finally:
            del self._started[key]

    async def _wait_for_workers(self, offer: Callable[[], object]) -> None:
        try:
            await asyncio.wait_for(in_pool(self._pools["offers"], offer), WORKER_GRACE_SECONDS)
        except Exception as error:
            logger.warning("Could not reach the workers: %r", error)
        else:
            await asyncio.sleep(WORKER_GRACE_SECONDS)
