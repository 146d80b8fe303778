"""Members and pauses, leases, handoff, approvals, budgets, loops and activity."""

from ninja import Query
from pydantic import Field

from channels_core.log.transaction import Log, open_log, write_as
from channels_core.log.writer import writer
from channels_core.schemas import Refused, SendResult
from channels_core.validation import Strict
from control import schemas, selectors
from control.schemas import (
    AgentStates,
    Assignee,
    Offered,
    Pause,
    PauseReason,
    PauseScope,
    WithReason,
)
from control.services import activity, approvals, leases, loops, pauses, usage, work
from web.api.base import Caller, Problem, Request, read, responses
from web.api.responses import ApiResponse, send_result_response
from web.api.router import Router, errors

router = Router(tags=["Control"])
_MEMBERS = ["Members"]
# Ninja makes a body optional only through a default instance.
_NO_REASON, _NO_PAUSE_REASON = WithReason(), PauseReason()
_ALONE, _PLAIN_PAUSE = PauseScope(), Pause()


class ActivityPage(Strict):
    before: int | None = Field(None, ge=1, lt=2**62, description="Only calls below this id.")
    limit: int = Field(100, ge=1, le=activity.KEPT)


@router.get("/members", tags=_MEMBERS)
def list_members(request: Request) -> schemas.Members:
    """Every member, with each agent's state. For humans."""
    return {"members": read(request, selectors.list_members)}


@router.post("/members/{name}/pause", response=errors(404), tags=_MEMBERS)
def pause_agent(request: Request, name: str, body: Pause = _PLAIN_PAUSE) -> AgentStates:
    """The state is `pause_requested` until the agent has met the gate."""
    with open_log(request.auth.team_id) as log:
        covered = pauses.pause(log, request.auth, name, subtree=body.subtree, reason=body.reason)
        return _states(log, covered)


@router.post("/members/{name}/resume", response=errors(404), tags=_MEMBERS)
def resume_agent(request: Request, name: str, body: PauseScope = _ALONE) -> AgentStates:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.resume(log, request.auth, name, subtree=body.subtree))


@router.post("/team/pause", response=errors(404), tags=_MEMBERS)
def pause_team(request: Request, body: PauseReason = _NO_PAUSE_REASON) -> AgentStates:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.pause(log, request.auth, None, reason=body.reason))


@router.post("/team/resume", response=errors(404), tags=_MEMBERS)
def resume_team(request: Request) -> AgentStates:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.resume(log, request.auth, None))


@router.post(
    "/leases", response=responses({201: schemas.Granted, 409: schemas.LeaseConflict | Problem})
)
def take_leases(request: Request, wanted: schemas.LeaseRequest) -> ApiResponse[schemas.LeaseResult]:
    """All or none. A conflict alerts both agents."""
    outcome = write_as(request.auth, leases.acquire_leases, wanted)
    return ApiResponse(201 if outcome["status"] == "granted" else 409, outcome)


@router.get("/leases")
def list_leases(request: Request) -> schemas.Leases:
    return {"leases": read(request, selectors.list_leases)}


@router.post("/leases/release", response=errors(404, 409))
def release_all_leases(request: Request) -> schemas.Released:
    return {"released": write_as(request.auth, leases.release_leases)}


@router.post("/leases/{int:id}/renew", response=errors(404, 409))
def renew_lease(request: Request, id: int) -> schemas.LeaseInfo:
    return write_as(request.auth, leases.renew_lease, id)


@router.post("/leases/{int:id}/release", response=errors(404, 409))
def release_lease(request: Request, id: int) -> schemas.Released:
    return {"released": write_as(request.auth, leases.release_leases, id)}


@router.post("/leases/{int:id}/force-release", response=errors(404, 409))
def force_release_lease(request: Request, id: int, body: WithReason) -> schemas.Released:
    """For operators. It is logged with its reason, and the holder is notified."""
    return {"released": write_as(request.auth, leases.force_release_lease, id, body.reason)}


@router.post("/work", response=errors(409, status=201))
def open_work(request: Request, new: schemas.NewWork) -> schemas.WorkItem:
    return write_as(request.auth, work.open_work, new)


@router.get("/work")
def list_work(request: Request) -> schemas.WorkList:
    """The unfinished work, each with its holder."""
    return {"work": read(request, selectors.list_work)}


@router.get("/work/{int:id}", response=errors(404))
def get_work(request: Request, id: int) -> schemas.WorkItem:
    return read(request, selectors.get_work, id)


@router.post(
    "/work/{int:id}/handoff",
    response=responses({201: Offered, 403: Refused | Problem}, 404, 409, 413, 429),
)
def hand_off_work(request: Request, id: int, offer: schemas.Offer) -> ApiResponse[SendResult]:
    """Offer work to a peer. The holder stays responsible until the peer accepts."""
    return send_result_response(write_as(request.auth, work.offer_work, id, offer))


@router.post("/work/{int:id}/accept", response=errors(404, 409))
def accept_work(request: Request, id: int) -> schemas.WorkItem:
    """The work's leases move, and the former holder's standing corrections are copied."""
    return write_as(request.auth, work.accept_work, id)


@router.post("/work/{int:id}/decline", response=errors(404, 409))
def decline_work(request: Request, id: int, body: WithReason = _NO_REASON) -> schemas.WorkItem:
    return write_as(request.auth, work.decline_work, id, body.reason)


@router.post("/work/{int:id}/cancel", response=errors(404, 409))
def cancel_offer(request: Request, id: int) -> schemas.WorkItem:
    return write_as(request.auth, work.cancel_offer, id)


@router.post("/work/{int:id}/finish", response=errors(404, 409))
def finish_work(request: Request, id: int) -> schemas.WorkItem:
    return write_as(request.auth, work.finish_work, id)


@router.post("/work/{int:id}/assign", response=errors(404, 409))
def assign_work(request: Request, id: int, assignee: Assignee) -> schemas.WorkItem:
    """For operators, when the holder is gone."""
    return write_as(request.auth, work.assign_work, id, assignee.to)


@router.get("/approvals")
def list_approvals(request: Request) -> schemas.Approvals:
    """Those that are pending. An agent sees only its own."""
    return {"approvals": read(request, selectors.pending_approvals)}


@router.get("/approvals/{int:id}", response=errors(404))
def get_approval(request: Request, id: int) -> schemas.ApprovalInfo:
    return read(request, selectors.get_approval, id)


@router.post("/approvals/{int:id}/approve", response=errors(404, 409))
def approve_call(request: Request, id: int, body: WithReason = _NO_REASON) -> schemas.ApprovalInfo:
    """Lets that exact call through the gate once."""
    return write_as(request.auth, approvals.decide_approval, id, approve=True, reason=body.reason)


@router.post("/approvals/{int:id}/decline", response=errors(404, 409))
def decline_call(request: Request, id: int, body: WithReason = _NO_REASON) -> schemas.ApprovalInfo:
    return write_as(request.auth, approvals.decide_approval, id, approve=False, reason=body.reason)


@router.post("/usage", response=errors(409))
async def report_usage(request: Caller, report: schemas.Usage) -> schemas.OwnBudgetStatus:
    actor = request.auth
    return await writer.submit(actor.team_id, lambda log: usage.report_usage(log, actor, report))


@router.get("/usage")
def get_spend(request: Request) -> schemas.SpendReport:
    return read(request, selectors.team_spend)


@router.post("/budgets", response=errors(404))
def set_budget(request: Request, budget: schemas.NewBudget) -> schemas.SpendReport:
    """For admins. With neither tokens nor money, it removes the budget."""
    write_as(request.auth, usage.set_budget, budget)
    return get_spend(request)


@router.get("/loops")
def list_loops(request: Request) -> schemas.Loops:
    return {"loops": read(request, selectors.held_loops)}


@router.post("/loops/{int:id}/release", response=errors(404))
def release_loop(request: Request, id: int) -> schemas.LoopInfo:
    return write_as(request.auth, loops.resolve_loop, id, deliver=True)


@router.post("/loops/{int:id}/discard", response=errors(404))
def discard_loop(request: Request, id: int) -> schemas.LoopInfo:
    """The messages stay in the log, undelivered."""
    return write_as(request.auth, loops.resolve_loop, id, deliver=False)


@router.get("/members/{name}/activity", response=errors(404))
def list_activity(request: Request, name: str, query: Query[ActivityPage]) -> schemas.Calls:
    """Tool calls seen at the gate, newest first. For humans, or the agent itself."""
    calls = read(request, selectors.recent_activity, name, limit=query.limit, before=query.before)
    return {"activity": calls}


def _states(log: Log, covered: list[str]) -> AgentStates:
    agents = selectors.team_presence(log.roster)
    return {"agents": {name: agents[name].state for name in covered}}
