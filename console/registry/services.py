"""What each app adds to the core. `channels_core/registry.py` says when each is called."""

from accounts import tasks as accounts_tasks
from agents import tasks as agents_tasks
from agents.redaction import redact_runs
from agents.retention import expire_runs, goals_of_open_runs
from alerts import tasks as alerts_tasks
from alerts.redaction import redact_alerts_of_entry
from alerts.retention import delete_old_alerts
from alerts.routing.config import check_alerts_section
from audit import tasks as audit_tasks
from audit.redaction import redact_imported_fields
from audit.retention import delete_old_cases
from channels_core import tasks as core_tasks
from channels_core.registry import Registry
from control import tasks as control_tasks
from control.redaction import redact_activity
from control.retention import expire_rows, first_held_message, open_offers
from control.services.loop_detection import check_for_loop, record_delivery
from control.services.loops import hold_in_loop
from control.services.pauses import extend_pauses
from control.services.presence import record_activity
from trials import tasks as trials_tasks
from trials.retention import check_pilot_retention, expire_studies, trial_records
from trials.services.studies import continue_study
from web.messages.markup import clear_render_cache

REGISTRY = Registry(
    jobs={
        **core_tasks.JOBS,
        **accounts_tasks.JOBS,
        **control_tasks.JOBS,
        **alerts_tasks.JOBS,
        **agents_tasks.JOBS,
        **audit_tasks.JOBS,
        **trials_tasks.JOBS,
    },
    section_checks={"retention": check_pilot_retention, "alerts": check_alerts_section},
    redactors=[
        redact_imported_fields,
        redact_runs,
        redact_alerts_of_entry,
        redact_activity,
        clear_render_cache,
    ],
    retention_barriers=[first_held_message],
    retained_entries=[open_offers, goals_of_open_runs, trial_records],
    delete_with_entries=[delete_old_cases, delete_old_alerts],
    delete_expired=[expire_rows, expire_studies, expire_runs],
    on_activity=record_activity,
    on_delivery=record_delivery,
    check_for_loop=check_for_loop,
    hold_in_loop=hold_in_loop,
    on_team_change=[extend_pauses],
    on_run_finished=[continue_study],
)
