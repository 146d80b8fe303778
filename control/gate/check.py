"""The gate: an agent asks here before each tool call."""

from collections.abc import Awaitable
from functools import partial
from typing import Any, NamedTuple

from channels_core import sql
from channels_core import vocabulary as channels_core_vocabulary
from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.long_poll import NotYet, long_poll
from channels_core.messages import inbox
from channels_core.schemas import Read
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.teams.spec import TeamSpec
from channels_core.threads import in_thread
from channels_core.vocabulary import Channel
from control import activity, approvals, budgets, lease_conflicts, presence
from control.gate import tripwire
from control.gate.approval_rules import Action, action_of, outline
from control.gate.tool_calls import Cause, Decision, ToolCall
from control.notices import because
from control.pauses import confirm_pause

_ALLOWED = Decision(None, "Nothing stands in the way.")
_MAY_PASS_LATER = (Cause.PAUSED, Cause.BUDGET, Cause.APPROVAL)
_LOOK_EVERY_SECONDS = 2.5  # often enough to keep the shortest lease alive
_LONG_CALL = 16 * 1024  # characters; a longer one is read before it gets to the writer


class _Reading(NamedTuple):
    """What the team's rules find in a call's text. It needs no database, and can take long."""

    spec: TeamSpec
    trip: Decision | None
    action: Action | None


def check_gate(log: Log, actor: Actor, call: ToolCall) -> dict[str, Any]:
    """Allow or deny a tool call, and bring along the sideways and upstream messages that wait."""
    return _answer(log, actor, call, _decide(log, actor, call, _read(log.roster, actor, call)))


def ask_gate(actor: Actor, call: ToolCall) -> Awaitable[dict[str, Any]]:
    """The same from the event loop, waiting up to `call.wait` seconds for a resume or approval."""
    if call.wait or len(call.texts) + sum(map(len, call.texts + (call.paths or []))) > _LONG_CALL:
        return _wait_at_gate(actor, call)
    return writer.submit(actor.team_id, lambda log: check_gate(log, actor, call), urgent=True)


async def _wait_at_gate(actor: Actor, call: ToolCall) -> dict[str, Any]:
    reading = await in_thread(lambda: _read(current_roster(actor.team_id), actor, call))
    awaited: int | None = None

    async def look(patient: bool) -> dict[str, Any] | NotYet:
        nonlocal awaited
        change = partial(_look, actor, call, reading, awaited, patient)
        outcome = await writer.submit(actor.team_id, change, urgent=True)
        if not isinstance(outcome, Decision):
            return outcome
        awaited = outcome.approval
        return NotYet(_LOOK_EVERY_SECONDS)

    return await long_poll(actor.team_id, actor.name, call.wait, look)


def _look(
    actor: Actor, call: ToolCall, reading: _Reading, awaited: int | None, patient: bool, log: Log
) -> dict[str, Any] | Decision:
    """The answer, or the denial that is worth waiting out."""
    if reading.spec is not log.roster.spec and reading.spec != log.roster.spec:
        reading = _read(log.roster, actor, call)
    decision = _decide(log, actor, call, reading, awaited)
    may_pass = patient and decision.cause in _MAY_PASS_LATER
    if may_pass and (call.through_mail or not _has_unseen_mail(log, actor.name)):
        presence.touch(log, actor.name, channels_core_vocabulary.AgentState.WORKING)
        return decision
    return _answer(log, actor, call, decision)


def _read(roster: Roster, actor: Actor, call: ToolCall) -> _Reading:
    roster.admit_agent(actor)
    trip = tripwire.trip(call) if roster.spec.gate.tripwire else None
    return _Reading(roster.spec, trip, action_of(roster.spec, actor.name, call))


def _decide(
    log: Log, actor: Actor, call: ToolCall, reading: _Reading, awaited: int | None = None
) -> Decision:
    log.roster.admit_agent(actor)
    agent = actor.name
    budgets.enforce_for(log, agent)
    return (
        _check_pause(log, agent)
        or reading.trip
        or lease_conflicts.check_leases(log, agent, call)
        or (reading.action and approvals.check_approval(log, agent, reading.action, awaited))
        or _ALLOWED
    )


def _check_pause(log: Log, agent: str) -> Decision | None:
    pause = log.roster.pauses.get(agent)
    if pause is None:
        return None
    confirm_pause(log, agent)
    reason = f"{agent} was paused by {pause.sender}. Run no tools until resumed."
    cause = Cause.BUDGET if budgets.is_budget_pause(pause) else Cause.PAUSED
    return Decision(cause, reason + because(pause.body))


def _has_unseen_mail(log: Log, agent: str) -> bool:
    log.flush()
    query = (
        "SELECT 1 FROM delivery WHERE team_id = %s AND recipient = %s AND state = 'open' "
        "AND lane IN ('sideways', 'upstream') AND delivered_at IS NULL LIMIT 1"
    )
    return bool(sql.run(query, log.team_id, agent))


def _answer(log: Log, actor: Actor, call: ToolCall, decision: Decision) -> dict[str, Any]:
    activity.note_call(log, actor.name, call, decision)
    read = Read(channels=[Channel.SIDEWAYS, Channel.UPSTREAM], peek=call.peek)
    return {
        "decision": "deny" if decision.cause else "allow",
        **decision._asdict(),
        "messages": inbox.take_messages(
            log, actor, read, activity=channels_core_vocabulary.AgentState.WORKING
        ),
        "approval_rules": outline(log.roster.spec, actor.name),
        **inbox.member_status(log.roster, actor.name),
    }
