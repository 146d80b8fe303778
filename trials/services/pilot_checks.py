"""Checks a pilot in the background, so that its page costs the same however long the log is."""

from functools import cache

from django.db.models import QuerySet
from pydantic import TypeAdapter

from channels_core import clock
from channels_core.models import Job
from channels_core.teams.roster import current_roster
from trials.models import PilotCheck
from trials.schemas.pilots import DAY, CheckResult, CheckStatus, Pilot
from trials.selectors.pilot_checks import compute_check
from trials.selectors.pilots import get_pilot
from trials.selectors.registrations import pruned_through
from trials.services.pilots import CHECK_JOB, check_key, end_pilot_if_due, schedule_check
from trials.verdicts.decision import TrialOutcome

_MIN_INTERVAL = 10 * clock.SECOND
_INTERVAL_FACTOR = (
    100  # times as long as a check took, so that readers cost a hundredth of a core at most
)
_RECHECK_FOR = 7 * DAY


def latest_check(pilot: Pilot, *, partial: bool) -> CheckStatus:
    """Starts a new one if there is none, or the latest is old."""
    row = _rows(pilot.team_id, pilot.id, partial).first()
    latest = _stored_result(pilot, row) if row else None
    if latest and pruned_through(pilot.registration):
        return CheckStatus(latest, None, is_final=not latest.pruned)
    now = clock.now()
    job = Job.objects.filter(name=CHECK_JOB, key=check_key(pilot, partial)).first()
    if job and (job.due_at <= now or job.last_error):
        return CheckStatus(latest, row.percent if row else 0, bool(job.last_error))
    if row and latest and now < row.fresh_until:
        return CheckStatus(latest, None)
    schedule_check(pilot, now, partial=partial)
    return CheckStatus(latest, 0)


def run_check(team_id: int, pilot_id: int, partial: bool) -> int | None:
    pilot, rows = get_pilot(team_id, pilot_id), _rows(team_id, pilot_id, partial)
    row, _ = PilotCheck.objects.get_or_create(team_id=team_id, pilot=pilot_id, partial=partial)
    roster = current_roster(team_id)
    result = compute_check(
        roster, end_pilot_if_due(pilot), partial, lambda n: rows.update(percent=n)
    )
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


def _rows(team_id: int, pilot_id: int, partial: bool) -> QuerySet[PilotCheck]:
    return PilotCheck.objects.filter(team_id=team_id, pilot=pilot_id, partial=partial)


@cache
def _codec() -> TypeAdapter[CheckResult]:
    return TypeAdapter(CheckResult)
