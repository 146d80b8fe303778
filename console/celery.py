"""Celery workers: `celery -A console worker`.

A task only names a job row. The row holds the due time and the lease, so a lost or repeated task
does no harm.
"""

import logging
import os
import threading
import time
from typing import Any

from celery import Celery, signals
from django.conf import settings

from ops.monitoring import logs
from ops.serving import shutdown

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")

logger = logging.getLogger(__name__)

_CONNECTIONS = 12  # for all of its threads, which hold one only while they query

app = Celery("fivewire", broker=settings.REDIS_URL)
app.conf.update(
    # On the default queue, we and another program on this Redis would discard each other's tasks.
    task_default_queue="fivewire",
    # Celery alone would accept any certificate. Options in the URL take the place of this one.
    broker_use_ssl=settings.REDIS_URL.startswith("rediss:") and {"ssl_cert_reqs": "required"},
    task_ignore_result=True,
    task_publish_retry=False,
    broker_connection_max_retries=None,
    worker_pool="threads",  # jobs mostly wait on the network
    worker_concurrency=216,  # queue.LONG_JOBS at most go to hosted turns, so 16 are always left
    worker_prefetch_multiplier=1,
)


@app.task(name="fivewire.run_job")  # type: ignore[untyped-decorator]
def run_job_task(job_id: int) -> bool:
    # Celery sets Django up after importing this module.
    from channels_core.jobs.queue import run_job

    return run_job(job_id)


@signals.celeryd_init.connect  # type: ignore[untyped-decorator]
def _capture_output(**details: Any) -> None:
    """Celery warns before it sets logging up, and writes past it when it gets a signal."""
    from celery.apps import worker

    logs.capture_warnings_and_exceptions()
    if logs.is_json_format():
        worker.safe_say = lambda text, file=None: logger.warning("%s", text)


@signals.setup_logging.connect  # type: ignore[untyped-decorator]
def _configure_logging(loglevel: int, logfile: str | None, **details: Any) -> None:
    """Without a receiver, Celery would put in handlers of its own, which print every value."""
    level = logging.getLevelName(loglevel) if loglevel < logging.WARNING else settings.LOG_LEVEL
    logs.configure({"format": settings.LOG_FORMAT, "level": level, "file": logfile})


@signals.worker_init.connect  # type: ignore[untyped-decorator]
def _prepare_database(sender: Any, **details: Any) -> None:
    from django.db import OperationalError

    from channels_core.database import migrate_if_needed, pool_connections

    sender.quiet |= logs.is_json_format()  # the banner
    try:
        migrate_if_needed()
    except OperationalError as error:  # a server will migrate it once it is back
        logger.warning("The database cannot be used yet: %r", error)
    pool_connections(_CONNECTIONS)


@signals.worker_shutting_down.connect  # type: ignore[untyped-decorator]
def _shut_down_in_time(**details: Any) -> None:
    """Celery would wait for every job, and a hosted turn may take minutes."""
    from channels_core.jobs import leases

    def release_jobs() -> None:
        if leases.drain_jobs(time.monotonic() + shutdown.GRACE_SECONDS):
            os._exit(0)  # their threads must not work on, now that others may take those jobs
        time.sleep(2)  # for Celery's own shutdown, which hangs while Redis is down
        os._exit(0)

    shutdown.start_exit_timer()
    threading.Thread(target=release_jobs, name="stopping", daemon=True).start()
