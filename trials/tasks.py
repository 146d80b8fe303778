from channels_core.jobs.queue import LONG, JobHandler
from trials.selectors.pilots import ENDED
from trials.services import generations, pilot_checks, pilots

JOBS = {
    pilots.CHECK_JOB: JobHandler(pilot_checks.run_check, pool=LONG),
    ENDED: JobHandler(pilots.end_pilot_on_time),
    generations.ADVANCE_JOB: JobHandler(generations.advance_study),
}
