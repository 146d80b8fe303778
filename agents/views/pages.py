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
from channels_core.log.transaction import open_log
from channels_core.validation import parse
from channels_core.vocabulary import Role
from web.auth import TeamRequest, team_view
from web.errors import read_only_page
from web.forms.base import require_form_methods
from web.live.regions import Context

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


@read_only_page
def list_page(request: TeamRequest) -> HttpResponse:
    return render(request, "runs/list_page.html", {"before": _before(request)})


@team_view(Role.OPERATOR)
@require_form_methods
def start_page(request: TeamRequest) -> HttpResponse:
    form = StartForm(request, secrets.token_hex(16))
    if form.is_valid():
        with form.catch_rejections():
            with open_log(request.actor.team_id) as log:
                run = start.start_run(log, request.actor, form.new_run())
            return redirect("run", request.roster.name, run.pk)
    context = {"form": form, "patterns": PATTERNS, "no_key": selectors.key_problem(DEFAULT_MODEL)}
    return render(request, "runs/start_page.html", context, status=form.status)


@read_only_page
def compare_page(request: TeamRequest) -> HttpResponse:
    chosen = parse(ComparedRuns, {key: request.GET.getlist(key) for key in request.GET})
    ids = ",".join(str(_get_run(request, run_id).pk) for run_id in sorted(set(chosen.run)))
    return render(request, "runs/compare_page.html", {"ids": ids})


@read_only_page
def run_page(request: TeamRequest, run_id: int) -> HttpResponse:
    context = {"run": _get_run(request, run_id), "place": f"{run_id}:{_before(request)}"}
    return render(request, "runs/run_page.html", context)


@read_only_page
def calls_page(request: TeamRequest, run_id: int) -> HttpResponse:
    context = {"run": _get_run(request, run_id), "place": f"{run_id}:{_before(request)}"}
    return render(request, "runs/calls_page.html", context | {"on_calls": True})


@read_only_page
def call_page(request: TeamRequest, run_id: int, number: int) -> HttpResponse:
    run = _get_run(request, run_id)
    turn = selectors.get_turn(run, number)
    prompt = build_prompt(run, turn)
    context = {
        "run": run,
        "turn": turn,
        "on_calls": True,
        "prompt": prompt,
        "earlier": [_exchange(*exchange) for exchange in prompt.earlier],
        "functions": _as_json([function._asdict() for function in prompt.functions]),
        "now": _exchange(prompt.text, turn.get_reply(), turn.results),
    }
    return render(request, "runs/call_page.html", context)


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
        with open_log(request.actor.team_id) as log:
            run = _CHANGES[verb](log, request.actor, run_id)
    except Rejected as rejection:
        return HttpResponse(rejection.shown, "text/plain; charset=utf-8", rejection.code)
    url = reverse("run", args=[request.roster.name, run.pk])
    return HttpResponse(status=204, headers={"HX-Redirect": url} if run.pk != run_id else {})
