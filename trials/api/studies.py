"""Studies. Only humans may call these."""

from typing import Literal

from ninja import Query

from agents.api import Id
from agents.schemas import PageQuery, RunStarted
from channels_core.log.transaction import write_as
from channels_core.teams.roster import current_roster
from channels_core.vocabulary import Role
from trials.schemas import studies as schemas
from trials.schemas.judgments import PartialQuery
from trials.selectors import studies as selectors
from trials.selectors import study_estimates, study_reports
from trials.services import studies as services
from trials.studies.plan import build_plan
from trials.studies.studyfile import read_study
from web.api.base import Request, read
from web.api.router import Router, errors

router = Router(tags=["Studies"])


@router.post("/studies/estimate")
def estimate_study(request: Request, body: schemas.StudySource) -> schemas.StudyEstimate:
    """Calls, tokens, money and warnings. It starts nothing."""
    roster = current_roster(request.auth.team_id)
    roster.admit(request.auth, Role.OPERATOR)
    return study_estimates.estimate_study(roster, build_plan(read_study(body.file)))


@router.post("/studies", response=errors(409, status=201))
def start_study(request: Request, body: schemas.NewStudy) -> RunStarted:
    """For operators. Each generation's goal is sent in the caller's name."""
    current_roster(request.auth.team_id).admit(request.auth, Role.OPERATOR)
    plan = build_plan(read_study(body.file))
    return RunStarted(id=write_as(request.auth, services.start_study, plan, body.key or "").seq)


@router.get("/studies")
def list_studies(request: Request, query: Query[PageQuery]) -> schemas.Studies:
    """Newest first."""
    studies = read(request, selectors.list_studies, limit=query.limit, before=query.before)
    return schemas.Studies([selectors.summarize_study(study) for study in studies])


@router.get("/studies/{int:study_id}", response=errors(404))
def get_study(request: Request, study_id: Id) -> schemas.StudyDetail:
    study = read(request, selectors.find_study, study_id)
    plan = selectors.study_plan(study)
    generations = selectors.list_generations(study, plan, personas=True)
    file = plan.file.model_dump(mode="json", exclude_none=True)
    return {**selectors.summarize_study(study), "file": file, "generations": generations}


@router.get("/studies/{int:study_id}/report", response=errors(404))
def judge_study(request: Request, study_id: Id, query: Query[PartialQuery]) -> schemas.StudyReport:
    """The verdict, and all that it rests on."""
    study = read(request, selectors.find_study, study_id)
    return study_reports.judge_study(study, partial=query.partial)


@router.post("/studies/{int:study_id}/{verb}", response=errors(404, 409))
def change_study(
    request: Request, study_id: Id, verb: Literal["pause", "resume", "stop"]
) -> schemas.StudySummary:
    """For operators. Failed turns stay in their generation when it is resumed."""
    return selectors.summarize_study(write_as(request.auth, services.STUDY_ACTIONS[verb], study_id))
