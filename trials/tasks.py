from channels_core.jobs.queue import LONG, JobHandler
from trials.pilots import checking, lifecycle
from trials.pilots.reading import ENDED
from trials.studies import running

JOBS = {
    lifecycle.CHECK: JobHandler(checking.check, pool=LONG),
    ENDED: JobHandler(lifecycle.end_on_time),
    running.ADVANCE_JOB: JobHandler(running.advance),
}
