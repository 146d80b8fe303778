"""The loops that run beside requests. Daphne sends no lifespan events, so they start on demand."""

import asyncio
import time
from contextvars import Context
from functools import cache

from django.conf import settings
from django.utils.module_loading import import_string

from channels_core.jobs.runner import Runner
from channels_core.wakeups import hub

_tasks: list[asyncio.Task[None]] = []


def start_background() -> None:
    if not _tasks:
        runner = _runner()
        loop = asyncio.get_running_loop()
        _tasks.extend(loop.create_task(run(), context=Context()) for run in (hub.run, runner.run))


def seconds_since_job_tick() -> float:
    return time.monotonic() - _runner().ticked_at


@cache
def _runner() -> Runner:
    return Runner(_offer_to_celery if settings.REDIS_URL else None)


def _offer_to_celery(job_id: int) -> None:
    # Celery is slow to import, and unused without Redis.
    import_string(settings.CELERY_JOB_TASK).apply_async([job_id], expires=60)
