"""Reads studies, which any human of the team may do."""

from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from agents.models import Run
from agents.selectors import agent_names, list_messages
from channels_core.entry import Entry
from channels_core.errors import NotFound
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role
from trials.models import Generation, Study
from trials.schemas.studies import StudyGeneration, StudySummary
from trials.selectors.registrations import get_registration
from trials.studies.plan import StudyPlan, sealed_plan
from trials.verdicts import Registration

STUDY = "study"
_MAX_SPEECHES = 20_000


class StudyState(NamedTuple):
    """It has a run's status fields, so that the two share templates."""

    shown_status: str
    reason: str
    finished_at: int | None
    last: Generation | None

    @property
    def is_idle(self) -> bool:
        return self.shown_status != Run.RUNNING

    @property
    def has_fault(self) -> bool:
        return bool(self.last and run_fault(self.last.run))


def find_study(roster: Roster, actor: Actor, study_id: int, role: Role = Role.VIEWER) -> Study:
    roster.admit(actor, role)
    study = Study.objects.filter(team_id=roster.team_id, seq=study_id).first()
    if study is None:
        raise NotFound(f"{roster.name} has no study {study_id}.")
    return study


def list_studies(roster: Roster, actor: Actor, *, limit: int, before: int | None) -> list[Study]:
    roster.admit(actor, Role.VIEWER)
    studies = Study.objects.filter(team_id=roster.team_id, seq__lt=before or 2**62)
    return list(studies.order_by("-seq")[:limit])


def study_registration(study: Study) -> Registration:
    return get_registration(study.team_id, STUDY, study.seq)


def study_plan(study: Study) -> StudyPlan:
    return sealed_plan(study_registration(study))


def started_generations(study: Study) -> QuerySet[Generation]:
    return study.generations.select_related("run").order_by("step")


def study_state(study: Study) -> StudyState:
    last = started_generations(study).last()
    if last and not last.run.finished_at:
        return StudyState(last.run.shown_status, last.run.reason, None, last)
    return StudyState(study.status, study.reason, study.finished_at, last)


def run_fault(run: Run) -> str:
    if run.failed_turns:
        return f"{run.failed_turns} of its {run.turns} turns failed."
    return run.reason if run.finished_at and run.status != Run.ENDED else ""


def summarize_study(study: Study) -> StudySummary:
    state = study_state(study)
    totals = study.generations.aggregate(
        done=Count("pk", filter=Q(run__status=Run.ENDED)),
        turns=Sum("run__turns", default=0),
        failed_turns=Sum("run__failed_turns", default=0),
        tokens=Sum("run__tokens"),
    )
    return StudySummary(
        id=study.seq,
        name=study.name,
        status=state.shown_status,
        reason=state.reason,
        done=totals["done"],
        planned=study.steps,
        turns=totals["turns"],
        failed_turns=totals["failed_turns"],
        failure_rate=totals["failed_turns"] / (totals["turns"] or 1),
        tokens=totals["tokens"],
        started_by=study.started_by,
        started_at=study.started_at,
        finished_at=study.finished_at,
    )


def list_generations(study: Study, plan: StudyPlan, *, personas: bool) -> list[StudyGeneration]:
    """Those that have started, in order. The live page does without the bulky personas."""
    of_run = (f"run__{name}" for name in ("status", "speeches", "turns", "failed_turns", "tokens"))
    rows = study.generations.order_by("pk").values("step", "run", *of_run, *["personas"] * personas)
    generations = []
    for row in rows:
        condition, repeat, number = plan.position(row["step"])
        generation = StudyGeneration(
            condition=condition,
            repeat=repeat,
            generation=number,
            run=row["run"],
            status=row["run__status"],
            speeches=row["run__speeches"],
            turns=row["run__turns"],
            failed_turns=row["run__failed_turns"],
            failure_rate=row["run__failed_turns"] / (row["run__turns"] or 1),
            tokens=row["run__tokens"],
        )
        if personas:
            generation["personas"] = row["personas"]
        generations.append(generation)
    return generations


def list_speeches(run: Run) -> list[Entry]:
    """What its agents said to each other, in order."""
    names = set(agent_names(run))
    talk = list_messages(run, limit=_MAX_SPEECHES, after=0)
    heard = (e for e in talk if {e.sender, e.recipient} <= names and not e.redacted)
    return [next(copies) for _, copies in groupby(heard, attrgetter("sender", "at", "body"))]
