"""The pages of runs. What changes on them is in regions.py."""

import json
import secrets

from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from agents import markdown, selectors
from agents.models import Run
from agents.providers.catalogue import DEFAULT_MODEL
from agents.providers.schemas import Reply, ToolResult
from agents.services import lifecycle, start
from agents.turns.prompt import build_prompt
from agents.views.forms import PATTERNS, StartForm
from agents.views.regions import ComparedRuns, Cursor
from channels_core.errors import Rejected
from channels_core.log.transaction import write_as
from channels_core.validation import parse
from channels_core.vocabulary import Role
from web.auth import TeamRequest, team_view
from web.forms.base import require_form_methods
from web.live.regions import Context
from web.pages import page, read_only_page

_CHANGES = {
    "pause": lifecycle.pause_run,
    "resume": lifecycle.resume_run,
    "stop": lifecycle.stop_run,
    "rerun": start.rerun,
}


def _before(request: TeamRequest) -> int | str:
    return parse(Cursor, request.GET.dict()).before or ""


def _get_run(request: TeamRequest, run_id: int) -> Run:
    return selectors.get_run(request.roster, request.actor, run_id)


@page("runs/list_page.html")
def list_page(request: TeamRequest) -> Context:
    return {"before": _before(request)}


@team_view(Role.OPERATOR)
@require_form_methods
def start_page(request: TeamRequest) -> HttpResponse:
    form = StartForm(request, secrets.token_hex(16))
    if form.is_valid():
        with form.catch_rejections():
            run = write_as(request.actor, start.start_run, form.new_run())
            return redirect("run", request.roster.name, run.pk)
    context = {"form": form, "patterns": PATTERNS, "no_key": selectors.key_problem(DEFAULT_MODEL)}
    return render(request, "runs/start_page.html", context, status=form.status)


@page("runs/compare_page.html")
def compare_page(request: TeamRequest) -> Context:
    chosen = parse(ComparedRuns, {key: request.GET.getlist(key) for key in request.GET})
    ids = ",".join(str(_get_run(request, run_id).pk) for run_id in sorted(set(chosen.run)))
    return {"ids": ids}


@page("runs/run_page.html")
def run_page(request: TeamRequest, run_id: int) -> Context:
    return {"run": _get_run(request, run_id), "place": f"{run_id}:{_before(request)}"}


@page("runs/calls_page.html")
def calls_page(request: TeamRequest, run_id: int) -> Context:
    context = {"run": _get_run(request, run_id), "place": f"{run_id}:{_before(request)}"}
    return context | {"on_calls": True}


@page("runs/call_page.html")
def call_page(request: TeamRequest, run_id: int, number: int) -> Context:
    run = _get_run(request, run_id)
    turn = selectors.get_turn(run, number)
    prompt = build_prompt(run, turn)
    return {
        "run": run,
        "turn": turn,
        "on_calls": True,
        "prompt": prompt,
        "earlier": [_exchange(*exchange) for exchange in prompt.earlier],
        "functions": _as_json([function._asdict() for function in prompt.functions]),
        "now": _exchange(prompt.text, turn.get_reply(), turn.results),
    }


def _exchange(text: str, reply: Reply, results: list[ToolResult]) -> Context:
    calls: list[Context] = [
        {"name": call.name, "arguments": _as_json(call.arguments)} for call in reply.calls
    ]
    for call, result in zip(calls, results, strict=False):  # a discarded reply has no results
        call |= {"result": _as_json(result), "status": result["status"]}
    return {"text": text, "reply": reply.text, "calls": calls}


def _as_json(value: object) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


@read_only_page
def notes_file(request: TeamRequest, run_id: int) -> HttpResponse:
    run = _get_run(request, run_id)
    team_url = request.build_absolute_uri(reverse("overview", args=[request.roster.name]))
    headers = {"Content-Disposition": f'attachment; filename="run-{run.pk}-notes.md"'}
    text = markdown.notes_markdown(run, team_url)
    return HttpResponse(text, "text/markdown; charset=utf-8", headers=headers)


@team_view(Role.OPERATOR)
@require_POST
def change_run(request: TeamRequest, run_id: int, verb: str) -> HttpResponse:
    if verb not in _CHANGES:
        raise Http404
    try:
        run = write_as(request.actor, _CHANGES[verb], run_id)
    except Rejected as rejection:
        return HttpResponse(rejection.shown, "text/plain; charset=utf-8", rejection.code)
    url = reverse("run", args=[request.roster.name, run.pk])
    return HttpResponse(status=204, headers={"HX-Redirect": url} if run.pk != run_id else {})
