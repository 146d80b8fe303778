"""The live parts of the pages of studies. None of them judges."""

from typing import Any

from agents.views.regions import Id, Place
from channels_core.validation import Strict, parse
from trials.models import Study
from trials.studies import reading
from web.live.regions import Context, Viewer

PAGE = 20


class _Chosen(Strict):
    study: Id


def _find(viewer: Viewer, argument: str) -> Study:
    study_id = parse(_Chosen, {"study": argument}).study
    return reading.find_study(viewer.roster, viewer.actor, study_id)


def listed(viewer: Viewer, argument: str) -> Context:
    before = parse(Place, {"before": argument or None}).before
    studies = reading.list_studies(viewer.roster, viewer.actor, limit=PAGE + 1, before=before)
    return {
        "studies": [reading.summary(study) for study in studies[:PAGE]],
        "before": before,
        "older": studies[PAGE - 1].seq if len(studies) > PAGE else None,
    }


def header(viewer: Viewer, argument: str) -> Context:
    study = _find(viewer, argument)
    return {"study": study, "state": reading.state_of(study)}


def progress(viewer: Viewer, argument: str) -> Context:
    study = _find(viewer, argument)
    plan, state = reading.plan_for(study), reading.state_of(study)
    rows: dict[tuple[str, int], list[dict[str, Any]]] = {
        (name, repeat + 1): [] for name in plan.conditions for repeat in range(plan.file.repeats)
    }
    begun = reading.generations_of(study, plan)
    for each in begun:
        rows[each["condition"], each["repeat"]].append(each)
    return {
        "study": reading.summary(study),
        "state": state,
        "place": state.last and plan.place(state.last.step),
        "file": plan.file,
        "rows": [(*key, its, range(plan.file.generations - len(its))) for key, its in rows.items()],
        "troubled": [each for each in begun if each["failed_turns"]][-PAGE:],
    }


def verdict(viewer: Viewer, argument: str) -> Context:
    """Only the place of the report. The page fetches it whenever the study comes to rest."""
    study = _find(viewer, argument)
    return {"study": study, "state": reading.state_of(study)}
