"""Work and leases, and what each agent has spent."""

from django.core.paginator import Paginator

from channels_core.text import clean
from control import selectors
from control.services import leases, work
from control.views.decisions import posted_reason
from web.actions import action, commit
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.pages import page

_ON_OVERVIEW, _PAGE = 12, 100


@page("control/work_and_leases_page.html")
def work_page(request: TeamRequest) -> Context:
    return {"page": request.GET.get("page") or "1"}


def work_list(viewer: Viewer, page: str) -> Context:
    """With no page, the start of the list. Those who are in another's way come first."""
    found: list[Context] = [{**item} for item in selectors.list_work(viewer.roster, viewer.actor)]
    for lease, challengers in selectors.list_leases_with_challengers(viewer.team_id):
        found.append({**lease, "wanted_by": challengers})
    in_the_way = {each["holder"] for each in found if each.get("wanted_by")}
    found.sort(key=lambda e: (e["holder"] not in in_the_way, e["holder"], not e.get("wanted_by")))
    return {
        "page": Paginator(found, _PAGE if page else _ON_OVERVIEW).get_page(page),
        "whole": bool(page),
    }


def spend(viewer: Viewer, _: str) -> Context:
    found = selectors.team_spend(viewer.roster, viewer.actor)
    accounts = [found["team"], *found["agents"].values()]
    return {
        **found,
        "known": any(
            figure is not None
            for each in accounts
            for figure in (each["tokens"], each["money"], each["token_limit"], each["money_limit"])
        ),
        "accounts": sorted(found["agents"].items(), key=lambda item: -(item[1]["share"] or 0)),
    }


@action
async def force_release(request: TeamRequest, seq: int) -> None:
    await commit(request, leases.force_release_lease, seq, posted_reason(request))


@action
async def assign(request: TeamRequest, seq: int) -> None:
    await commit(request, work.assign_work, seq, clean(request.POST.get("to", "").strip()))
