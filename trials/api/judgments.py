"""The judge, on the team's own history. All of it is for humans."""

from typing import Annotated, Any

from django.http import HttpResponse
from ninja import Path, Query
from pydantic import BaseModel, Field

from channels_core.log.transaction import open_log
from channels_core.validation import Strict
from trials.schemas import judgments as schemas_judgments
from trials.selectors import judgments
from trials.services import registrations
from trials.verdicts.decision import TrialOutcome
from web.api.base import Request, ok, respond, responses
from web.api.responses import ApiResponse
from web.api.router import Router

router = Router(tags=["Judge"])


class JudgeReport(BaseModel):
    outcome: TrialOutcome
    outcome_without_copies: TrialOutcome
    partial: bool
    control: str | None
    criteria: dict[str, Any]
    settings: dict[str, Any]
    conditions: list[dict[str, Any]] = Field(description="For a history, one with one repeat.")


class Judgment(BaseModel):
    id: int = Field(description="The seq of the entry that seals it.")
    name: str
    at: int
    author: str
    hash: str
    replaces: int | None
    period: str
    periods: int
    against: list[str]
    criteria: dict[str, Any]
    settings: dict[str, Any]


class Judgments(BaseModel):
    judgments: list[Judgment]


class Judged(JudgeReport):
    judgment: Judgment


class JudgedPart(Strict):
    partial: bool = Field(False, description="Judge only the periods before the first fault.")


@router.post("/judge", response=responses({200: JudgeReport}, 413))
def judge_history(request: Request, body: schemas_judgments.HistoryRange) -> HttpResponse:
    """Explore the past. The figures are given and the verdict is withheld. Nothing is stored."""
    return ok(judgments.explore_history(request.auth, body).as_data())


@router.post("/judgments", response=responses({201: Judgment}, 409))
def register_judgment(request: Request, body: schemas_judgments.NewJudgment) -> HttpResponse:
    """Seal the criteria for periods that start now."""
    with open_log(request.auth.team_id) as log:
        sealed = registrations.register_judgment(log, request.auth, body)
    return respond(ApiResponse(201, judgments.describe_judgment(sealed)))


@router.get("/judgments", response=responses({200: Judgments}))
def list_judgments(request: Request) -> HttpResponse:
    return ok(
        {
            "judgments": [
                judgments.describe_judgment(each) for each in judgments.list_judgments(request.auth)
            ]
        }
    )


@router.get("/judgments/{id}", response=responses({200: Judged}, 404, 413))
def read_judgment(
    request: Request, id: Annotated[int, Path(lt=2**63)], query: Query[JudgedPart]
) -> HttpResponse:
    sealed = judgments.find_judgment(request.auth, id)
    report = judgments.judge_registered(sealed, partial=query.partial)
    return ok(report.as_data() | {"judgment": judgments.describe_judgment(sealed)})
