from typing import Annotated, Literal

from django.http import HttpResponse
from ninja import Path, Query
from pydantic import Field

from channels_core.log.transaction import write_as
from channels_core.teams.roster import current_roster
from trials.reports.files import FORMATS
from trials.reports.retrospective import fresh_retrospective
from trials.schemas.judgments import PartialQuery
from trials.schemas.pilots import NewPilot, Pilot, PilotFinding, Pilots, PilotState, PilotVerdict
from trials.selectors import pilots as selectors
from trials.services import pilots as services
from trials.verdicts import limits_of
from web.api.base import Request, file_of, read, responses
from web.api.router import Router, errors

router = Router(tags=["Pilots"])

PilotId = Path[Annotated[int, Field(ge=1, lt=2**62)]]


class PilotReportQuery(PartialQuery):
    format: Literal["md", "html"] = "md"


@router.post("/pilots", response=errors(409, status=201))
def start_pilot(request: Request, new: NewPilot) -> PilotState:
    """Seal the criteria and start the period. For operators."""
    return _describe(write_as(request.auth, services.start_pilot, new))


@router.get("/pilots")
def list_pilots(request: Request) -> Pilots:
    """Newest first. For humans."""
    return Pilots([_describe(pilot) for pilot in read(request, selectors.list_pilots)])


@router.post("/pilots/{pilot_id}/stop", response=errors(404, 409))
def stop_pilot(request: Request, pilot_id: PilotId) -> PilotState:
    """End it early, which withholds its verdict. For operators."""
    return _describe(write_as(request.auth, services.stop_pilot, pilot_id))


@router.get("/pilots/{pilot_id}/verdict", response=errors(404))
def judge_pilot(request: Request, pilot_id: PilotId, query: Query[PartialQuery]) -> PilotVerdict:
    """It checks the whole chain, so do not poll it. For humans."""
    pilot = read(request, selectors.find_pilot, pilot_id)
    result = services.judge_pilot(pilot, partial=query.partial)
    verdict = result.verdict
    findings = [
        PilotFinding(m.criterion, m.threshold.limits, m.value, m.met, m.remark, m.examples)
        for m in result.measurements
    ]
    return PilotVerdict(
        pilot=_describe(result.pilot),
        outcome=verdict.outcome,
        exit_status=verdict.outcome.exit_status,
        partial=verdict.partial,
        judged=verdict.judged,
        rounds=verdict.rounds,
        reasons=verdict.reasons,
        findings=findings,
        head=result.head,
    )


@router.get(
    "/pilots/{pilot_id}/report",
    response=responses({}, 404),
    openapi_extra=file_of("text/markdown", "text/html"),
)
def get_pilot_report(
    request: Request, pilot_id: PilotId, query: Query[PilotReportQuery]
) -> HttpResponse:
    """The retrospective, as Markdown or one HTML file. For humans."""
    roster = current_roster(request.auth.team_id)
    pilot = selectors.find_pilot(roster, request.auth, pilot_id)
    render, media_type = FORMATS[query.format]
    content = render(fresh_retrospective(roster, pilot, partial=query.partial))
    headers = {"Content-Disposition": "attachment"}
    return HttpResponse(content, f"{media_type}; charset=utf-8", headers=headers)


def _describe(pilot: Pilot) -> PilotState:
    sealed = pilot.registration
    return PilotState(
        id=pilot.id,
        name=pilot.name,
        state=pilot.state,
        started_by=sealed.author,
        since=pilot.since,
        until=pilot.until,
        hash=sealed.hash,
        replaces=sealed.replaces,
        criteria=limits_of(sealed.criteria),
        **pilot.terms._asdict(),
    )
