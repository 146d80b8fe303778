"""Reading studies. Any human of the team may."""

from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from agents import selectors as agents_selectors
from agents.models import Run
from channels_core.entry import Entry
from channels_core.errors import NotFound
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role
from trials.models import Generation, Study
from trials.selectors.registrations import get_registration
from trials.studies.plan import StudyPlan, sealed_plan
from trials.verdicts.criteria import Registration

STUDY = "study"


class StudyState(NamedTuple):
    """It has the fields by which a run's status is shown."""

    shown_status: str
    reason: str
    finished_at: int | None
    last: Generation | None

    @property
    def is_resting(self) -> bool:
        return self.shown_status != Run.RUNNING

    @property
    def went_wrong(self) -> bool:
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


def summarize_study(study: Study) -> dict[str, Any]:
    state = study_state(study)
    totals = study.generations.aggregate(
        done=Count("pk", filter=Q(run__status=Run.ENDED)),
        turns=Sum("run__turns", default=0),
        failed_turns=Sum("run__failed_turns", default=0),
        tokens=Sum("run__tokens"),
    )
    return totals | {
        "id": study.seq,
        "name": study.name,
        "status": state.shown_status,
        "reason": state.reason,
        "planned": study.steps,
        "failure_rate": totals["failed_turns"] / (totals["turns"] or 1),
        "started_by": study.started_by,
        "started_at": study.started_at,
        "finished_at": study.finished_at,
    }


def list_generations(study: Study, plan: StudyPlan, *fields: str) -> list[dict[str, Any]]:
    """Each that was begun, in order, with any further `fields` of its row."""
    of_run = ("status", "speeches", "turns", "failed_turns", "tokens")
    own = ("run", *fields)
    rows = study.generations.order_by("pk").values("step", *own, *(f"run__{n}" for n in of_run))
    return [
        plan.place(row["step"])._asdict()
        | {name: row[name] for name in own}
        | {name: row[f"run__{name}"] for name in of_run}
        | {"failure_rate": row["run__failed_turns"] / (row["run__turns"] or 1)}
        for row in rows
    ]


_MAX_SPEECHES = 20_000


def list_speeches(run: Run) -> list[Entry]:
    """What its agents said to the table, in order."""
    names = set(agents_selectors.agent_names(run))
    talk = agents_selectors.list_messages(run, limit=_MAX_SPEECHES, after=0)
    heard = (e for e in talk if {e.sender, e.recipient} <= names and not e.redacted)
    return [next(copies) for _, copies in groupby(heard, attrgetter("sender", "at", "body"))]
