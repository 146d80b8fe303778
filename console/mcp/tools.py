"""Each tool translates to the service that the API calls."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from django.db import OperationalError
from pydantic import BaseModel

from agents.tools import arguments as schemas
from agents.tools import text as wording
from alerts.tools import ReadAlertsArguments, read_alerts
from channels_core import sql
from channels_core.errors import NO_DATABASE, NotFound, Rejected
from channels_core.log.writer import writer
from channels_core.messages import async_api
from channels_core.messages.envelope import escape
from channels_core.schemas import Acks, Read, Send
from channels_core.teams.roster import Actor, current_roster
from channels_core.text import closest_match, quoted
from channels_core.threads import in_thread
from channels_core.validation import parse
from console.briefing import get_briefing
from console.mcp.endpoint import Caller
from control import schemas as control_schemas
from control import selectors as control_selectors
from control.services import leases, usage, work

Run = Callable[[Caller, Any], Awaitable["Outcome"]]


class Outcome(NamedTuple):
    text: str
    failed: bool = False


class Tool(NamedTuple):
    arguments: type[BaseModel]
    run: Run
    description: str
    only_reads: bool = False


async def call(caller: Caller, name: str, arguments: dict[str, Any]) -> Outcome:
    try:
        if name not in TOOLS:
            hint = f"The nearest is {closest_match(name, list(TOOLS))}. Tools: {', '.join(TOOLS)}."
            raise NotFound(f"There is no tool {quoted(name)}. {hint}")
        text, failed = await TOOLS[name].run(caller, parse(TOOLS[name].arguments, arguments))
    except Rejected as rejection:
        text, failed = escape(rejection.detail), True
    except OperationalError:
        text, failed = NO_DATABASE, True
    notes: list[str] = []
    with suppress(OperationalError):  # what was done must still be reported as done
        notes = await in_thread(_notes, caller.actor, text)
    return Outcome("\n\n".join([*notes, text]), failed)  # first, since clients cut long results


def _notes(actor: Actor, text: str) -> list[str]:
    roster = current_roster(actor.team_id)
    waiting = sql.run(
        "SELECT seq FROM delivery WHERE team_id = %s AND recipient = %s "
        "AND lane = 'sideways' AND state = 'open' ORDER BY seq",
        *(actor.team_id, actor.name),
    )
    unshown = [seq for (seq,) in waiting if f'<message seq="{seq}"' not in text]
    notes = [wording.waiting(unshown)] if unshown else []
    return [*notes, wording.PAUSED] if actor.name in roster.pauses else notes


def _outcome(result: Any) -> Outcome:
    """Services return a refusal as a value, since they log it."""
    verdicts = result.get("results", [result])
    refused = [one for one in verdicts if one.get("status") in ("refused", "error")]
    if not refused:
        return Outcome(wording.data(result))
    if len(verdicts) > 1:
        summary = f"{len(refused)} of {len(verdicts)} were refused. Do not repeat the others."
        return Outcome(f"{summary}\n{wording.data(verdicts)}", True)
    cause = f" ({result['violation']})" if "violation" in result else ""
    return Outcome(f"Refused{cause}: {escape(result['detail'])}", True)


def _writing(change: Callable[..., Any]) -> Run:
    async def run(caller: Caller, given: Any) -> Outcome:
        actor = caller.actor
        return _outcome(await writer.submit(actor.team_id, lambda log: change(log, actor, given)))

    return run


def _on_work(service: Callable[..., Any]) -> Run:
    return _writing(lambda log, actor, given: service(log, actor, given.work))


async def _send(caller: Caller, send: Send) -> Outcome:
    [verdict] = await async_api.send(caller.actor, [send])
    return _outcome(verdict)


async def _read(caller: Caller, look: schemas.Look) -> Outcome:
    mail = await async_api.read_inbox(caller.actor, Read(wait=look.wait, limit=look.limit))
    return Outcome(wording.inbox(mail))


async def _acknowledge(caller: Caller, acks: Acks) -> Outcome:
    return _outcome(await async_api.acknowledge(caller.actor, acks.seqs))


async def _whoami(caller: Caller, _: schemas.Nothing) -> Outcome:
    return Outcome(wording.briefing(await in_thread(get_briefing, caller.roster, caller.actor)))


async def _read_alerts(caller: Caller, which: ReadAlertsArguments) -> Outcome:
    return Outcome(await in_thread(read_alerts, caller.roster, caller.actor, which))


async def _list_leases(caller: Caller, _: schemas.Nothing) -> Outcome:
    return _outcome(
        {"leases": await in_thread(control_selectors.list_leases, caller.roster, caller.actor)}
    )


TOOLS = {
    "send_message": Tool(
        Send,
        _send,
        "Send a message to a member of your team. To answer one, use the kind 'answer' with its "
        "seq as reply_to.\n{addressing}",
    ),
    "read_inbox": Tool(
        schemas.Look,
        _read,
        "Read your messages, most urgent first. Each envelope states its sender's authority over "
        "you. Call this between steps and before you finish.",
        only_reads=True,
    ),
    "acknowledge": Tool(
        Acks, _acknowledge, "Take messages that you have read out of your inbox, by their seqs."
    ),
    "read_alerts": Tool(
        ReadAlertsArguments,
        _read_alerts,
        "The firing alerts that you own, in full: the findings behind a summary in your inbox.",
        only_reads=True,
    ),
    "whoami": Tool(
        schemas.Nothing,
        _whoami,
        "Your team, goal, standing corrections, leases and work, and whom you may address.",
        only_reads=True,
    ),
    "take_leases": Tool(
        control_schemas.LeaseRequest,
        _writing(leases.acquire_leases),
        "Lease files (relative to the project) or named resources before you change them, so that "
        "peers keep off. All or none: a refusal names the holder. Asking again renews.",
    ),
    "release_leases": Tool(
        schemas.WhichLease,
        _writing(
            lambda log, actor, given: {"released": leases.release_leases(log, actor, given.lease)}
        ),
        "Give up one of your leases, or all of them.",
    ),
    "list_leases": Tool(schemas.Nothing, _list_leases, "Who has leased what.", only_reads=True),
    "open_work": Tool(
        control_schemas.NewWork,
        _writing(work.open_work),
        "Begin a piece of work, held by you, that you can later hand off or finish.",
    ),
    "hand_off": Tool(
        schemas.HandOff,
        _writing(lambda log, actor, given: work.offer_work(log, actor, given.work, given)),
        "Offer work that you hold to a peer. You stay responsible until the peer accepts.",
    ),
    "cancel_offer": Tool(
        schemas.WhichWork, _on_work(work.cancel_offer), "Take back your offer of work."
    ),
    "accept_work": Tool(
        schemas.WhichWork,
        _on_work(work.accept_work),
        "Take over work offered to you, with its leases and its holder's standing corrections.",
    ),
    "decline_work": Tool(
        schemas.Decline,
        _writing(lambda log, actor, given: work.decline_work(log, actor, given.work, given.reason)),
        "Turn down work offered to you.",
    ),
    "finish_work": Tool(
        schemas.WhichWork, _on_work(work.finish_work), "End work that you hold, and its leases."
    ),
    "report_usage": Tool(
        control_schemas.Usage,
        _writing(usage.report_usage),
        "Add tokens or money to your spend. Report only figures that you were given: never guess.",
    ),
}
