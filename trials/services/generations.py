"""Advances a study from one generation to the next.

The job is scheduled in the transaction that ends a run, and a generation's row commits with the
start of its run. So whatever is killed, no generation is lost or started twice.
"""

from agents.models import Run
from agents.services import members
from agents.services.start import start_run
from alerts.actions import resolve
from alerts.watching.raising import own_alerts, raise_own
from channels_core import clock
from channels_core.errors import Conflict, Rejected
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages.receipts import acknowledge
from channels_core.models import Delivery
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor
from channels_core.text import join_names
from channels_core.vocabulary import HARNESS, MemberType
from trials.models import Generation, Study
from trials.selectors import studies
from trials.studies import inheritance, personas
from trials.studies.plan import StudyPlan

ADVANCE_JOB = "studies.advance"
_HALT_ALERT = "study.halted"


def schedule_advance(log: Log, study_pk: int) -> None:
    schedule(ADVANCE_JOB, str(study_pk), log.now, team_id=log.team_id, study_pk=study_pk)


def advance_study(team_id: int, study_pk: int) -> int | None:
    try:
        with open_log(team_id) as log:
            return _advance(log, Study.objects.get(pk=study_pk))
    except Rejected as rejection:
        with open_log(team_id) as log:
            for study in Study.objects.filter(pk=study_pk, status=Run.RUNNING):
                _halt(log, study, f"The next generation cannot start. {rejection.detail}")
        return None


def set_study_status(
    log: Log, study: Study, status: str, reason: str, kind: str, author: str
) -> None:
    study.status, study.reason = status, reason
    study.save()
    log.record(kind, author, body=f"Study {study.seq}", data={"study": study.seq, "status": status})
    if status != Run.HALTED or study.finished_at:
        title = _halt_title(study)
        firing = own_alerts(log.team_id).filter(title=title)
        resolve(log, list(firing.values_list("pk", flat=True)), author, title)


def finish_study(log: Log, study: Study, status: str, reason: str, author: str = HARNESS) -> None:
    study.finished_at = log.now
    set_study_status(log, study, status, reason, "study.finished", author)
    members.remove_members(log, study.agents)


def add_study_agents(log: Log, study: Study) -> None:
    members.add_circle(log, f"study-{study.seq}", dict.fromkeys(study.agents, study.started_by))


def check_starter(log: Log, study: Study) -> None:
    starter = log.roster.spec.members.get(study.started_by)
    if not (starter and starter.role and starter.role != "viewer"):
        raise Conflict(
            f"The goal is sent in the name of {study.started_by}, who is no operator now."
        )


def _advance(log: Log, study: Study) -> int | None:
    last = studies.started_generations(study).last()
    if study.status != Run.RUNNING or (last and not last.run.finished_at):
        return None
    plan, step = studies.study_plan(study), last.step + 1 if last else 0
    if last and not last.accepted and (fault := studies.run_fault(last.run)):
        was_stopped = last.run.status == Run.HALTED
        if was_stopped or plan.file.after_failure == "halt":
            _halt(log, study, f"Something went wrong in {plan.position(last.step)}. {fault}")
            return None
    if step == study.steps:
        finish_study(log, study, Run.ENDED, f"All {study.steps:,} generations were run.")
        return None
    # The agents' rate limits outlast a generation, and a throttled speech wastes a turn.
    ready_at = max(log.throttle.get(name, 0) for name in study.agents) - clock.MINUTE // 2
    if ready_at > log.now:
        return int(ready_at) + 1
    _start_generation(log, study, plan, step)
    return None


def _start_generation(log: Log, study: Study, plan: StudyPlan, step: int) -> None:
    check_starter(log, study)
    if gone := [name for name in study.agents if name not in log.roster.spec.members]:
        raise Conflict(f"The team no longer has {join_names(gone)}. Resuming puts them back.")
    position = plan.position(step)
    settings, rng = plan.conditions[position.condition], plan.rng(position, "personas")
    if position.generation == 1:
        group, inherited = personas.initial_personas(plan.traits, len(study.agents), rng), []
    else:
        parent = studies.started_generations(study).get(step=step - plan.societies)
        speeches, notes = studies.list_speeches(parent.run), list(parent.run.notes.all())
        fitness = personas.score_fitness(
            study.agents,
            [(entry.sender, entry.body) for entry in speeches],
            [author for note in notes for author in note.authors],
            settings.fitness,
        )
        group = personas.evolve_personas(parent.personas, fitness, plan.traits, settings, rng)
        inherited = inheritance.inherited_context(speeches, notes, settings)
    _clear_inboxes(log, study)
    new = plan.new_run(position, study.agents, [personas.describe_persona(each) for each in group])
    run = start_run(log, Actor(log.team_id, study.started_by), new)
    run.series, run.inherited = f"study {study.seq}", inherited
    run.save(update_fields=["series", "inherited"])
    Generation.objects.create(study=study, step=step, run=run, personas=group)
    data = {"study": study.seq, "run": run.pk, **position._asdict(), "personas": group}
    log.record("study.generation", HARNESS, body=f"Study {study.seq}: {position}", data=data)


def _clear_inboxes(log: Log, study: Study) -> None:
    """Empty the agents' inboxes of the last run. What a human wrote besides the goal stays."""
    latest = studies.started_generations(study).last()
    goals = set(latest.run.seats.values_list("goal_seq", flat=True)) if latest else set()
    unread = Delivery.objects.filter(
        team_id=log.team_id, recipient__in=study.agents, state=Delivery.OPEN
    )
    mail = fetch_entries(log.team_id, list(unread.values_list("seq", flat=True))).values()
    stale = [e for e in mail if e.sender_type != MemberType.HUMAN or e.seq in goals]
    for name in study.agents:
        acknowledge(log, Actor(log.team_id, name), [e.seq for e in stale if e.recipient == name])
    members.close_questions(log, study.agents)


def _halt(log: Log, study: Study, reason: str) -> None:
    set_study_status(log, study, Run.HALTED, reason, "study.halted", HARNESS)
    title = _halt_title(study)
    raise_own(log, _HALT_ALERT, "error", title, "", study.seq, body=reason)


def _halt_title(study: Study) -> str:
    return f"Study {study.seq} has halted"


def continue_study(log: Log, run: Run) -> None:
    if run.series and run.finished_at:
        for study_pk in Generation.objects.filter(run=run).values_list("study", flat=True):
            schedule_advance(log, study_pk)
