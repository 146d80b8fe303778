"""The team's members, and pausing them."""

from channels_core.log.transaction import Log, open_log
from control import selectors
from control.schemas import AgentStates, Members, Pause, PauseReason, PauseScope
from control.selectors import team_presence
from control.services import pauses
from web.api.base import Request, read
from web.api.router import Router, errors

router = Router(tags=["Members"])


# Ninja makes a body optional only through a default instance.
_NO_REASON, _ALONE, _PLAIN_PAUSE = PauseReason(), PauseScope(), Pause()


@router.get("/members")
def list_members(request: Request) -> Members:
    """Every member, with each agent's state. For humans."""
    return {"members": read(request, selectors.list_members)}


@router.post("/members/{name}/pause", response=errors(404))
def pause_agent(request: Request, name: str, body: Pause = _PLAIN_PAUSE) -> AgentStates:
    """The state is `pause_requested` until the agent has met the gate."""
    with open_log(request.auth.team_id) as log:
        covered = pauses.pause(log, request.auth, name, subtree=body.subtree, reason=body.reason)
        return _states(log, covered)


@router.post("/members/{name}/resume", response=errors(404))
def resume_agent(request: Request, name: str, body: PauseScope = _ALONE) -> AgentStates:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.resume(log, request.auth, name, subtree=body.subtree))


@router.post("/team/pause", response=errors(404))
def pause_team(request: Request, body: PauseReason = _NO_REASON) -> AgentStates:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.pause(log, request.auth, None, reason=body.reason))


@router.post("/team/resume", response=errors(404))
def resume_team(request: Request) -> AgentStates:
    with open_log(request.auth.team_id) as log:
        return _states(log, pauses.resume(log, request.auth, None))


def _states(log: Log, covered: list[str]) -> AgentStates:
    agents = team_presence(log.roster)
    return {"agents": {name: agents[name].state for name in covered}}
