"""Pilots: starting, following and judging them."""

from typing import Annotated, Literal

from django.http import HttpResponse
from ninja import Path, Query
from pydantic import BaseModel, Field

from channels_core.log.transaction import open_log
from channels_core.teams.roster import current_roster
from channels_core.validation import Strict
from trials.reports.files import FORMATS
from trials.reports.retrospective import fresh_retrospective
from trials.schemas.pilots import NewPilot
from trials.selectors.pilot_results import evaluate_pilot
from trials.selectors.pilots import find_pilot, list_pilots
from trials.services import pilots as lifecycle
from trials.verdicts.decision import TrialOutcome
from web.api.base import Request, file_of, ok, respond, responses
from web.api.responses import ApiResponse
from web.api.router import Router

router = Router(tags=["Pilots"])

PilotId = Path[Annotated[int, Field(ge=1, lt=2**62)]]


class PilotJudging(Strict):
    partial: bool = Field(False, description="Judge only the rounds before the first faulty one.")


class PilotReporting(PilotJudging):
    format: Literal["md", "html"] = "md"


class PilotState(BaseModel):
    id: int = Field(description="The seq of its registration.")
    name: str
    state: Literal["running", "ended", "stopped"]
    started_by: str
    since: int
    until: int
    period: int
    rounds: int
    mode: str
    mode_before: str
    wording: bool
    hash: str
    replaces: int | None
    criteria: dict[str, dict[str, float]]


class Pilots(BaseModel):
    pilots: list[PilotState]


class PilotFinding(BaseModel):
    criterion: str
    threshold: dict[str, float]
    value: float | None
    within: bool
    remark: str
    examples: list[int]


class PilotVerdict(BaseModel):
    pilot: PilotState
    outcome: TrialOutcome
    exit_status: int
    partial: bool
    judged: int
    rounds: int
    reasons: list[str]
    findings: list[PilotFinding]
    head: str


@router.post("/pilots", response=responses({201: PilotState}, 409))
def start_pilot(request: Request, new: NewPilot) -> HttpResponse:
    """Seal the criteria and start the period. For operators."""
    with open_log(request.auth.team_id) as log:
        return respond(ApiResponse(201, lifecycle.start_pilot(log, request.auth, new).as_data()))


@router.get("/pilots", response=responses({200: Pilots}))
def read_pilots(request: Request) -> HttpResponse:
    """Newest first. For humans."""
    pilots = list_pilots(current_roster(request.auth.team_id), request.auth)
    return ok({"pilots": [pilot.as_data() for pilot in pilots]})


@router.post("/pilots/{pilot_id}/stop", response=responses({200: PilotState}, 404, 409))
def stop_pilot(request: Request, pilot_id: PilotId) -> HttpResponse:
    """End it early, which withholds its verdict. For operators."""
    with open_log(request.auth.team_id) as log:
        return ok(lifecycle.stop_pilot(log, request.auth, pilot_id).as_data())


@router.get("/pilots/{pilot_id}/verdict", response=responses({200: PilotVerdict}, 404))
def judge_pilot(request: Request, pilot_id: PilotId, query: Query[PilotJudging]) -> HttpResponse:
    """It checks the whole chain, so do not poll it. For humans."""
    pilot = find_pilot(current_roster(request.auth.team_id), request.auth, pilot_id)
    return ok(evaluate_pilot(pilot, partial=query.partial).as_data())


@router.get(
    "/pilots/{pilot_id}/report",
    response=responses({}, 404),
    openapi_extra=file_of("text/markdown", "text/html"),
)
def report_pilot(request: Request, pilot_id: PilotId, query: Query[PilotReporting]) -> HttpResponse:
    """The retrospective, as Markdown or one HTML file. For humans."""
    roster = current_roster(request.auth.team_id)
    report = fresh_retrospective(
        roster, find_pilot(roster, request.auth, pilot_id), partial=query.partial
    )
    write, media_type = FORMATS[query.format]
    saved = {"Content-Disposition": "attachment"}
    return HttpResponse(write(report), f"{media_type}; charset=utf-8", headers=saved)
