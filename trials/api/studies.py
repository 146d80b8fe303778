"""Studies. All of it is for humans."""

from typing import Any, Literal

from django.http import HttpResponse
from ninja import Query
from pydantic import BaseModel, Field

from agents.api import Id
from agents.schemas import PageQuery, RunStarted
from channels_core.log.transaction import open_log
from channels_core.teams.roster import current_roster
from channels_core.teams.safeguards import ShortText
from channels_core.validation import Strict, Text
from channels_core.vocabulary import Role
from trials.models import Study
from trials.selectors import studies as reading
from trials.selectors.study_estimates import estimate_study as estimate
from trials.selectors.study_reports import judge_study
from trials.services import studies as controlling
from trials.studies.plan import build_plan
from trials.studies.studyfile import read_study
from web.api.base import Request, ok, respond, responses
from web.api.responses import ApiResponse
from web.api.router import Router

router = Router(tags=["Studies"])


class StudySource(Strict):
    file: Text = Field(description="The study file's YAML.")


class NewStudy(StudySource):
    key: ShortText | None = Field(None, description="The same key again returns the same study.")


class StudySummary(RunStarted):
    name: str
    status: str = Field(description="running, paused, halted or ended.")
    reason: str
    done: int = Field(description="Generations, in all conditions and repeats together.")
    planned: int
    turns: int
    failed_turns: int
    failure_rate: float
    tokens: int | None
    started_by: str
    started_at: int
    finished_at: int | None = Field(description="Null while it can still go on.")


class Studies(BaseModel):
    studies: list[StudySummary]


class WholeStudy(StudySummary):
    file: dict[str, Any] = Field(description="As it was sealed, with its defaults.")
    generations: list[dict[str, Any]]


class Judging(Strict):
    partial: bool = Field(False, description="Judge only what came before the first fault.")


@router.post("/studies/estimate", response=responses({200: dict[str, Any]}))
def estimate_study(request: Request, body: StudySource) -> HttpResponse:
    """Calls, tokens, money and warnings. It starts nothing."""
    roster = current_roster(request.auth.team_id)
    roster.admit(request.auth, Role.OPERATOR)
    return ok(estimate(roster, build_plan(read_study(body.file))))


@router.post("/studies", response=responses({201: RunStarted}, 409))
def start_study(request: Request, body: NewStudy) -> HttpResponse:
    """For operators. Each generation's goal is sent in the caller's name."""
    current_roster(request.auth.team_id).admit(request.auth, Role.OPERATOR)
    plan = build_plan(read_study(body.file))
    with open_log(request.auth.team_id) as log:
        study = controlling.start_study(log, request.auth, plan, body.key or "")
    return respond(ApiResponse(201, {"id": study.seq}))


@router.get("/studies", response=responses({200: Studies}))
def list_studies(request: Request, query: Query[PageQuery]) -> HttpResponse:
    """Newest first."""
    roster = current_roster(request.auth.team_id)
    studies = reading.list_studies(roster, request.auth, limit=query.limit, before=query.before)
    return ok({"studies": [reading.summarize_study(study) for study in studies]})


@router.get("/studies/{int:study_id}", response=responses({200: WholeStudy}, 404))
def get_study(request: Request, study_id: Id) -> HttpResponse:
    study = _find(request, study_id)
    plan = reading.study_plan(study)
    generations = reading.list_generations(study, plan, "personas")
    file = plan.file.model_dump(mode="json", exclude_none=True)
    return ok(reading.summarize_study(study) | {"file": file, "generations": generations})


@router.get("/studies/{int:study_id}/report", response=responses({200: dict[str, Any]}, 404))
def study_report(request: Request, study_id: Id, query: Query[Judging]) -> HttpResponse:
    """The verdict, and all that it rests on."""
    return ok(judge_study(_find(request, study_id), partial=query.partial).as_data())


@router.post("/studies/{int:study_id}/{verb}", response=responses({200: StudySummary}, 404, 409))
def change_study(
    request: Request, study_id: Id, verb: Literal["pause", "resume", "stop"]
) -> HttpResponse:
    """For operators. Failed turns stay in their generation when it is resumed."""
    with open_log(request.auth.team_id) as log:
        study = controlling.STUDY_ACTIONS[verb](log, request.auth, study_id)
    return ok(reading.summarize_study(study))


def _find(request: Request, study_id: int) -> Study:
    return reading.find_study(current_roster(request.auth.team_id), request.auth, study_id)
