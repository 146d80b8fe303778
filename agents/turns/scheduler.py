"""What a run does next: let someone speak, wait for a human, or end."""

from agents.models import Pattern, Run, Seat, Turn
from agents.services import lifecycle
from agents.services.state import RunState
from channels_core import needs
from channels_core.messages.notices import reason_suffix
from channels_core.models import Delivery, Member
from channels_core.sql import fetch_entries
from channels_core.text import join_names
from channels_core.vocabulary import AgentState, Channel, Kind
from control import selectors as control_selectors
from control.models import Loop
from control.selectors import pending_approvals
from control.services import budgets, presence
from control.services.gate import check_gate
from control.tool_calls import ToolCall


def next_speaker(state: RunState) -> Seat | None:
    """None if the run is over, or has to wait; `run.reason` then says why. It may be paused."""
    log, run = state.log, state.run
    if run.status != Run.RUNNING:
        return None
    if gone := [name for name in state.seats if name not in log.roster.spec.members]:
        lifecycle.halt_run(log, run, f"The team no longer has {join_names(gone)}.")
        return None
    # An agent with a human's message goes first, and the run does not end before it has read it.
    addressed = state.with_unread(from_humans=True)
    unfinished = [seat for seat in state.seats.values() if seat.follow_ups]
    end_reason, at_limit = state.end_reason(), run.turns >= run.max_turns
    if end_reason and not addressed:
        lifecycle.finish_run(log, run, Run.ENDED, end_reason)
        return None
    if at_limit:
        reason = f"Stopped at the limit of {run.max_turns} turns, before the agents had finished."
        lifecycle.finish_run(log, run, Run.TURN_LIMIT, reason)
        return None
    first = [seat for seat in addressed if end_reason or seat.name not in log.roster.pauses]
    seat = [*first, *unfinished, state.seats[run.floor]][0]
    budgets.enforce_budgets_for(log, seat.name)
    _confirm_pauses(state)
    run.held_by_pause = seat.name in log.roster.pauses
    if run.held_by_pause:
        pause = log.roster.pauses[seat.name]
        run.reason = f"{seat.name} was paused by {pause.sender}.{reason_suffix(pause.body)}"
    else:
        run.reason = "" if seat in addressed else _waiting_reason(state, seat)
    return _paused_with_question(state) or (None if run.reason else seat)


def _paused_with_question(state: RunState) -> Seat | None:
    """A paused agent with a question that it has had no turn for. A budget's pause buys none."""
    log = state.log
    for seat in state.seats.values():
        pause = log.roster.pauses.get(seat.name)
        if pause is None or control_selectors.is_budget_pause(pause):
            continue
        tried = Turn.objects.filter(run=state.run, agent=seat.name, status=Turn.DONE)
        since = tried.order_by("-number").values_list("head", flat=True).first() or 0
        unread = Delivery.objects.filter(
            team_id=log.team_id,
            recipient=seat.name,
            lane=Channel.SIDEWAYS,
            state=Delivery.OPEN,
            seq__gt=since,
        )
        messages = fetch_entries(log.team_id, list(unread.values_list("seq", flat=True)[:200]))
        if any(entry.kind == Kind.QUESTION for entry in messages.values()):
            return seat
    return None


def _confirm_pauses(state: RunState) -> None:
    """No call of the run is under way, so each of its paused agents has really stopped."""
    log = state.log
    if paused := log.roster.pauses.keys() & state.seats.keys():
        unconfirmed = Member.objects.filter(team_id=log.team_id, name__in=paused, pause_met_at=None)
        for name in list(unconfirmed.values_list("name", flat=True)):
            check_gate(log, state.actor(state.seats[name]), ToolCall(tool="model", peek=True))
            presence.record_activity(log, name, AgentState.IDLE)


def _waiting_reason(state: RunState, seat: Seat) -> str:
    """What a human has to do before another turn is of any use."""
    log, run = state.log, state.run
    if not any(each.may_be_waiting for each in state.seats.values()):
        return ""
    for loop in Loop.objects.filter(team_id=log.team_id):
        if state.seats.keys() & set(loop.agents):
            return f"Waiting for an operator to release or discard loop {loop.seq}."
    for approval in pending_approvals(log.roster, state.actor(seat)):
        return f"Waiting for an operator to decide on approval {approval['id']} for {seat.name}."
    if run.pattern == Pattern.ROUNDTABLE or seat.follow_ups or seat in state.with_unread():
        return ""
    asked = needs.open_needs(log.team_id).filter(
        member=seat.name, reason__in=(needs.QUESTION, needs.BLOCKER), seq__gt=run.opened_seq
    )
    for need in asked[:1]:
        return f"Waiting for a human to answer or dismiss {seat.name}'s {need.reason} #{need.seq}."
    return ""
