"""Search, traces, export and redaction."""

from collections.abc import AsyncIterator, Iterator
from typing import Any, Literal

from django.http import HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from ninja import Query
from pydantic import BaseModel, Field

from audit import trace
from audit.export import export_log
from audit.search.query import Search, search
from channels_core import schemas as channels_core_schemas
from channels_core.log.transaction import open_log
from channels_core.redaction import redact
from channels_core.teams.roster import Actor, current_roster
from channels_core.text import clean
from channels_core.threads import in_thread
from channels_core.validation import Strict, Text
from web.api.base import Request, file_of, ok, responses
from web.api.router import Router

router = Router(tags=["Audit"])
_MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}


class Found(BaseModel):
    messages: list[channels_core_schemas.LoggedMessage]
    next: int | None = Field(description="Pass as `before` to go on.")
    unindexed: int = Field(description="The newest entries, not yet searchable.")


class TraceStep(channels_core_schemas.LoggedMessage):
    link: trace.Link
    verified: bool
    binds: bool


class Traced(BaseModel):
    outcome: trace.TraceOutcome
    verified: bool
    by_orders: bool = Field(description="Whether every link on the way carried authority.")
    summary: str
    steps: list[TraceStep]


class Redacted(BaseModel):
    redacted: list[int]


class Export(Strict):
    format: Literal["jsonl", "csv"] = "jsonl"


class Redaction(Strict):
    reason: Text = ""


_NO_REASON = Redaction()


@router.get("/search", response=responses({200: Found}))
def search_messages(request: Request, query: Query[Search]) -> HttpResponse:
    """Newest first. For humans."""
    hits = search(current_roster(request.auth.team_id), request.auth, query)
    return ok(hits._asdict() | {"messages": [entry.as_data() for entry in hits.messages]})


@router.get("/messages/{int:seq}/trace", response=responses({200: Traced}, 404))
def trace_message(request: Request, seq: int) -> HttpResponse:
    """The chain from a message back to what authorised it. For humans."""
    roster = current_roster(request.auth.team_id)
    return ok(_as_data(trace.trace_message(roster, request.auth, seq)))


@router.get("/members/{name}/activity/{int:number}/trace", response=responses({200: Traced}, 404))
def trace_action(request: Request, name: str, number: int) -> HttpResponse:
    """The same for a tool call seen at the gate."""
    roster = current_roster(request.auth.team_id)
    return ok(_as_data(trace.trace_action(roster, request.auth, clean(name), number)[1]))


@router.get(
    "/export", response=responses({}), openapi_extra=file_of("application/x-ndjson", "text/csv")
)
def export(request: Request, query: Query[Export]) -> StreamingHttpResponse:
    """The whole log. For humans."""
    return download(request.auth, query.format)


@router.post("/messages/{int:seq}/redact", response=responses({200: Redacted}, 404))
def redact_message(request: Request, seq: int, order: Redaction = _NO_REASON) -> HttpResponse:
    """Erase a body for good. For admins."""
    with open_log(request.auth.team_id) as log:
        return ok({"redacted": redact(log, request.auth, seq, order.reason)})


def download(actor: Actor, format: str) -> StreamingHttpResponse:
    roster = current_roster(actor.team_id)
    chunks = _off_the_loop(export_log(roster, actor, format))
    name = content_disposition_header(True, f"{roster.name}.{format}") or ""
    headers = {"Content-Disposition": name, "Cache-Control": "no-store"}
    return StreamingHttpResponse(chunks, content_type=_MEDIA_TYPES[format], headers=headers)


async def _off_the_loop(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    # Django would gather a plain iterator into a list before sending any of it.
    while (chunk := await in_thread(next, chunks, None)) is not None:
        yield chunk


def _as_data(traced: trace.Trace) -> dict[str, Any]:
    steps = [
        step.entry.as_data() | {"link": step.link, "verified": step.verified, "binds": step.binds}
        for step in traced.steps
    ]
    return traced._asdict() | {"verified": traced.verified, "steps": steps}
