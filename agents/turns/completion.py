"""Completing a turn when its model call returns. All of it commits with the turn's row."""

import orjson

from agents import sql
from agents.models import Run, Seat, Turn
from agents.providers.failures import CREDENTIAL_CAUSES, TRANSIENT_CAUSES, Cause, Failure
from agents.providers.schemas import Reply
from agents.services import lifecycle
from agents.services.state import RunState, save_changes
from agents.tools.actions import TurnActions
from agents.turns.tool_calls import execute_paused_reply, execute_reply
from channels_core import clock
from channels_core.messages.receipts import acknowledge
from channels_core.vocabulary import HARNESS, AgentState
from control.schemas import Usage
from control.services import presence
from control.services.usage import report_usage

MAX_RETRIES = 3  # of a transient failure, before the turn counts as failed
FAILURES_TO_HALT = 3
MAX_FOLLOW_UPS = 3  # further turns in a row, in which to read results and put things right
MAX_DELAY = 5 * clock.MINUTE


def complete_turn(state: RunState, turn: Turn, outcome: Reply | Failure) -> int:
    """Returns how long to wait before the next call."""
    log, run, seat = state.log, state.run, state.seats[turn.agent]
    turn.input_tokens, turn.output_tokens, turn.thinking_tokens = outcome.tokens
    failure = None
    with save_changes(seat):
        if isinstance(outcome, Failure):
            failure = outcome
        elif why := stale_reason(state, turn):
            turn.set_reply(outcome)
            turn.status, turn.detail = Turn.DISCARDED, why
        else:
            failure = _apply_reply(state, seat, turn, outcome)
        delay = _record_failure(state, seat, turn, failure) if failure else 0
    if (total := outcome.tokens.total) is not None:
        run.tokens = (run.tokens or 0) + total
        if seat.name in log.roster.spec.members:
            report_usage(log, state.actor(seat), Usage(tokens=total))
    presence.record_activity(log, seat.name, AgentState.IDLE)
    turn.save(force_update=True)
    if failure and turn.status == Turn.FAILED and run.status == Run.RUNNING:
        _halt_if_unrecoverable(state, seat, failure)
    return delay


def stale_reason(state: RunState, turn: Turn) -> str | None:
    """What has happened since the call began that its reply did not know of."""
    log = state.log
    if state.run.status != Run.RUNNING:
        return f"The run was {state.run.status} before the reply could be acted on."
    if gone := [name for name in state.seats if name not in log.roster.spec.members]:
        return f"{gone[0]} was taken out of the team."
    pause = log.roster.pauses.get(turn.agent)
    if pause and (pause.seq > turn.head or not turn.while_paused):
        return f"{pause.sender} paused {turn.agent} before the reply could be acted on."
    log.flush()
    if found := sql.find_intervention(log.team_id, turn):
        return f"{found[0]} stepped in (#{found[1]}) before the reply could be acted on."
    return None


def _apply_reply(state: RunState, seat: Seat, turn: Turn, reply: Reply) -> Failure | None:
    run = state.run
    turn.set_reply(reply)
    seat.last_note = max([seat.last_note, *(fragment.get("note", 0) for fragment in turn.fresh)])
    actions = TurnActions(state, seat, turn)
    if turn.while_paused:
        execute_paused_reply(actions, reply)
    else:
        acknowledge(state.log, actions.actor, turn.carried)
        execute_reply(actions, reply)
        run.speeches += actions.spoke
        _follow_up_or_advance(state, seat, actions.has_results_to_read)
    turn.remembered = True
    turn.size += len(orjson.dumps([reply.text, turn.results])) + len(str(reply.calls))
    if reply.calls and len(actions.malformed) == len(reply.calls) and not turn.sent:
        failure = Failure(Cause.MALFORMED, actions.malformed[0])
        failure.redact()
        return failure
    turn.status = Turn.DONE
    run.turns += 1
    run.retries_in_a_row = run.failures_in_a_row = 0
    return None


def _follow_up_or_advance(state: RunState, seat: Seat, has_results_to_read: bool) -> None:
    if has_results_to_read and seat.follow_ups < MAX_FOLLOW_UPS:
        seat.follow_ups += 1
        return
    seat.follow_ups = 0
    if has_results_to_read:
        seat.decision = Seat.CONTINUE
    if state.run.floor == seat.name:
        state.advance_speaker()


def _record_failure(state: RunState, seat: Seat, turn: Turn, failure: Failure) -> int:
    log, run, cause = state.log, state.run, failure.cause
    turn.cause, turn.detail = cause.value, failure.detail
    delay = 0
    if cause in TRANSIENT_CAUSES and cause is not Cause.INTERRUPTED:
        delay = failure.delay or clock.SECOND * 2**run.retries_in_a_row
    if cause in TRANSIENT_CAUSES and run.retries_in_a_row < MAX_RETRIES and delay <= MAX_DELAY:
        turn.status = Turn.RETRIED
        run.retries_in_a_row += 1
        if run.status == Run.RUNNING:
            run.reason = f"Trying again in {delay / clock.SECOND:.0f} s. {failure.detail}"
        return delay
    turn.status = Turn.FAILED
    run.turns += 1
    run.failed_turns += 1
    run.retries_in_a_row, run.failures_in_a_row = 0, run.failures_in_a_row + 1
    data = {"run": run.pk, "turn": turn.number}
    log.record("turn.failed", HARNESS, seat.name, body=cause.value, data=data)
    if cause is Cause.TOO_LONG:  # forget the older half
        seat.remembers_from = (turn.remembers_from + turn.number + 1) // 2
    return failure.delay or 0


def _halt_if_unrecoverable(state: RunState, seat: Seat, failure: Failure) -> None:
    log, run, cause = state.log, state.run, failure.cause
    if cause in CREDENTIAL_CAUSES:
        lifecycle.halt_credential(log, run, seat, failure)
    elif cause is Cause.REJECTED or (failure.delay or 0) > MAX_DELAY:
        lifecycle.halt_run(log, run, f"Trying again now would not help. {failure.detail}")
    elif run.failures_in_a_row >= FAILURES_TO_HALT:
        lifecycle.halt_run(log, run, f"{FAILURES_TO_HALT} turns failed in a row. {failure.detail}")
