"""Reading studies. Any human of the team may."""

from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet, Sum

from agents.models import Run
from channels_core.errors import NotFound
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role
from trials.models import Generation, Study
from trials.studies.plan import Plan, sealed_plan
from trials.verdicts.registering import Registration, registration

TRIAL = "study"


class State(NamedTuple):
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
        return bool(self.last and fault_in(self.last.run))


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


def sealed(study: Study) -> Registration:
    return registration(study.team_id, TRIAL, study.seq)


def plan_for(study: Study) -> Plan:
    return sealed_plan(sealed(study))


def begun(study: Study) -> QuerySet[Generation]:
    return study.generations.select_related("run").order_by("step")


def state_of(study: Study) -> State:
    last = begun(study).last()
    if last and not last.run.finished_at:
        return State(last.run.shown_status, last.run.reason, None, last)
    return State(study.status, study.reason, study.finished_at, last)


def fault_in(run: Run) -> str:
    if run.failed_turns:
        return f"{run.failed_turns} of its {run.turns} turns failed."
    return run.reason if run.finished_at and run.status != Run.ENDED else ""


def summary(study: Study) -> dict[str, Any]:
    state = state_of(study)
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


def generations_of(study: Study, plan: Plan, *fields: str) -> list[dict[str, Any]]:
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
