"""A run's status: paused, halted, resumed and finished."""

from typing import NamedTuple

from django.db.models import QuerySet

from agents.models import Run, Seat
from agents.providers.catalogue import find_model
from agents.providers.failures import CREDENTIAL_CAUSES, PER_MODEL_CAUSES, Failure
from agents.selectors import agent_names, get_run
from agents.services import members
from alerts.services.internal import raise_internal_alert, resolve_internal_alerts
from channels_core.errors import Conflict, Invalid
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.registry import registry
from channels_core.teams.roster import Actor
from channels_core.text import join_names
from channels_core.vocabulary import HARNESS, AgentState, Role
from control.services import leases, presence

TURNS_JOB = "runs.turns"
CREDENTIAL_ALERT, HALT_ALERT = "model.credential", "run.halted"


class _Outage(NamedTuple):
    """What can no longer be called: a whole credential, or one model on it."""

    credential: str
    model: str = ""

    @property
    def name(self) -> str:
        return self.model or self.credential

    @property
    def title(self) -> str:
        return f"Every run on {self.name} has halted"

    def seats(self) -> QuerySet[Seat]:
        seats = Seat.objects.filter(taken=True, credential=self.credential)
        return seats.filter(model=self.model) if self.model else seats

    def runs(self, log: Log, status: str) -> list[Run]:
        seats = self.seats().filter(team_id=log.team_id)
        return list(Run.objects.filter(pk__in=seats.values("run"), status=status).order_by("pk"))


def schedule_turns(log: Log, run: Run) -> None:
    schedule(TURNS_JOB, str(run.pk), log.now, team_id=log.team_id, run_id=run.pk)


def pause_run(log: Log, actor: Actor, run_id: int) -> Run:
    """From this commit nothing more is sent, not even from a call that is under way."""
    run = _get_unfinished(log, actor, run_id)
    if run.status == Run.RUNNING:
        _set_status(log, run, Run.PAUSED, f"Paused by {actor.name}.", "run.paused", actor.name)
    return run


def resume_run(log: Log, actor: Actor, run_id: int) -> Run:
    run = _get_unfinished(log, actor, run_id)
    if run.status == Run.RUNNING:
        if run.held_by_pause and run.floor in log.roster.pauses:
            raise Conflict(f"{run.reason} Resume the agent or the team, and the run goes on.")
        return run
    seats = list(run.seats.order_by("pk"))
    for seat in seats:
        if problem := find_model(seat.model).server.missing_key():
            raise Invalid(problem)
    names = [seat.name for seat in seats]
    if gone := [name for name in names if name not in log.roster.spec.members]:
        if not run.creates_members:
            raise Conflict(f"Put {join_names(gone)} back in the team first, or stop the run.")
        members.add_run_members(log, run, names)
    run.retries_in_a_row = run.failures_in_a_row = 0
    _set_status(log, run, Run.RUNNING, "", "run.resumed", actor.name)
    _resolve_alerts(log, run, actor.name)
    schedule_turns(log, run)
    return run


def stop_run(log: Log, actor: Actor, run_id: int) -> Run:
    run = _get_unfinished(log, actor, run_id)
    why = f" It had halted: {run.reason}" if run.status == Run.HALTED else ""
    finish_run(log, run, Run.HALTED, f"Stopped by {actor.name}.{why}", actor.name)
    _resolve_alerts(log, run, actor.name)
    return run


def finish_run(log: Log, run: Run, status: str, reason: str, author: str = HARNESS) -> None:
    """End a run for good, and free its agents."""
    names = agent_names(run)
    for name in names:
        taken_here = [held for held in leases.held_by(log, name) if held.seq > run.opened_seq]
        leases.end_leases(log, HARNESS, taken_here)
    run.seats.update(taken=False)
    run.finished_at, run.closed_seq = log.now, log.seq
    _set_status(log, run, status, reason, "run.finished", author)
    if run.creates_members:
        members.remove_members(log, names)
    _notify_listeners(log, run)


def halt_run(log: Log, run: Run, reason: str) -> None:
    """Stop a run that cannot go on by itself. It can be resumed."""
    _halt(log, run, reason)
    title = _halt_title(run)
    raise_internal_alert(log, HALT_ALERT, "error", title, "", run.pk, body=reason)


def halt_credential(log: Log, run: Run, seat: Seat, failure: Failure) -> None:
    """Halt this run, and every other that would fail in the same way, in any team."""
    outage = _Outage(seat.credential, seat.model if failure.cause in PER_MODEL_CAUSES else "")
    reason = f"No call to {outage.name} can succeed: {CREDENTIAL_CAUSES[failure.cause]}."
    _halt(log, run, f"{reason} {failure.detail}")
    _halt_all(log, outage, reason, failure.detail)
    others = outage.seats().filter(run__status=Run.RUNNING)
    for team_id in set(others.values_list("team_id", flat=True)) - {log.team_id}:
        # Their logs have locks of their own, and they are not shown this team's error.
        payload = {"team_id": team_id, "reason": reason, **outage._asdict()}
        schedule("runs.halt", f"{team_id}:{outage.name}", log.now, **payload)


def halt_in_team(team_id: int, credential: str, reason: str, model: str = "") -> None:
    outage = _Outage(credential, model)
    with open_log(team_id) as log:
        if outage.runs(log, Run.RUNNING):
            _halt_all(log, outage, reason, "")


def _halt_all(log: Log, outage: _Outage, reason: str, detail: str) -> None:
    for run in outage.runs(log, Run.RUNNING):
        _halt(log, run, reason)
    body = f"{reason} Resume the runs once that is put right.\n{detail}".strip()
    raise_internal_alert(
        log, CREDENTIAL_ALERT, "critical", outage.title, "", outage.name, body=body
    )


def _halt(log: Log, run: Run, reason: str) -> None:
    _set_status(log, run, Run.HALTED, reason, "run.halted", HARNESS)
    _notify_listeners(log, run)


def _notify_listeners(log: Log, run: Run) -> None:
    for listener in registry().on_run_finished:
        listener(log, run)


def _set_status(log: Log, run: Run, status: str, reason: str, what: str, author: str) -> None:
    run.status, run.reason, run.held_by_pause = status, reason, False
    run.save()
    log.record(what, author, body=f"Run {run.pk}", data={"run": run.pk, "status": status})
    for name in agent_names(run):
        presence.record_activity(log, name, AgentState.IDLE)  # or it would count as lost


def _resolve_alerts(log: Log, run: Run, by: str) -> None:
    """A credential's alert ends with its last halted run, or when someone tries it again."""
    used = set(run.seats.values_list("credential", "model"))
    titles = [_halt_title(run)] + [
        outage.title
        for outage in {_Outage(key, model) for key, name in used for model in (name, "")}
        if run.status == Run.RUNNING or not outage.runs(log, Run.HALTED)
    ]
    resolve_internal_alerts(log, titles, by)


def _halt_title(run: Run) -> str:
    return f"Run {run.pk} has halted"


def _get_unfinished(log: Log, actor: Actor, run_id: int) -> Run:
    run = get_run(log.roster, actor, run_id, Role.OPERATOR)
    if run.finished_at:
        raise Conflict(f"Run {run_id} is over ({run.status}). Rerun it instead.")
    return run
