"""The live regions of the run pages."""

from itertools import groupby
from operator import attrgetter
from typing import Annotated

from django.utils.translation import gettext as _
from pydantic import Field

from agents import selectors
from agents.models import Pattern, Run
from agents.views.path_diagram import draw_path
from channels_core.entry import Entry
from channels_core.validation import Strict, parse
from web.labels import label
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

PAGE = 50
MAX_COMPARED = 4
_TRANSCRIPT_PAGE = 150  # entries, of which a speech to several makes several
_SAME_SPEECH = attrgetter("sender", "at", "kind", "status", "body")
Id = Annotated[int, Field(ge=1, lt=2**63)]


class ComparedRuns(Strict):
    run: list[Id] = Field([], max_length=MAX_COMPARED)


class Cursor(Strict):
    before: Id | None = None


class _RunCursor(Cursor):
    run: Id


def _parse_argument(viewer: Viewer, argument: str) -> tuple[Run, int | None]:
    run_id, _, before = argument.partition(":")
    cursor = parse(_RunCursor, {"run": run_id, "before": before or None})
    return selectors.get_run(viewer.roster, viewer.actor, cursor.run), cursor.before


def run_list(viewer: Viewer, argument: str) -> Context:
    before = parse(Cursor, {"before": argument or None}).before
    runs = selectors.list_runs(viewer.roster, viewer.actor, limit=PAGE + 1, before=before)
    goals = selectors.run_goals(viewer.team_id, runs)
    return {
        "runs": [(run, goals[run.pk]) for run in runs[:PAGE]],
        "before": before,
        "older": runs[PAGE - 1].pk if len(runs) > PAGE else None,
    }


def header(viewer: Viewer, argument: str) -> Context:
    return {"run": _parse_argument(viewer, argument)[0]}


def progress(viewer: Viewer, argument: str) -> Context:
    run = _parse_argument(viewer, argument)[0]
    took = run.finished_at - run.started_at if run.finished_at else None
    return {"run": run, "took": took, "goal": selectors.run_goal(run)}


def handoff_path(viewer: Viewer, argument: str) -> Context:
    run = _parse_argument(viewer, argument)[0]
    drawing = draw_path(selectors.agent_names(run), selectors.handoff_path(run))
    return {"run": run, "drawing": drawing}


def transcript(viewer: Viewer, argument: str) -> Context:
    run, before = _parse_argument(viewer, argument)
    found = selectors.list_messages(run, limit=_TRANSCRIPT_PAGE, before=before, refused=True)[::-1]
    older = found[0].seq if len(found) == _TRANSCRIPT_PAGE else None
    entries = _merge_copies(found)
    if not older and (goal := selectors.find_goal_entry(run)):
        to_all = run.pattern == Pattern.ROUNDTABLE
        entries.insert(0, goal._replace(recipient=_("everyone")) if to_all else goal)
    return {
        "run": run,
        "rows": message_rows(viewer, entries),
        "before": before,
        "older": older,
        "calling": selectors.find_open_turn(run) if run.status == Run.RUNNING else None,
    }


def _merge_copies(found: list[Entry]) -> list[Entry]:
    grouped = [list(copies) for _, copies in groupby(found, _SAME_SPEECH)]
    return [
        copies[0]._replace(recipient=", ".join(copy.recipient for copy in copies))
        for copies in grouped
    ]


def sidebar(viewer: Viewer, argument: str) -> Context:
    return _run_context(_parse_argument(viewer, argument)[0])


def _run_context(run: Run) -> Context:
    seats = selectors.list_agents(run)
    served = sorted({model for seat in seats for model in seat.served_by})
    given = run.options
    origin = (
        _("%(count)s, created for this run")
        if run.creates_members
        else _("%(count)s, from the team")
    )
    settings = {
        _("Pattern"): label(run.pattern),
        _("Agents"): origin % {"count": len(seats)},
        _("Model"): ", ".join(dict.fromkeys(given["models"])),
        _("Answered by"): ", ".join(served) or _("nothing yet"),
        _("Roles"): _("fixed") if given["roles"] else _("none given"),
        _("Constraints"): given["constraints"] or _("none"),
        _("Personas"): _("given") if given["personas"] else "",
        _("Context"): _characters(len(given["context"])) if given["context"] else "",
        _("Speeches"): given["speeches"] or "",
        _("MCP servers"): ", ".join(given["tools"]),
        _("Turn limit"): run.max_turns,
        _("Memory"): _characters(given["memory"]),
        _("Seed"): str(given["seed"]),
    }
    return {"run": run, "seats": seats, "notes": selectors.list_notes(run), "settings": settings}


def _characters(count: int) -> str:
    return _("%(count)s characters") % {"count": f"{count:,}"}


def call_list(viewer: Viewer, argument: str) -> Context:
    run, before = _parse_argument(viewer, argument)
    found = selectors.list_latest_turns(run, before=before, limit=PAGE)
    older = found[-1].number if found and found[-1].number > 1 else None
    return {"run": run, "turns": found, "before": before, "older": older}


def comparison(viewer: Viewer, argument: str) -> Context:
    chosen = parse(ComparedRuns, {"run": argument.split(",") if argument else []}).run
    runs = [selectors.get_run(viewer.roster, viewer.actor, run_id) for run_id in chosen]
    goals, columns = selectors.run_goals(viewer.team_id, runs), [_run_context(run) for run in runs]
    compared = [{_("Goal"): goals[each["run"].pk]} | each["settings"] for each in columns]
    rows = [(name, [each[name] for each in compared]) for name in (compared[0] if runs else ())]
    return {
        "columns": columns,
        "settings": [(name, values, len(set(values)) > 1) for name, values in rows if any(values)],
    }
