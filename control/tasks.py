from channels_core.jobs.queue import JobHandler
from control.services import approvals, budgets, leases, work

JOBS = {
    "approval": JobHandler(approvals.expire_approval),
    "budgets": JobHandler(budgets.start_new_period),
    "handoff": JobHandler(work.expire_offer),
    "leases": JobHandler(leases.expire_leases),
}
