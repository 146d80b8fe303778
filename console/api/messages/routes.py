"""An agent's own calls. `hot.py` answers the busy ones before a request reaches Django."""

from django.http import HttpResponse
from ninja import Query, Router

from channels_core.control.gate.calls import ToolCall
from channels_core.messages.briefing import briefing
from channels_core.messages.schemas import Acks, Batch, Read, Send
from channels_core.teams.roster import current_roster
from console.api import shapes
from console.api.base import Problem, Request, ok, respond, responses
from console.api.messages import hot

router = Router(tags=["Agents"])
_VERDICTS = {200: shapes.Group, 201: shapes.Accepted, 403: shapes.Refused | Problem}


@router.post("/messages", response=responses(_VERDICTS, 409, 413, 429))
async def send_message(request: Request, send: Send) -> HttpResponse:
    """The token decides the sender, and the team's graph the route. Answers after the commit."""
    return respond(await hot.send_message(request.auth, send))


@router.post("/messages/batch", response=responses({200: shapes.Results}, 413))
async def send_batch(request: Request, batch: Batch) -> HttpResponse:
    """Up to 1,000 messages or 8 MiB, with one verdict each, in order."""
    return respond(await hot.send_batch(request.auth, batch))


@router.get("/inbox", response=responses({200: shapes.Inbox}))
async def read_inbox(request: Request, query: Query[Read]) -> HttpResponse:
    """Sideways first, then upstream, then the rest. A message comes until it is acknowledged."""
    return respond(await hot.read_inbox(request.auth, query))


@router.post("/acks", response=responses({200: shapes.Acknowledged}))
async def acknowledge(request: Request, acks: Acks) -> HttpResponse:
    return respond(await hot.acknowledge(request.auth, acks))


@router.post("/gate", response=responses({200: shapes.GateDecision}, 413))
async def ask_the_gate(request: Request, call: ToolCall) -> HttpResponse:
    """Ask before each tool call. Waiting sideways and upstream messages come with the answer."""
    return respond(await hot.ask_gate(request.auth, call))


@router.get("/me", response=responses({200: shapes.Briefing}))
def get_briefing(request: Request) -> HttpResponse:
    """Who the token belongs to, its goal and standing corrections, and whom it may address."""
    return ok(briefing(current_roster(request.auth.team_id), request.auth))


@router.post("/presence", response=responses({200: hot.Activity}))
async def declare_presence(request: Request, activity: hot.Activity) -> HttpResponse:
    """`working` is a heartbeat for long tasks. An `idle` agent is never shown as lost."""
    return respond(await hot.declare_presence(request.auth, activity))
