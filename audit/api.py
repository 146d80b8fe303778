"""Search, traces, export, redaction, the violations dashboard, review and rule replay."""

from django.http import StreamingHttpResponse
from ninja import Query

from audit import schemas
from audit.downloads import export_response
from audit.periods import Period, find_zone
from audit.selectors import replay, search, trace, violations
from audit.services.review import review_cases
from channels_core import clock
from channels_core.errors import Invalid
from channels_core.log.transaction import write_as
from channels_core.redaction import redact
from channels_core.teams.roster import current_roster
from channels_core.teams.spec import TeamSpec
from channels_core.text import clean, quoted
from channels_core.validation import parse
from channels_core.vocabulary import Mode, Role
from web.api.base import Request, file_of, read, responses
from web.api.router import Router, errors

router = Router(tags=["Audit"])
_NO_REASON = schemas.Redaction()


class Proposal(replay.ReplayWindow):
    """Each part that is given replaces that part of the team file."""

    mode: Mode | None = None
    rules: dict[str, object] | None = None
    members: dict[str, object] | None = None


@router.get("/search")
def search_messages(request: Request, query: Query[schemas.SearchQuery]) -> schemas.SearchResults:
    """Newest first. For humans."""
    return read(request, search.search_log, query).as_data()


@router.get("/messages/{int:seq}/trace", response=errors(404))
def trace_message(request: Request, seq: int) -> schemas.TraceResult:
    """The chain from a message back to what authorised it. For humans."""
    return read(request, trace.trace_message, seq).as_data()


@router.get("/members/{name}/activity/{int:number}/trace", response=errors(404))
def trace_action(request: Request, name: str, number: int) -> schemas.TraceResult:
    """The same for a tool call seen at the gate."""
    return read(request, trace.trace_action, clean(name), number)[1].as_data()


@router.get(
    "/export", response=responses({}), openapi_extra=file_of("application/x-ndjson", "text/csv")
)
def export_log(request: Request, query: Query[schemas.ExportQuery]) -> StreamingHttpResponse:
    """The whole log. For humans."""
    return export_response(request.auth, query.format)


@router.post("/messages/{int:seq}/redact", response=errors(404))
def redact_message(
    request: Request, seq: int, body: schemas.Redaction = _NO_REASON
) -> schemas.Redacted:
    """Erase a body for good. For admins."""
    return {"redacted": write_as(request.auth, redact, seq, body.reason)}


@router.get("/violations/summary", response=errors(404), tags=["Review"])
def summarise_violations(
    request: Request, query: Query[schemas.SummaryQuery]
) -> schemas.ViolationSummary:
    """The dashboard's numbers, by default for the last 24 hours. For humans."""
    if (zone := find_zone(query.zone)) is None:
        raise Invalid(f"zone: {quoted(query.zone)} is not a time zone such as Asia/Seoul.")
    period = Period.between(query.since, query.until, clock.DAY)
    return read(request, violations.summarise_violations, period, zone, query.type, query.sender)


@router.get("/review", response=errors(404), tags=["Review"])
def list_cases(request: Request, query: Query[schemas.CaseListQuery]) -> schemas.ReviewCases:
    """Violations and flagged messages, newest first; by default the unreviewed. For humans."""
    found = read(request, violations.list_cases, query, query.limit)
    return {"cases": [case.as_data() for case in found]}


@router.post("/review", response=errors(404, 409), tags=["Review"])
def decide_cases(request: Request, body: schemas.Review) -> schemas.CasesDecided:
    """Decide all of these cases, or none. For operators."""
    return {"decided": write_as(request.auth, review_cases, body)}


@router.post("/replay", tags=["Review"])
def replay_rules(request: Request, body: Proposal) -> schemas.ReplayResult:
    """What a change would have done to past traffic. It changes nothing. For humans."""
    roster = current_roster(request.auth.team_id)
    roster.admit(request.auth, Role.VIEWER)
    parts = {"mode": body.mode, "rules": body.rules, "members": body.members}
    given = {name: part for name, part in parts.items() if part is not None}
    proposed = parse(TeamSpec, roster.spec.as_data() | given)
    return replay.replay_rules(roster, request.auth, proposed, body).as_data()
