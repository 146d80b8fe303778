"""What an operator does to a study: start, pause, resume and stop.

A generation is never run again: that would drop its failed turns, and let an operator keep
retrying until they liked the result.
"""

from collections.abc import Callable

from agents.models import Pattern, Run
from agents.services import lifecycle, members
from channels_core.errors import Conflict, Forbidden, Invalid
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor
from channels_core.text import quoted
from channels_core.vocabulary import Kind, MemberType, Role, Route
from trials.models import Study
from trials.selectors import studies as selectors
from trials.selectors.study_estimates import missing_api_keys
from trials.services import generations
from trials.services.registrations import register_trial
from trials.studies.plan import StudyPlan


def start_study(log: Log, actor: Actor, plan: StudyPlan, key: str = "") -> Study:
    """Seal the file in the log, and only then add the agents. The same `key` is the same study."""
    if log.roster.admit(actor, Role.OPERATOR).type is not MemberType.HUMAN:
        raise Forbidden("Only a human starts a study, because the goal is sent in their name.")
    file, studies = plan.file, Study.objects.filter(team_id=log.team_id)
    if key and (first := studies.filter(started_by=actor.name, key=key).first()):
        if selectors.study_plan(first).file.model_dump() != file.model_dump():
            raise Conflict(f"The key {quoted(key)} was already used for a different study.")
        return first
    if problems := missing_api_keys(plan):
        raise Invalid(problems[0])
    if Kind.GOAL not in log.roster.graph.kinds[Route.SUPERVISE]:
        raise Invalid("This team's rules let no supervisor send a goal.")
    terms = file.model_dump(mode="json", exclude={"criteria"}, exclude_none=True)
    sealed = register_trial(log, actor, selectors.STUDY, file.study, file.criteria, terms)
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
    generations.add_study_agents(log, study)
    generations.schedule_advance(log, study.pk)
    return study


def pause_study(log: Log, actor: Actor, study_id: int) -> Study:
    study, run = _find_unfinished(log, actor, study_id)
    if run:
        lifecycle.pause_run(log, actor, run.pk)
    elif study.status == Run.RUNNING:
        reason = f"Paused by {actor.name}."
        generations.set_study_status(log, study, Run.PAUSED, reason, "study.paused", actor.name)
    return study


def resume_study(log: Log, actor: Actor, study_id: int) -> Study:
    """Go on from where it stands. Failed turns stay in their generation, and in the verdict."""
    study, run = _find_unfinished(log, actor, study_id)
    state = selectors.study_state(study)
    if not state.is_idle:
        return study
    generations.check_starter(log, study)
    if state.last and state.shown_status == Run.HALTED and state.has_fault:
        study.generations.filter(pk=state.last.pk).update(accepted=True)
    generations.add_study_agents(log, study)  # a team file applied meanwhile leaves them out
    generations.set_study_status(log, study, Run.RUNNING, "", "study.resumed", actor.name)
    generations.schedule_advance(log, study.pk)
    if run:
        lifecycle.resume_run(log, actor, run.pk)
    return study


def stop_study(log: Log, actor: Actor, study_id: int) -> Study:
    study, run = _find_unfinished(log, actor, study_id)
    if run:
        lifecycle.stop_run(log, actor, run.pk)
    generations.finish_study(log, study, Run.HALTED, f"Stopped by {actor.name}.", actor.name)
    return study


STUDY_ACTIONS: dict[str, Callable[[Log, Actor, int], Study]] = {
    "pause": pause_study,
    "resume": resume_study,
    "stop": stop_study,
}


def _find_unfinished(log: Log, actor: Actor, study_id: int) -> tuple[Study, Run | None]:
    """With the run of the generation that is under way, if one is."""
    study = selectors.find_study(log.roster, actor, study_id, Role.OPERATOR)
    if study.finished_at:
        raise Conflict(f"Study {study_id} is over. {study.reason}")
    last = selectors.started_generations(study).last()
    return study, last.run if last and not last.run.finished_at else None
