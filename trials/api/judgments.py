"""The judge, on the team's own history. Only humans may call it."""

from ninja import Query

from agents.api import Id
from channels_core.log.transaction import write_as
from trials.judge.results import JudgeReport
from trials.schemas import judgments as schemas
from trials.selectors import judgments as selectors
from trials.services import registrations
from web.api.base import Request
from web.api.router import Router, errors

router = Router(tags=["Judge"])


@router.post("/judge", response=errors(413))
def judge_history(request: Request, body: schemas.HistoryRange) -> JudgeReport:
    """Explore the past. The figures are given and the verdict is withheld. Nothing is stored."""
    return selectors.explore_history(request.auth, body)


@router.post("/judgments", response=errors(409, status=201))
def register_judgment(request: Request, body: schemas.NewJudgment) -> schemas.Judgment:
    """Seal the criteria for periods that start now."""
    return selectors.describe_judgment(
        write_as(request.auth, registrations.register_judgment, body)
    )


@router.get("/judgments")
def list_judgments(request: Request) -> schemas.Judgments:
    registered = selectors.list_judgments(request.auth)
    return schemas.Judgments([selectors.describe_judgment(each) for each in registered])


@router.get("/judgments/{id}", response=errors(404, 413))
def get_judgment(
    request: Request, id: Id, query: Query[schemas.PartialQuery]
) -> schemas.JudgmentReport:
    sealed = selectors.find_judgment(request.auth, id)
    return selectors.judge_registered(sealed, partial=query.partial)
