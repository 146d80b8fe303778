from channels_core import clock
from channels_core.jobs.queue import list_due_jobs, run_job


def run_due():
    """Run what is due now, here and in order. Returns how many jobs ran."""
    ran = 0
    while done := sum(run_job(job.pk) for job in list_due_jobs(clock.now())):
        ran += done
    return ran
