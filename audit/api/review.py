"""The violations dashboard, the review queue and rule replay."""

from typing import Any

from django.http import HttpResponse
from ninja import Query
from pydantic import BaseModel, Field

from audit.violations import cases
from audit.violations.figures import figures
from audit.violations.periods import DAY, Period, zone_named
from audit.violations.replay import Effect, Reach, replay
from audit.violations.review import Review, review
from channels_core import schemas as channels_core_schemas
from channels_core.errors import Invalid
from channels_core.log.transaction import open_log
from channels_core.teams.roster import current_roster
from channels_core.teams.spec import TeamSpec
from channels_core.text import quoted
from channels_core.validation import Text, parse
from channels_core.vocabulary import Mode, Role
from screening import selectors as screening_selectors
from web.api.base import Request, ok, responses
from web.api.router import Router

router = Router(tags=["Review"])


class Charted(cases.Scope):
    zone: Text = Field("UTC", description="The time zone whose round times divide the bars.")


class Listed(cases.Selection):
    limit: int = Field(50, ge=1, le=1000)


class Proposal(Reach):
    """Each part that is given replaces that part of the team file."""

    mode: Mode | None = None
    rules: dict[str, Any] | None = None
    members: dict[str, Any] | None = None


class Tally(BaseModel):
    since: int
    until: int
    messages: int
    types: dict[str, int]
    total: int
    rate: float | None = Field(description="Per 1,000 messages.")


class TopSender(BaseModel):
    sender: str
    total: int
    before: int
    recipients: dict[str, int]


class ScreeningState(BaseModel):
    state: str
    detail: str
    backlog: int
    backlog_exact: bool


class ViolationSummary(BaseModel):
    whole: Tally
    before: Tally
    comparable: bool = Field(description="Whether the log covers all of the period before.")
    bars: list[Tally]
    offenders: list[TopSender]
    senders: int
    unreviewed: int
    dismissed: int
    unscreenable: int
    screening: ScreeningState


class ReviewCase(channels_core_schemas.LoggedMessage):
    type: str
    label: str | None
    sentence: str | None
    decision: cases.Decision
    reviewer: str | None
    released_by: str | None


class ReviewCases(BaseModel):
    cases: list[ReviewCase]


class CasesDecided(BaseModel):
    decided: list[int]


class ReplayChange(BaseModel):
    effect: Effect
    sender: str
    recipient: str
    kind: str
    today: dict[str, str | None]
    proposed: dict[str, str | None]
    messages: int
    example: channels_core_schemas.LoggedMessage


class Replayed(BaseModel):
    messages: int
    first_at: int | None
    last_at: int | None
    left_out: int = Field(description="Older entries of the range, beyond `most`.")
    effects: dict[Effect, int]
    changes: list[ReplayChange]
    more_changes: int


@router.get("/violations/summary", response=responses({200: ViolationSummary}, 404))
def summarise_violations(request: Request, query: Query[Charted]) -> HttpResponse:
    """The dashboard's numbers, by default for the last 24 hours. For humans."""
    team_id, zone = request.auth.team_id, zone_named(query.zone)
    if zone is None:
        raise Invalid(f"zone: {quoted(query.zone)} is not a time zone such as Asia/Seoul.")
    period = Period.between(query.since, query.until, DAY)
    found = figures(current_roster(team_id), request.auth, period, zone, query.type, query.sender)
    backlog = screening_selectors.backlog(team_id)
    waiting = {"backlog": backlog.messages, "backlog_exact": backlog.exact}
    return ok(
        found._asdict()
        | {
            "whole": found.whole.as_data(),
            "before": found.before.as_data(),
            "bars": [bar.as_data() for bar in found.bars],
            "offenders": [offender._asdict() for offender in found.offenders],
            "screening": screening_selectors.status()._asdict() | waiting,
        }
    )


@router.get("/review", response=responses({200: ReviewCases}, 404))
def list_cases(request: Request, query: Query[Listed]) -> HttpResponse:
    """Violations and flagged messages, newest first; by default the unreviewed. For humans."""
    roster = current_roster(request.auth.team_id)
    rows = cases.select(roster, request.auth, query)[: query.limit]
    return ok({"cases": [found.as_data() for found in cases.with_messages(roster.team_id, rows)]})


@router.post("/review", response=responses({200: CasesDecided}, 404, 409))
def decide_cases(request: Request, order: Review) -> HttpResponse:
    """Decide all of these cases, or none. For operators."""
    with open_log(request.auth.team_id) as log:
        return ok({"decided": review(log, request.auth, order)})


@router.post("/replay", response=responses({200: Replayed}))
def replay_rules(request: Request, proposal: Proposal) -> HttpResponse:
    """What a change would have done to past traffic. It changes nothing. For humans."""
    roster = current_roster(request.auth.team_id)
    roster.admit(request.auth, Role.VIEWER)
    parts = {name: getattr(proposal, name) for name in ("mode", "rules", "members")}
    given = {name: part for name, part in parts.items() if part is not None}
    proposed = parse(TeamSpec, roster.spec.as_data() | given)
    return ok(replay(roster, request.auth, proposed, proposal).as_data())
