"""Leases, handoff, approvals, budgets, loops and activity."""

from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from ninja import Query
from pydantic import Field

from channels_core.log.transaction import open_log
from channels_core.schemas import Accepted, Refused
from channels_core.teams.roster import current_roster
from channels_core.validation import Strict, Text
from control import activity, approvals, leases, loops, schemas, usage, work
from control.api import fast_path as api_fast_path
from control.notices import Reason
from web.api.base import Problem, Request, ok, respond, responses
from web.api.responses import ApiResponse, send_result_response
from web.api.router import Router

router = Router(tags=["Control"])
_RELEASED = responses({200: schemas.Released}, 404, 409)
_WORK = responses({200: schemas.Work}, 404, 409)
_APPROVAL = responses({200: schemas.Approval}, 404, 409)
_LOOP = responses({200: schemas.Loop}, 404)


class Grounds(Strict):
    reason: Reason = ""


class Assignee(Strict):
    to: Text


class ActivityPage(Strict):
    before: int | None = Field(None, ge=1, lt=2**62, description="Only calls below this id.")
    limit: int = Field(100, ge=1, le=activity.KEPT)


class Offered(Accepted):
    work: schemas.Work


_NO_GROUNDS = Grounds()


def _read(request: Request, service: Callable[..., Any], *given: Any, **options: Any) -> Any:
    return service(current_roster(request.auth.team_id), request.auth, *given, **options)


def _write(request: Request, service: Callable[..., Any], *given: Any, **options: Any) -> Any:
    with open_log(request.auth.team_id) as log:
        return service(log, request.auth, *given, **options)


@router.post(
    "/leases", response=responses({201: schemas.Granted, 409: schemas.Contested | Problem})
)
def take_leases(request: Request, wanted: leases.LeaseRequest) -> HttpResponse:
    """All or none. A conflict alerts both agents."""
    outcome = _write(request, leases.acquire, wanted)
    return respond(ApiResponse(201 if outcome["status"] == "granted" else 409, outcome))


@router.get("/leases", response=responses({200: schemas.Leases}))
def list_leases(request: Request) -> HttpResponse:
    return ok({"leases": _read(request, leases.list_leases)})


@router.post("/leases/release", response=_RELEASED)
def release_all_leases(request: Request) -> HttpResponse:
    return ok({"released": _write(request, leases.release)})


@router.post("/leases/{int:id}/renew", response=responses({200: schemas.Lease}, 404, 409))
def renew_lease(request: Request, id: int) -> HttpResponse:
    return ok(_write(request, leases.renew, id))


@router.post("/leases/{int:id}/release", response=_RELEASED)
def release_lease(request: Request, id: int) -> HttpResponse:
    return ok({"released": _write(request, leases.release, id)})


@router.post("/leases/{int:id}/force-release", response=_RELEASED)
def force_release_lease(request: Request, id: int, grounds: Grounds) -> HttpResponse:
    """For operators. It is logged with its reason, and the holder is told."""
    return ok({"released": _write(request, leases.force_release, id, grounds.reason)})


@router.post("/work", response=responses({201: schemas.Work}, 409))
def open_work(request: Request, new: work.NewWork) -> HttpResponse:
    return respond(ApiResponse(201, _write(request, work.open_work, new)))


@router.get("/work", response=responses({200: schemas.WorkList}))
def list_work(request: Request) -> HttpResponse:
    """Who holds what."""
    return ok({"work": _read(request, work.list_work)})


@router.get("/work/{int:id}", response=responses({200: schemas.Work}, 404))
def get_work(request: Request, id: int) -> HttpResponse:
    return ok(_read(request, work.get_work, id))


@router.post(
    "/work/{int:id}/handoff",
    response=responses({201: Offered, 403: Refused | Problem}, 404, 409, 413, 429),
)
def hand_off_work(request: Request, id: int, offer: work.Offer) -> HttpResponse:
    """Offer work to a peer. The holder stays responsible until the peer accepts."""
    return respond(send_result_response(_write(request, work.hand_off, id, offer)))


@router.post("/work/{int:id}/accept", response=_WORK)
def accept_work(request: Request, id: int) -> HttpResponse:
    """The work's leases move, and the former holder's standing corrections are copied."""
    return ok(_write(request, work.accept, id))


@router.post("/work/{int:id}/decline", response=_WORK)
def decline_work(request: Request, id: int, grounds: Grounds = _NO_GROUNDS) -> HttpResponse:
    return ok(_write(request, work.decline, id, grounds.reason))


@router.post("/work/{int:id}/cancel", response=_WORK)
def cancel_offer(request: Request, id: int) -> HttpResponse:
    return ok(_write(request, work.cancel, id))


@router.post("/work/{int:id}/finish", response=_WORK)
def finish_work(request: Request, id: int) -> HttpResponse:
    return ok(_write(request, work.finish, id))


@router.post("/work/{int:id}/assign", response=_WORK)
def assign_work(request: Request, id: int, assignee: Assignee) -> HttpResponse:
    """For operators, when the holder is gone."""
    return ok(_write(request, work.assign, id, assignee.to))


@router.get("/approvals", response=responses({200: schemas.Approvals}))
def list_approvals(request: Request) -> HttpResponse:
    """Those that are pending. An agent sees only its own."""
    return ok({"approvals": _read(request, approvals.pending_approvals)})


@router.get("/approvals/{int:id}", response=responses({200: schemas.Approval}, 404))
def get_approval(request: Request, id: int) -> HttpResponse:
    return ok(_read(request, approvals.get_approval, id))


@router.post("/approvals/{int:id}/approve", response=_APPROVAL)
def approve_call(request: Request, id: int, grounds: Grounds = _NO_GROUNDS) -> HttpResponse:
    """Lets that exact call through the gate once."""
    return ok(_write(request, approvals.decide, id, approve=True, reason=grounds.reason))


@router.post("/approvals/{int:id}/decline", response=_APPROVAL)
def decline_call(request: Request, id: int, grounds: Grounds = _NO_GROUNDS) -> HttpResponse:
    return ok(_write(request, approvals.decide, id, approve=False, reason=grounds.reason))


@router.post("/usage", response=responses({200: schemas.OwnAccount}, 409))
async def report_usage(request: Request, report: usage.Usage) -> HttpResponse:
    return respond(await api_fast_path.report_usage(request.auth, report))


@router.get("/usage", response=responses({200: schemas.Spend}))
def get_spend(request: Request) -> HttpResponse:
    return ok(_read(request, usage.team_spend))


@router.post("/budgets", response=responses({200: schemas.Spend}, 404))
def set_budget(request: Request, budget: usage.NewBudget) -> HttpResponse:
    """For admins. With neither tokens nor money, it removes the budget."""
    _write(request, usage.set_budget, budget)
    return get_spend(request)


@router.get("/loops", response=responses({200: schemas.Loops}))
def list_loops(request: Request) -> HttpResponse:
    return ok({"loops": _read(request, loops.held_loops)})


@router.post("/loops/{int:id}/release", response=_LOOP)
def release_loop(request: Request, id: int) -> HttpResponse:
    return ok(_write(request, loops.settle, id, deliver=True))


@router.post("/loops/{int:id}/discard", response=_LOOP)
def discard_loop(request: Request, id: int) -> HttpResponse:
    """The messages stay in the log, undelivered."""
    return ok(_write(request, loops.settle, id, deliver=False))


@router.get("/members/{name}/activity", response=responses({200: schemas.Calls}, 404))
def list_activity(request: Request, name: str, query: Query[ActivityPage]) -> HttpResponse:
    """Tool calls seen at the gate, newest first. For humans, or the agent itself."""
    calls = _read(request, activity.recent_activity, name, limit=query.limit, before=query.before)
    return ok({"activity": calls})
