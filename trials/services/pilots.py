"""Starts, ends and judges pilots."""

from channels_core import clock, needs
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.jobs.queue import cancel, schedule
from channels_core.log.transaction import Log, open_log
from channels_core.team_changes import edit_team
from channels_core.teams.roster import Actor, server_actor
from channels_core.validation import write_duration
from channels_core.vocabulary import HARNESS, Role
from trials.schemas.pilots import DAY, NewPilot, Pilot, PilotTerms, default_rounds
from trials.selectors.pilot_results import PilotResult, evaluate_pilot
from trials.selectors.pilots import ENDED, PILOT, STARTED, get_pilot, running_pilot
from trials.services.registrations import register_trial

NEED, CHECK_JOB = "pilot", "pilot.check"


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
    if spec.retention and spec.retention < new.period + DAY:
        raise Invalid(
            f"period: the team keeps entries for {write_duration(spec.retention)}, which must "
            "outlast the pilot by a day. Shorten the period or lengthen the retention."
        )

    if earlier:
        _end(log, actor.name, earlier, notify=log.now >= earlier.until)
    if mode != before:
        edit_team(log, actor, lambda team: team.update(mode=mode))
    rounds = new.rounds or default_rounds(new.period)
    terms = PilotTerms(new.period, rounds, mode, before, new.wording)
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
    schedule_check(pilot, log.now, partial=False)
    if notify:
        needs.open_need(log, NEED, end.seq, HARNESS)
    return pilot._replace(end=end)


def _mode_after(log: Log, pilot: Pilot) -> str:
    """A mode that someone chose during the pilot stays."""
    mode = log.roster.spec.mode.value
    return pilot.terms.mode_before if mode == pilot.terms.mode else mode


def schedule_check(pilot: Pilot, at: int, *, partial: bool) -> None:
    key = check_key(pilot, partial)
    schedule(CHECK_JOB, key, at, team_id=pilot.team_id, pilot_id=pilot.id, partial=partial)


def check_key(pilot: Pilot, partial: bool) -> str:
    return _job_key(pilot) + ":partial" * partial


def _job_key(pilot: Pilot) -> str:
    return f"{pilot.team_id}:{pilot.id}"
