from alerts import transport, waits
from alerts.notifying import incidents, receivers, release
from alerts.notifying.notifications import SEND_JOB
from alerts.watching import job
from channels_core import clock
from channels_core.jobs.queue import JobHandler

JOBS = {
    incidents.REMIND_JOB: JobHandler(incidents.remind),
    SEND_JOB: JobHandler(
        receivers.send_next, lease=(transport.TIMEOUT_SECONDS + 10) * clock.SECOND, pool="receivers"
    ),
    waits.JOB: JobHandler(release.release),
    "alerts.prune": JobHandler(job.prune, recurring=True),
    "alerts.watch": JobHandler(job.watch, recurring=True),
}
