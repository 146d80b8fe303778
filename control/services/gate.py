"""The gate: an agent asks here before each tool call."""

from collections.abc import Awaitable
from functools import partial
from typing import NamedTuple

from channels_core.log.transaction import Log
from channels_core.log.writer import writer
from channels_core.long_poll import NotYet, long_poll
from channels_core.messages import inbox
from channels_core.messages.notices import reason_suffix
from channels_core.models import Delivery
from channels_core.schemas import Read
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.teams.spec import TeamSpec
from channels_core.threads import in_thread
from channels_core.vocabulary import AgentState, Channel
from control import selectors
from control.gate import tripwire
from control.gate.approval_rules import Action, matching_action, outline_rules
from control.schemas import GateDecision
from control.services import activity, approvals, budgets, lease_conflicts, presence
from control.services.pauses import confirm_pause
from control.tool_calls import Cause, Decision, ToolCall

_URGENT = [Channel.SIDEWAYS, Channel.UPSTREAM]
_ALLOWED = Decision(None, "Nothing stands in the way.")
_MAY_PASS_LATER = (Cause.PAUSED, Cause.BUDGET, Cause.APPROVAL)
_POLL_SECONDS = 2.5  # often enough to keep the shortest lease alive
_LONG_CALL = 16 * 1024  # characters; a longer one is read before it gets to the writer


class _Inspection(NamedTuple):
    """What the team's rules find in a call's text. It needs no database, and can take long."""

    spec: TeamSpec
    tripped: Decision | None
    action: Action | None


def check_gate(log: Log, actor: Actor, call: ToolCall) -> GateDecision:
    """Allow or deny a tool call, and bring along the sideways and upstream messages that wait."""
    return _respond(log, actor, call, _decide(log, actor, call, _inspect(log.roster, actor, call)))


def ask_gate(actor: Actor, call: ToolCall) -> Awaitable[GateDecision]:
    """The same from the event loop, waiting up to `call.wait` seconds for a resume or approval."""
    if call.wait or len(call.texts) + sum(map(len, call.texts + (call.paths or []))) > _LONG_CALL:
        return _wait_at_gate(actor, call)
    return writer.submit(actor.team_id, lambda log: check_gate(log, actor, call), urgent=True)


async def _wait_at_gate(actor: Actor, call: ToolCall) -> GateDecision:
    inspection = await in_thread(lambda: _inspect(current_roster(actor.team_id), actor, call))
    awaited: int | None = None

    async def poll(can_wait: bool) -> GateDecision | NotYet:
        nonlocal awaited
        change = partial(_try_gate, actor, call, inspection, awaited, can_wait)
        outcome = await writer.submit(actor.team_id, change, urgent=True)
        if not isinstance(outcome, Decision):
            return outcome
        awaited = outcome.approval
        return NotYet(_POLL_SECONDS)

    return await long_poll(actor.team_id, actor.name, call.wait, poll)


def _try_gate(
    actor: Actor,
    call: ToolCall,
    inspection: _Inspection,
    awaited: int | None,
    can_wait: bool,
    log: Log,
) -> GateDecision | Decision:
    """The response, or the denial that is worth waiting out."""
    if inspection.spec is not log.roster.spec and inspection.spec != log.roster.spec:
        inspection = _inspect(log.roster, actor, call)
    decision = _decide(log, actor, call, inspection, awaited)
    may_pass = can_wait and decision.cause in _MAY_PASS_LATER
    if may_pass and (call.through_mail or not _has_undelivered(log, actor.name)):
        presence.record_activity(log, actor.name, AgentState.WORKING)
        return decision
    return _respond(log, actor, call, decision)


def _inspect(roster: Roster, actor: Actor, call: ToolCall) -> _Inspection:
    roster.admit_agent(actor)
    tripped = tripwire.check_tripwire(call) if roster.spec.gate.tripwire else None
    return _Inspection(roster.spec, tripped, matching_action(roster.spec, actor.name, call))


def _decide(
    log: Log, actor: Actor, call: ToolCall, inspection: _Inspection, awaited: int | None = None
) -> Decision:
    log.roster.admit_agent(actor)
    agent = actor.name
    budgets.enforce_budgets_for(log, agent)
    return (
        _check_pause(log, agent)
        or inspection.tripped
        or lease_conflicts.check_leases(log, agent, call)
        or (inspection.action and approvals.check_approval(log, agent, inspection.action, awaited))
        or _ALLOWED
    )


def _check_pause(log: Log, agent: str) -> Decision | None:
    pause = log.roster.pauses.get(agent)
    if pause is None:
        return None
    confirm_pause(log, agent)
    reason = f"{agent} was paused by {pause.sender}. Run no tools until resumed."
    cause = Cause.BUDGET if selectors.is_budget_pause(pause) else Cause.PAUSED
    return Decision(cause, reason + reason_suffix(pause.body))


def _has_undelivered(log: Log, agent: str) -> bool:
    log.flush()
    unread = Delivery.objects.filter(team_id=log.team_id, recipient=agent, state=Delivery.OPEN)
    return unread.filter(lane__in=_URGENT, delivered_at=None).exists()


def _respond(log: Log, actor: Actor, call: ToolCall, decision: Decision) -> GateDecision:
    activity.record_call(log, actor.name, call, decision)
    read = Read(channels=_URGENT, peek=call.peek)
    return {
        "decision": "deny" if decision.cause else "allow",
        "cause": decision.cause,
        "reason": decision.reason,
        "approval": decision.approval,
        "messages": inbox.take_messages(log, actor, read, activity=AgentState.WORKING),
        "approval_rules": outline_rules(log.roster.spec, actor.name),
        **inbox.member_status(log.roster, actor.name),
    }
