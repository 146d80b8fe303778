"""What a run does next: let someone speak, wait for a human, or end."""

from agents.models import Pattern, Run, Seat
from agents.services import lifecycle
from agents.services.state import RunState
from agents.turns.answering import paused_and_asked
from channels_core import needs
from channels_core import vocabulary as channels_core_vocabulary
from channels_core.models import Member
from channels_core.text import join_names
from control.models import Loop
from control.selectors import pending_approvals
from control.services import budgets, presence
from control.services.gate import check_gate
from control.services.notices import reason_suffix
from control.tool_calls import ToolCall


def next_speaker(table: RunState) -> Seat | None:
    """None if the run is over, or has to wait; `run.reason` then says why. It may be paused."""
    log, run = table.log, table.run
    if run.status != Run.RUNNING:
        return None
    if gone := [name for name in table.seats if name not in log.roster.spec.members]:
        lifecycle.halt_run(log, run, f"The team no longer has {join_names(gone)}.")
        return None
    # Whoever has word from a human goes first, and the run does not end before they have read it.
    addressed = table.with_mail(from_humans=True)
    unfinished = [seat for seat in table.seats.values() if seat.follow_ups]
    conclusion, at_limit = table.conclusion(), run.turns >= run.max_turns
    if conclusion and not addressed:
        lifecycle.finish_run(log, run, Run.ENDED, conclusion)
        return None
    if at_limit:
        reason = f"Stopped at the limit of {run.max_turns} turns, before the agents had finished."
        lifecycle.finish_run(log, run, Run.TURN_LIMIT, reason)
        return None
    first = [seat for seat in addressed if conclusion or seat.name not in log.roster.pauses]
    seat = [*first, *unfinished, table.seats[run.floor]][0]
    budgets.enforce_budgets_for(log, seat.name)
    _meet_the_gate(table)
    run.held_by_pause = seat.name in log.roster.pauses
    if run.held_by_pause:
        pause = log.roster.pauses[seat.name]
        run.reason = f"{seat.name} was paused by {pause.sender}.{reason_suffix(pause.body)}"
    else:
        run.reason = "" if seat in addressed else _awaited(table, seat)
    return paused_and_asked(table) or (None if run.reason else seat)


def _meet_the_gate(table: RunState) -> None:
    """No call of the run is under way, so each of its paused agents has really stopped."""
    log = table.log
    if paused := log.roster.pauses.keys() & table.seats.keys():
        unmet = Member.objects.filter(team_id=log.team_id, name__in=paused, pause_met_at=None)
        for name in list(unmet.values_list("name", flat=True)):
            check_gate(log, table.actor(table.seats[name]), ToolCall(tool="model", peek=True))
            presence.record_activity(log, name, channels_core_vocabulary.AgentState.IDLE)


def _awaited(table: RunState, seat: Seat) -> str:
    """What a human has to do before another turn is of any use."""
    log, run = table.log, table.run
    if not any(each.may_be_waiting for each in table.seats.values()):
        return ""
    for loop in Loop.objects.filter(team_id=log.team_id):
        if table.seats.keys() & set(loop.agents):
            return f"Waiting for an operator to release or discard loop {loop.seq}."
    for approval in pending_approvals(log.roster, table.actor(seat)):
        return f"Waiting for an operator to decide on approval {approval['id']} for {seat.name}."
    if run.pattern == Pattern.ROUNDTABLE or seat.follow_ups or seat in table.with_mail():
        return ""
    asked = needs.open_needs(log.team_id).filter(
        member=seat.name, reason__in=(needs.QUESTION, needs.BLOCKER), seq__gt=run.opened_seq
    )
    for need in asked[:1]:
        return f"Waiting for a human to answer or dismiss {seat.name}'s {need.reason} #{need.seq}."
    return ""
