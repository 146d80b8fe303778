from accounts.retention import CLEANUP_JOB, delete_expired
from channels_core.jobs.queue import JobHandler

JOBS = {CLEANUP_JOB: JobHandler(delete_expired)}
