"""Runs of hosted agents. All of it is for humans."""

from typing import Annotated

from django.http import HttpResponse
from django.urls import reverse
from ninja import Path, Query

from agents import schemas, selectors
from agents.markdown import notes_markdown
from agents.models import Pattern, Run
from agents.providers.schemas import Reply
from agents.services import lifecycle, start
from agents.turns.prompt import build_prompt
from channels_core.log.transaction import write_as
from channels_core.teams.roster import current_roster
from web.api.base import Request, file_of, read, responses
from web.api.router import Router, errors

router = Router(tags=["Runs"])
Id = Annotated[int, Path(lt=2**63)]
Number = Annotated[int, Path(lt=2**31)]


@router.post("/runs", response=errors(404, 409, status=201))
def start_run(request: Request, body: schemas.NewRun) -> schemas.RunStarted:
    """For operators. The goal is sent in the caller's name."""
    return schemas.RunStarted(write_as(request.auth, start.start_run, body).pk)


@router.get("/runs")
def list_runs(request: Request, query: Query[schemas.PageQuery]) -> schemas.Runs:
    """Newest first."""
    runs = read(request, selectors.list_runs, limit=query.limit, before=query.before)
    goals = selectors.run_goals(request.auth.team_id, runs)
    return schemas.Runs([selectors.summarize_run(run, goals[run.pk]) for run in runs])


@router.get("/runs/{int:run_id}", response=errors(404))
def get_run(request: Request, run_id: Id, query: Query[schemas.MessageQuery]) -> schemas.RunDetail:
    run = read(request, selectors.get_run, run_id)
    messages = selectors.list_messages(run, **query.model_dump())
    is_handoff = run.pattern == Pattern.HANDOFF
    return schemas.RunDetail(
        **vars(_summary(run)),
        messages=[entry.as_channel_data(entry.recipient) for entry in messages],
        notes=selectors.list_notes(run),
        agents=selectors.list_agents(run),
        settings=run.options,
        path=[name for name, _ in selectors.handoff_path(run)] if is_handoff else None,
    )


@router.get("/runs/{int:run_id}/turns", response=errors(404))
def list_turns(request: Request, run_id: Id, query: Query[schemas.TurnQuery]) -> schemas.Turns:
    """Every model call, oldest first, whatever became of it."""
    run = read(request, selectors.get_run, run_id)
    turns = selectors.list_turns(run, after=query.after, limit=query.limit)
    return schemas.Turns([selectors.summarize_turn(turn) for turn in turns])


@router.get("/runs/{int:run_id}/turns/{int:number}", response=errors(404))
def get_turn(request: Request, run_id: Id, number: Number) -> schemas.TurnDetail:
    """One call, with exactly what the model was given and what it replied."""
    run = read(request, selectors.get_run, run_id)
    turn = selectors.get_turn(run, number)
    prompt = build_prompt(run, turn)
    earlier = [schemas.EarlierTurn(e.text, _reply(e.reply), e.results) for e in prompt.earlier]
    functions = [function._asdict() for function in prompt.functions]
    return schemas.TurnDetail(
        **vars(selectors.summarize_turn(turn)),
        prompt=schemas.TurnPrompt(prompt.instructions, earlier, prompt.text, functions),
        reply=_reply(turn.get_reply()) if turn.reply else None,
        results=turn.results,
    )


@router.get(
    "/runs/{int:run_id}/notes.md",
    response=responses({}, 404),
    openapi_extra=file_of("text/markdown"),
)
def export_notes(request: Request, run_id: Id) -> HttpResponse:
    roster = current_roster(request.auth.team_id)
    team_url = request.build_absolute_uri(reverse("overview", args=[roster.name]))
    text = notes_markdown(selectors.get_run(roster, request.auth, run_id), team_url)
    return HttpResponse(text, content_type="text/markdown; charset=utf-8")


@router.post("/runs/{int:run_id}/pause", response=errors(404, 409))
def pause_run(request: Request, run_id: Id) -> schemas.RunSummary:
    return _summary(write_as(request.auth, lifecycle.pause_run, run_id))


@router.post("/runs/{int:run_id}/resume", response=errors(404, 409))
def resume_run(request: Request, run_id: Id) -> schemas.RunSummary:
    """Go on with a paused or halted run."""
    return _summary(write_as(request.auth, lifecycle.resume_run, run_id))


@router.post("/runs/{int:run_id}/stop", response=errors(404, 409))
def stop_run(request: Request, run_id: Id) -> schemas.RunSummary:
    """Halt a run for good."""
    return _summary(write_as(request.auth, lifecycle.stop_run, run_id))


@router.post("/runs/{int:run_id}/rerun", response=errors(404, 409, status=201))
def rerun(request: Request, run_id: Id) -> schemas.RunStarted:
    """Start a new run with the same goal, settings and seed."""
    return schemas.RunStarted(write_as(request.auth, start.rerun, run_id).pk)


def _summary(run: Run) -> schemas.RunSummary:
    return selectors.summarize_run(run, selectors.run_goal(run))


def _reply(reply: Reply) -> schemas.TurnReply:
    return schemas.TurnReply(reply.text, [call._asdict() for call in reply.calls])
