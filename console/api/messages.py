"""An agent's own calls. `hot.py` answers the busy ones before a request reaches Django."""

from django.http import HttpResponse
from ninja import Query

from channels_core import schemas as channels_core_schemas
from channels_core.schemas import Acks, Batch, Read, Send
from channels_core.teams.roster import current_roster
from console.api import fast_path, schemas
from console.briefing import get_briefing as briefing
from control import schemas as control_schemas
from control.gate.tool_calls import ToolCall
from web.api.base import Problem, Request, ok, respond, responses
from web.api.router import Router

router = Router(tags=["Agents"])
_VERDICTS = {
    200: channels_core_schemas.Group,
    201: channels_core_schemas.Accepted,
    403: channels_core_schemas.Refused | Problem,
}


@router.post("/messages", response=responses(_VERDICTS, 409, 413, 429))
async def send_message(request: Request, send: Send) -> HttpResponse:
    """The token decides the sender, and the team's graph the route. Answers after the commit."""
    return respond(await fast_path.send_message(request.auth, send))


@router.post("/messages/batch", response=responses({200: channels_core_schemas.Results}, 413))
async def send_batch(request: Request, batch: Batch) -> HttpResponse:
    """Up to 1,000 messages or 8 MiB, with one verdict each, in order."""
    return respond(await fast_path.send_batch(request.auth, batch))


@router.get("/inbox", response=responses({200: channels_core_schemas.Inbox}))
async def read_inbox(request: Request, query: Query[Read]) -> HttpResponse:
    """Sideways first, then upstream, then the rest. A message comes until it is acknowledged."""
    return respond(await fast_path.read_inbox(request.auth, query))


@router.post("/acks", response=responses({200: channels_core_schemas.Acknowledged}))
async def acknowledge(request: Request, acks: Acks) -> HttpResponse:
    return respond(await fast_path.acknowledge(request.auth, acks))


@router.post("/gate", response=responses({200: control_schemas.GateDecision}, 413))
async def ask_the_gate(request: Request, call: ToolCall) -> HttpResponse:
    """Ask before each tool call. Waiting sideways and upstream messages come with the answer."""
    return respond(await fast_path.ask_gate(request.auth, call))


@router.get("/me", response=responses({200: schemas.Briefing}))
def get_briefing(request: Request) -> HttpResponse:
    """Who the token belongs to, its goal and standing corrections, and whom it may address."""
    return ok(briefing(current_roster(request.auth.team_id), request.auth))


@router.post("/presence", response=responses({200: fast_path.Activity}))
async def declare_presence(request: Request, activity: fast_path.Activity) -> HttpResponse:
    """`working` is a heartbeat for long tasks. An `idle` agent is never shown as lost."""
    return respond(await fast_path.declare_presence(request.auth, activity))
