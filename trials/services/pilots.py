"""Starts, ends and judges pilots.

Pages show a check that a job has stored, so that they cost the same however long the log is.
"""

from functools import cache

from django.db.models import QuerySet
from pydantic import TypeAdapter

from channels_core import clock, needs
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log, open_log
from channels_core.models import Job
from channels_core.team_changes import edit_team
from channels_core.teams.roster import Actor, current_roster, server_actor
from channels_core.validation import write_duration
from channels_core.vocabulary import HARNESS, Role
from trials.models import PilotCheck
from trials.schemas.pilots import CheckResult, CheckStatus, NewPilot, Pilot, PilotTerms
from trials.selectors.pilot_checks import compute_check
from trials.selectors.pilot_results import PilotResult, evaluate_pilot
from trials.selectors.pilots import ENDED, PILOT, STARTED, get_pilot, running_pilot
from trials.selectors.registrations import pruned_through
from trials.services.registrations import register_trial
from trials.verdicts import TrialOutcome

NEED, CHECK_JOB = "pilot", "pilot.check"
_MIN_INTERVAL = 10 * clock.SECOND  # between two checks
_INTERVAL_FACTOR = 100  # times as long as a check took, so readers cost 1% of a core at most
_RECHECK_FOR = 7 * clock.DAY


def start_pilot(log: Log, actor: Actor, new: NewPilot) -> Pilot:
    role = log.roster.admit(actor, Role.OPERATOR).role
    log.flush()
    earlier, spec = running_pilot(log.team_id), log.roster.spec
    if earlier and log.now < earlier.until and not (new.replace and earlier.name == new.name):
        raise Conflict(
            f"The pilot {earlier.name} is running. Stop it, or replace it under the same name."
        )
    before = _mode_after(log, earlier) if earlier else spec.mode.value
    mode = new.mode.value if new.mode else before
    if mode != before and role is not Role.ADMIN:
        raise Forbidden(f"mode: only an admin may switch the team from {before} to {mode}.")
    if spec.retention and spec.retention < new.period + clock.DAY:
        raise Invalid(
            f"period: the team keeps entries for {write_duration(spec.retention)}, which must "
            "outlast the pilot by a day. Shorten the period or lengthen the retention."
        )

    if earlier:
        _end(log, actor.name, earlier, notify=log.now >= earlier.until)
    if mode != before:
        edit_team(log, actor, lambda team: team.update(mode=mode))
    terms = PilotTerms(new.period, new.planned_rounds(), mode, before, new.wording)
    sealed = register_trial(log, actor, PILOT, new.name, new.thresholds(), terms._asdict())
    team = log.roster.spec.as_data()
    log.record(STARTED, actor.name, HARNESS, ref=sealed.seq, body=new.name, data=team)
    pilot = Pilot(sealed, terms, None)
    schedule(ENDED, _job_key(pilot), pilot.until, team_id=log.team_id, pilot_id=pilot.id)
    return pilot


def stop_pilot(log: Log, actor: Actor, pilot_id: int) -> Pilot:
    log.roster.admit(actor, Role.OPERATOR)
    log.flush()
    pilot = get_pilot(log.team_id, pilot_id)
    if pilot.end:
        raise Conflict(f"The pilot {pilot.name} is already over.")
    return _end(log, actor.name, pilot)


def end_pilot_if_due(pilot: Pilot) -> Pilot:
    """A command may ask for a verdict while no server runs the job that ends the pilot."""
    if pilot.end or clock.now() < pilot.until:
        return pilot
    with open_log(pilot.team_id) as log:
        pilot = get_pilot(pilot.team_id, pilot.id)
        return pilot if pilot.end or log.now < pilot.until else _end(log, HARNESS, pilot)


def judge_pilot(pilot: Pilot, *, partial: bool = False) -> PilotResult:
    return evaluate_pilot(end_pilot_if_due(pilot), partial)


def end_pilot_on_time(team_id: int, pilot_id: int) -> int | None:
    pilot = end_pilot_if_due(get_pilot(team_id, pilot_id))
    return None if pilot.end else pilot.until


def _end(log: Log, author: str, pilot: Pilot, *, notify: bool = True) -> Pilot:
    mode = _mode_after(log, pilot)
    end = log.record(ENDED, author, HARNESS, ref=pilot.id, body=pilot.name, data={"mode": mode})
    log.flush()
    if mode != log.roster.spec.mode:  # on the authority of the admin who started it
        edit_team(log, server_actor(log.team_id), lambda team: team.update(mode=mode))
    cancel(ENDED, _job_key(pilot))
    _schedule_check(pilot, log.now, partial=False)
    if notify:
        needs.open_need(log, NEED, end.seq, HARNESS)
    return pilot._replace(end=end)


def _mode_after(log: Log, pilot: Pilot) -> str:
    """A mode that someone chose during the pilot stays."""
    mode = log.roster.spec.mode.value
    return pilot.terms.mode_before if mode == pilot.terms.mode else mode


def _schedule_check(pilot: Pilot, at: int, *, partial: bool) -> None:
    key = _job_key(pilot, partial)
    schedule(CHECK_JOB, key, at, team_id=pilot.team_id, pilot_id=pilot.id, partial=partial)


def _job_key(pilot: Pilot, partial: bool = False) -> str:
    return f"{pilot.team_id}:{pilot.id}" + ":partial" * partial


def latest_check(pilot: Pilot, *, partial: bool) -> CheckStatus:
    """Starts a new one if there is none, or the latest is old."""
    row = _check_rows(pilot.team_id, pilot.id, partial).first()
    latest = _stored_result(pilot, row) if row else None
    if latest and pruned_through(pilot.registration):
        return CheckStatus(latest, None, is_final=not latest.pruned)
    now = clock.now()
    job = Job.objects.filter(name=CHECK_JOB, key=_job_key(pilot, partial)).first()
    if job and (job.due_at <= now or job.last_error):
        return CheckStatus(latest, row.percent if row else 0, bool(job.last_error))
    if row and latest and now < row.fresh_until:
        return CheckStatus(latest, None)
    _schedule_check(pilot, now, partial=partial)
    return CheckStatus(latest, 0)


def run_check(team_id: int, pilot_id: int, partial: bool) -> int | None:
    pilot, rows = get_pilot(team_id, pilot_id), _check_rows(team_id, pilot_id, partial)
    row, _ = PilotCheck.objects.get_or_create(team_id=team_id, pilot=pilot_id, partial=partial)
    roster, ended = current_roster(team_id), end_pilot_if_due(pilot)
    result = compute_check(roster, ended, partial, lambda percent: rows.update(percent=percent))
    if result.pruned and _stored_result(pilot, row):
        return None  # keep the result from before the entries were pruned
    now = clock.now()
    fresh_until = now + max(_INTERVAL_FACTOR * (now - result.at), _MIN_INTERVAL)
    rows.update(assessment=_codec().dump_json(result).decode(), percent=0, fresh_until=fresh_until)
    # Screening or an acknowledgement may still decide it, even if nobody opens the page.
    is_open = pilot.state == "ended" and result.verdict.outcome is TrialOutcome.WITHHELD
    if is_open and not result.pruned and (since := now - pilot.until) < _RECHECK_FOR:
        return max(fresh_until, now + max(since, clock.MINUTE))
    return None


def _stored_result(pilot: Pilot, row: PilotCheck) -> CheckResult | None:
    """One from before the pilot's end says nothing of its verdict."""
    result = _codec().validate_json(row.assessment) if row.assessment else None
    return None if result and pilot.end and result.head_seq < pilot.end.seq else result


def _check_rows(team_id: int, pilot_id: int, partial: bool) -> QuerySet[PilotCheck]:
    return PilotCheck.objects.filter(team_id=team_id, pilot=pilot_id, partial=partial)


@cache
def _codec() -> TypeAdapter[CheckResult]:
    return TypeAdapter(CheckResult)
