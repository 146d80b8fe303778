from agents.services import lifecycle
from agents.turns import job
from channels_core.jobs.queue import LONG, JobHandler

JOBS = {
    "runs.halt": JobHandler(lifecycle.halt_in_team),
    lifecycle.TURNS_JOB: JobHandler(job.take_turns, lease=job.LEASE, pool=LONG),
}
