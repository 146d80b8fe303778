"""Starts, pauses, resumes and stops studies, and advances them from one generation to the next.

A generation is never run again: that would drop its failed turns, and let an operator keep
retrying until they liked the result.
"""

from collections.abc import Callable

from agents.models import Pattern, Run
from agents.services import lifecycle, members
from agents.services.start import start_run
from alerts.services.internal import raise_internal_alert, resolve_internal_alerts
from channels_core import clock
from channels_core.errors import Conflict, Forbidden, Invalid, Rejected
from channels_core.jobs.queue import schedule
from channels_core.log.transaction import Log, open_log
from channels_core.messages.receipts import acknowledge
from channels_core.models import Delivery
from channels_core.sql import fetch_entries
from channels_core.teams.roster import Actor
from channels_core.text import join_names, quoted
from channels_core.vocabulary import HARNESS, Kind, MemberType, Role, Route
from trials.models import Generation, Study
from trials.selectors import studies
from trials.selectors.study_estimates import missing_api_keys
from trials.services.registrations import register_trial
from trials.studies import inheritance, personas
from trials.studies.plan import StudyPlan

ADVANCE_JOB = "studies.advance"
_HALT_ALERT = "study.halted"


def start_study(log: Log, actor: Actor, plan: StudyPlan, key: str = "") -> Study:
    """Seal the file in the log, and only then add the agents. The same `key` is the same study."""
    if log.roster.admit(actor, Role.OPERATOR).type is not MemberType.HUMAN:
        raise Forbidden("Only a human starts a study, because the goal is sent in their name.")
    file, theirs = plan.file, Study.objects.filter(team_id=log.team_id, started_by=actor.name)
    if key and (first := theirs.filter(key=key).first()):
        if studies.study_plan(first).file.model_dump() != file.model_dump():
            raise Conflict(f"The key {quoted(key)} was already used for a different study.")
        return first
    if problems := missing_api_keys(plan):
        raise Invalid(problems[0])
    if Kind.GOAL not in log.roster.graph.kinds[Route.SUPERVISE]:
        raise Invalid("This team's rules let no supervisor send a goal.")
    terms = file.model_dump(mode="json", exclude={"criteria"}, exclude_none=True)
    sealed = register_trial(log, actor, studies.STUDY, file.study, file.criteria, terms)
    study = Study.objects.create(
        team_id=log.team_id,
        seq=sealed.seq,
        name=file.study,
        started_by=actor.name,
        started_at=log.now,
        key=key,
        agents=members.new_names(log, f"s{sealed.seq}", file.agents, Pattern.ROUNDTABLE),
        steps=file.steps,
    )
    _add_agents(log, study)
    _schedule_advance(log, study.pk)
    return study


def pause_study(log: Log, actor: Actor, study_id: int) -> Study:
    study, run = _find_unfinished(log, actor, study_id)
    if run:
        lifecycle.pause_run(log, actor, run.pk)
    elif study.status == Run.RUNNING:
        reason = f"Paused by {actor.name}."
        _set_status(log, study, Run.PAUSED, reason, "study.paused", actor.name)
    return study


def resume_study(log: Log, actor: Actor, study_id: int) -> Study:
    """Go on from where it stands. Failed turns stay in their generation, and in the verdict."""
    study, run = _find_unfinished(log, actor, study_id)
    state = studies.study_state(study)
    if not state.is_idle:
        return study
    _check_starter(log, study)
    if state.last and state.shown_status == Run.HALTED and state.has_fault:
        study.generations.filter(pk=state.last.pk).update(accepted=True)
    _add_agents(log, study)  # a team file applied meanwhile leaves them out
    _set_status(log, study, Run.RUNNING, "", "study.resumed", actor.name)
    _schedule_advance(log, study.pk)
    if run:
        lifecycle.resume_run(log, actor, run.pk)
    return study


def stop_study(log: Log, actor: Actor, study_id: int) -> Study:
    study, run = _find_unfinished(log, actor, study_id)
    if run:
        lifecycle.stop_run(log, actor, run.pk)
    _finish(log, study, Run.HALTED, f"Stopped by {actor.name}.", actor.name)
    return study


STUDY_ACTIONS: dict[str, Callable[[Log, Actor, int], Study]] = {
    "pause": pause_study,
    "resume": resume_study,
    "stop": stop_study,
}


def _find_unfinished(log: Log, actor: Actor, study_id: int) -> tuple[Study, Run | None]:
    """With the run of the generation that is under way, if one is."""
    study = studies.find_study(log.roster, actor, study_id, Role.OPERATOR)
    if study.finished_at:
        raise Conflict(f"Study {study_id} is over. {study.reason}")
    last = studies.started_generations(study).last()
    return study, last.run if last and not last.run.finished_at else None


def _schedule_advance(log: Log, study_pk: int) -> None:
    schedule(ADVANCE_JOB, str(study_pk), log.now, team_id=log.team_id, study_pk=study_pk)


def advance_study(team_id: int, study_pk: int) -> int | None:
    """Scheduled in the transaction that ends a run, and a generation's row commits with the start
    of its run. So whatever is killed, no generation is lost or started twice.
    """
    try:
        with open_log(team_id) as log:
            return _advance(log, Study.objects.get(pk=study_pk))
    except Rejected as rejection:
        with open_log(team_id) as log:
            for study in Study.objects.filter(pk=study_pk, status=Run.RUNNING):
                _halt(log, study, f"The next generation cannot start. {rejection.detail}")
        return None


def _set_status(log: Log, study: Study, status: str, reason: str, kind: str, author: str) -> None:
    study.status, study.reason = status, reason
    study.save()
    log.record(kind, author, body=f"Study {study.seq}", data={"study": study.seq, "status": status})
    if status != Run.HALTED or study.finished_at:
        resolve_internal_alerts(log, [_halt_title(study)], author)


def _finish(log: Log, study: Study, status: str, reason: str, author: str = HARNESS) -> None:
    study.finished_at = log.now
    _set_status(log, study, status, reason, "study.finished", author)
    members.remove_members(log, study.agents)


def _add_agents(log: Log, study: Study) -> None:
    members.add_circle(log, f"study-{study.seq}", dict.fromkeys(study.agents, study.started_by))


def _check_starter(log: Log, study: Study) -> None:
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
        _finish(log, study, Run.ENDED, f"All {study.steps:,} generations were run.")
        return None
    # The agents' rate limits outlast a generation, and a throttled speech wastes a turn.
    ready_at = max(log.throttle.get(name, 0) for name in study.agents) - clock.MINUTE // 2
    if ready_at > log.now:
        return int(ready_at) + 1
    _start_generation(log, study, plan, step)
    return None


def _start_generation(log: Log, study: Study, plan: StudyPlan, step: int) -> None:
    _check_starter(log, study)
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
    new = plan.new_run(position, study.agents, list(map(personas.describe_persona, group)))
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
    _set_status(log, study, Run.HALTED, reason, "study.halted", HARNESS)
    title = _halt_title(study)
    raise_internal_alert(log, _HALT_ALERT, "error", title, "", study.seq, body=reason)


def _halt_title(study: Study) -> str:
    return f"Study {study.seq} has halted"


def continue_study(log: Log, run: Run) -> None:
    if run.series and run.finished_at:
        for study_pk in Generation.objects.filter(run=run).values_list("study", flat=True):
            _schedule_advance(log, study_pk)
