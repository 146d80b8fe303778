from channels_core.jobs.queue import LONG, JobHandler
from trials.selectors.pilots import ENDED
from trials.services import pilots, studies

JOBS = {
    pilots.CHECK_JOB: JobHandler(pilots.run_check, pool=LONG),
    ENDED: JobHandler(pilots.end_pilot_on_time),
    studies.ADVANCE_JOB: JobHandler(studies.advance_study),
}
