"""The team's members, and pausing them."""

from django.http import HttpResponse
from pydantic import Field

from channels_core.log.transaction import Log, open_log
from channels_core.teams.roster import current_roster
from channels_core.validation import Strict, Text
from channels_core.vocabulary import Role
from control import pauses
from control import schemas as control_schemas
from control.presence import team_presence
from web.api.base import Request, ok, responses
from web.api.router import Router

router = Router(tags=["Members"])
_COVERED = responses({200: control_schemas.Covered}, 404)


class Why(Strict):
    reason: Text = Field("", description="Shown to the agent at the gate. Up to 500 characters.")


class Reach(Strict):
    subtree: bool = Field(False, description="Also every agent below this one.")


class PauseOrder(Why, Reach):
    pass


# Ninja makes a body optional only through a default instance.
_NO_REASON, _ALONE, _PLAIN_PAUSE = Why(), Reach(), PauseOrder()


@router.get("/members", response=responses({200: control_schemas.Members}))
def list_members(request: Request) -> HttpResponse:
    """Every member, with each agent's state. For humans."""
    roster = current_roster(request.auth.team_id)
    roster.admit(request.auth, Role.VIEWER)
    agents = team_presence(roster)
    members = [
        {
            "name": name,
            "type": member.type,
            "role": member.role,
            "supervisor": member.supervisor,
            "state": agents[name].state if name in agents else None,
            "seen_at": agents[name].seen_at if name in agents else None,
        }
        for name, member in roster.spec.members.items()
    ]
    return ok({"members": members})


@router.post("/members/{name}/pause", response=_COVERED)
def pause_agent(request: Request, name: str, order: PauseOrder = _PLAIN_PAUSE) -> HttpResponse:
    """The state is `pause_requested` until the agent has met the gate."""
    with open_log(request.auth.team_id) as log:
        covered = pauses.pause(log, request.auth, name, subtree=order.subtree, reason=order.reason)
        return _states(log, covered)


@router.post("/members/{name}/resume", response=_COVERED)
def resume_agent(request: Request, name: str, reach: Reach = _ALONE) -> HttpResponse:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.resume(log, request.auth, name, subtree=reach.subtree))


@router.post("/team/pause", response=_COVERED)
def pause_team(request: Request, why: Why = _NO_REASON) -> HttpResponse:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.pause(log, request.auth, None, reason=why.reason))


@router.post("/team/resume", response=_COVERED)
def resume_team(request: Request) -> HttpResponse:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.resume(log, request.auth, None))


def _states(log: Log, covered: list[str]) -> HttpResponse:
    agents = team_presence(log.roster)
    return ok({"agents": {name: agents[name].state for name in covered}})
