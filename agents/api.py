"""Runs of hosted agents. All of it is for humans."""

from collections.abc import Callable
from typing import Annotated, Any

from django.http import HttpResponse
from django.urls import reverse
from ninja import Path, Query
from pydantic import BaseModel, Field

from agents import markdown, selectors
from agents.models import Pattern, Run
from agents.schemas import NewRun, PageQuery, RunStarted
from agents.services import lifecycle, start
from agents.turns.prompt import build_prompt
from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import Actor, current_roster
from channels_core.validation import Strict
from channels_core.vocabulary import Role
from web.api.base import Request, file_of, ok, respond, responses
from web.api.responses import ApiResponse
from web.api.router import Router

router = Router(tags=["Runs"])
Id = Annotated[int, Path(lt=2**63)]
Number = Annotated[int, Path(lt=2**31)]


class Summary(RunStarted):
    status: str = Field(description="running, paused, ended, turn_limit or halted.")
    reason: str
    goal: str
    label: str
    pattern: Pattern
    turns: int = Field(description="Failed ones included.")
    failed_turns: int
    failure_rate: float
    max_turns: int
    speeches: int
    tokens: int | None
    started_by: str
    started_at: int
    finished_at: int | None = Field(description="Null while it can still go on.")


class Runs(BaseModel):
    runs: list[Summary]


class Whole(Summary):
    messages: list[dict[str, Any]] = Field(description="Newest first; with `after`, oldest first.")
    notes: list[dict[str, Any]]
    agents: list[dict[str, Any]]
    settings: dict[str, Any]
    path: list[str] | None = Field(description="In a handoff, each holder in order.")


class Turns(BaseModel):
    turns: list[dict[str, Any]]


class Talk(Strict):
    before: int | None = Field(None, ge=1, lt=2**63, description="Only messages below this seq.")
    after: int | None = Field(None, ge=0, lt=2**63, description="Only messages above this seq.")
    limit: int = Field(1000, ge=1, le=1000)
    refused: bool = Field(False, description="Also list what was refused.")


class Later(Strict):
    after: int = Field(0, ge=0, lt=2**31, description="Only calls above this number.")
    limit: int = Field(1000, ge=1, le=1000)


_STARTED = responses({201: RunStarted}, 404, 409)
_CHANGED = responses({200: Summary}, 404, 409)


@router.post("/runs", response=_STARTED)
def start_run(request: Request, body: NewRun) -> HttpResponse:
    """For operators. The goal is sent in the caller's name."""
    with open_log(request.auth.team_id) as log:
        run = start.start_run(log, request.auth, body)
    return respond(ApiResponse(201, {"id": run.pk}))


@router.get("/runs", response=responses({200: Runs}))
def list_runs(request: Request, query: Query[PageQuery]) -> HttpResponse:
    """Newest first."""
    roster = current_roster(request.auth.team_id)
    runs = selectors.list_runs(roster, request.auth, limit=query.limit, before=query.before)
    goals = selectors.run_goals(roster.team_id, runs)
    return ok({"runs": [selectors.summarize_run(run, goals[run.pk]) for run in runs]})


@router.get("/runs/{int:run_id}", response=responses({200: Whole}, 404))
def get_run(request: Request, run_id: Id, query: Query[Talk]) -> HttpResponse:
    run = _find(request, run_id)
    talk = selectors.list_messages(run, **query.model_dump())
    path = (
        [name for name, _ in selectors.handoff_path(run)]
        if run.pattern == Pattern.HANDOFF
        else None
    )
    return ok(
        _summary(run)
        | {
            "messages": [e.as_data() | {"channel": e.recipient_channel} for e in talk],
            "notes": selectors.list_notes(run),
            "agents": selectors.list_agents(run),
            "settings": run.options,
            "path": path,
        }
    )


@router.get("/runs/{int:run_id}/turns", response=responses({200: Turns}, 404))
def list_turns(request: Request, run_id: Id, query: Query[Later]) -> HttpResponse:
    """Every model call, oldest first, whatever became of it."""
    turns = selectors.list_turns(_find(request, run_id)).filter(number__gt=query.after)
    light = turns.defer("pinned", "fresh", "reply", "results")
    return ok({"turns": [selectors.summarize_turn(turn) for turn in light[: query.limit]]})


@router.get("/runs/{int:run_id}/turns/{int:number}", response=responses({200: dict[str, Any]}, 404))
def get_turn(request: Request, run_id: Id, number: Number) -> HttpResponse:
    """One call, with exactly what the model was given and what it replied."""
    run = _find(request, run_id)
    turn = selectors.get_turn(run, number)
    prompt = build_prompt(run, turn)
    earlier = [
        {"text": text, "reply": _reply(reply), "results": results}
        for text, reply, results in prompt.earlier
    ]
    given = {"instructions": prompt.instructions, "earlier": earlier, "text": prompt.text}
    given |= {"functions": [function._asdict() for function in prompt.functions]}
    outcome = {"reply": _reply(turn.kept()) if turn.reply else None, "results": turn.results}
    return ok(selectors.summarize_turn(turn) | {"prompt": given} | outcome)


@router.get(
    "/runs/{int:run_id}/notes.md",
    response=responses({}, 404),
    openapi_extra=file_of("text/markdown"),
)
def export_notes(request: Request, run_id: Id) -> HttpResponse:
    run = _find(request, run_id)
    team_url = request.build_absolute_uri(reverse("overview", args=[run.team.name]))
    text = markdown.notes_markdown(run, _summary(run)["goal"], team_url)
    return HttpResponse(text, content_type="text/markdown; charset=utf-8")


@router.post("/runs/{int:run_id}/pause", response=_CHANGED)
def pause_run(request: Request, run_id: Id) -> HttpResponse:
    return ok(_summary(_change(request, lifecycle.pause_run, run_id)))


@router.post("/runs/{int:run_id}/resume", response=_CHANGED)
def resume_run(request: Request, run_id: Id) -> HttpResponse:
    """Go on with a paused or halted run."""
    return ok(_summary(_change(request, lifecycle.resume_run, run_id)))


@router.post("/runs/{int:run_id}/stop", response=_CHANGED)
def stop_run(request: Request, run_id: Id) -> HttpResponse:
    """Halt a run for good."""
    return ok(_summary(_change(request, lifecycle.stop_run, run_id)))


@router.post("/runs/{int:run_id}/rerun", response=_STARTED)
def rerun(request: Request, run_id: Id) -> HttpResponse:
    """Start a new run with the same goal, settings and seed."""
    return respond(ApiResponse(201, {"id": _change(request, start.rerun, run_id).pk}))


def _find(request: Request, run_id: int) -> Run:
    return selectors.get_run(
        current_roster(request.auth.team_id), request.auth, run_id, Role.VIEWER
    )


def _summary(run: Run) -> dict[str, Any]:
    return selectors.summarize_run(run, selectors.run_goals(run.team_id, [run])[run.pk])


def _reply(reply: Any) -> dict[str, Any]:
    return {"text": reply.text, "calls": [call._asdict() for call in reply.calls]}


def _change(request: Request, change: Callable[[Log, Actor, int], Run], run_id: int) -> Run:
    with open_log(request.auth.team_id) as log:
        return change(log, request.auth, run_id)
