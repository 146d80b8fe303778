"""An agent's own calls. `fast_path.py` serves the busy ones before a request reaches Django."""

from typing import Literal

from ninja import Query

from agents import briefing
from channels_core import schemas
from channels_core.log.writer import writer
from channels_core.messages import async_api
from channels_core.teams.roster import current_roster
from channels_core.validation import Strict
from channels_core.vocabulary import AgentState
from control.schemas import GateDecision
from control.services import gate, presence
from control.tool_calls import ToolCall
from web.api.base import Caller, Problem, responses
from web.api.responses import ApiResponse, send_result_response
from web.api.router import Router, errors

router = Router(tags=["Agents"])
_SEND_RESULTS = {200: schemas.Group, 201: schemas.Accepted, 403: schemas.Refused | Problem}


class Activity(Strict):
    state: Literal["working", "idle"]


@router.post("/messages", response=responses(_SEND_RESULTS, 409, 413, 429))
async def send_message(request: Caller, send: schemas.Send) -> ApiResponse[schemas.SendResult]:
    """The token decides the sender, and the team's graph the route. Responds after the commit."""
    [result] = await async_api.send(request.auth, [send])
    return send_result_response(result)


@router.post("/messages/batch", response=errors(413))
async def send_batch(request: Caller, batch: schemas.Batch) -> schemas.Results:
    """Up to 1,000 messages or 8 MiB, with one result each, in order."""
    return {"results": await async_api.send(request.auth, batch.messages)}


@router.get("/inbox")
async def read_inbox(request: Caller, query: Query[schemas.Read]) -> schemas.Inbox:
    """Sideways first, then upstream, then the rest. A message comes until it is acknowledged."""
    return await async_api.read_inbox(request.auth, query)


@router.post("/acks")
async def acknowledge(request: Caller, acks: schemas.Acks) -> schemas.Acknowledged:
    return await async_api.acknowledge(request.auth, acks.seqs)


@router.post("/gate", response=errors(413))
async def ask_the_gate(request: Caller, call: ToolCall) -> GateDecision:
    """Ask before each tool call. Waiting sideways and upstream messages come with the response."""
    return await gate.ask_gate(request.auth, call)


@router.get("/me")
def get_briefing(request: Caller) -> briefing.Briefing:
    """Who the token belongs to, its goal and standing corrections, and whom it may address."""
    return briefing.get_briefing(current_roster(request.auth.team_id), request.auth)


@router.post("/presence")
async def declare_presence(request: Caller, activity: Activity) -> Activity:
    """`working` is a heartbeat for long tasks. An `idle` agent is never shown as lost."""
    actor, state = request.auth, AgentState(activity.state)
    await writer.submit(actor.team_id, lambda log: presence.declare_state(log, actor, state))
    return activity
