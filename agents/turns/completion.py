"""What becomes of a call once it is back. All of it commits together with the turn's row."""

import orjson

from agents.models import Run, Seat, Turn
from agents.providers.failures import CREDENTIAL_CAUSES, TRANSIENT_CAUSES, Cause, Failure
from agents.providers.schemas import Reply
from agents.services import lifecycle
from agents.services.state import RunState, save_changes
from agents.turns.answering import Answering
from agents.turns.tool_calls import Acting
from channels_core import clock, sql
from channels_core import vocabulary as channels_core_vocabulary
from channels_core.log.chain import REDACTION_RECORD
from channels_core.messages.receipts import acknowledge
from channels_core.vocabulary import HARNESS, MemberType, Status
from control.schemas import Usage
from control.services import presence
from control.services.usage import report_usage

RETRIES = 3  # of a passing fault, before the turn counts as failed
FAILURES_TO_HALT = 3
FOLLOW_UPS = 3  # further turns in a row, in which to read results and put things right
LONGEST_DELAY = 5 * clock.MINUTE
_STEPPING_IN = ("correction.withdrawn", "correction.pinned", REDACTION_RECORD)


def complete_turn(table: RunState, turn: Turn, outcome: Reply | Failure) -> int:
    """Returns how long to wait before the next call."""
    log, run, seat = table.log, table.run, table.seats[turn.agent]
    turn.input_tokens, turn.output_tokens, turn.thinking_tokens = outcome.tokens
    failure = None
    with save_changes(seat):
        if isinstance(outcome, Failure):
            failure = outcome
        elif why := stale_reason(table, turn):
            turn.keep(outcome)
            turn.status, turn.detail = Turn.DISCARDED, why
        else:
            failure = _act(table, seat, turn, outcome)
        delay = _fail(table, seat, turn, failure) if failure else 0
    if (total := outcome.tokens.total) is not None:
        run.tokens = (run.tokens or 0) + total
        if seat.name in log.roster.spec.members:
            report_usage(log, table.actor(seat), Usage(tokens=total))
    presence.record_activity(log, seat.name, channels_core_vocabulary.AgentState.IDLE)
    turn.save(force_update=True)
    if failure and turn.status == Turn.FAILED and run.status == Run.RUNNING:
        _halt_if_hopeless(table, seat, failure)
    return delay


def stale_reason(table: RunState, turn: Turn) -> str | None:
    """What has happened since the call began that its reply did not know of."""
    log = table.log
    if table.run.status != Run.RUNNING:
        return f"The run was {table.run.status} before the reply could be acted on."
    if gone := [name for name in table.seats if name not in log.roster.spec.members]:
        return f"{gone[0]} was taken out of the team."
    pause = log.roster.pauses.get(turn.agent)
    if pause and (pause.seq > turn.head or not turn.while_paused):
        return f"{pause.sender} paused {turn.agent} before the reply could be acted on."
    log.flush()
    stepped_in = sql.run(
        "SELECT sender, seq FROM log WHERE team_id = %s AND seq > %s AND recipient = %s "
        "AND sender_type = %s AND (status = %s OR status = %s "
        f"AND kind IN ({sql.placeholders(_STEPPING_IN)})) LIMIT 1",
        *(log.team_id, turn.head, turn.agent, MemberType.HUMAN.value),
        *(Status.ACCEPTED.value, Status.RECORD.value, *_STEPPING_IN),
    )
    for human, seq in stepped_in:
        return f"{human} stepped in (#{seq}) before the reply could be acted on."
    return None


def _act(table: RunState, seat: Seat, turn: Turn, reply: Reply) -> Failure | None:
    run = table.run
    turn.keep(reply)
    seat.last_note = max([seat.last_note, *(piece.get("note", 0) for piece in turn.fresh)])
    if turn.while_paused:
        acting: Acting = Answering(table, seat, turn)
        acting.carry_out(reply)
    else:
        acting = _take_turn(table, seat, turn, reply)
    turn.remembered = True
    turn.size += len(orjson.dumps([reply.text, turn.results])) + len(str(reply.calls))
    if reply.calls and len(acting.malformed) == len(reply.calls) and not turn.sent:
        failure = Failure(Cause.MALFORMED, acting.malformed[0])
        failure.hide("")
        return failure
    turn.status = Turn.DONE
    run.turns += 1
    run.retries_in_a_row = run.failures_in_a_row = 0
    return None


def _take_turn(table: RunState, seat: Seat, turn: Turn, reply: Reply) -> Acting:
    acknowledge(table.log, table.actor(seat), turn.carried)
    acting = Acting(table, seat, turn)
    acting.carry_out(reply)
    table.run.speeches += acting.spoke
    if acting.has_results_to_read and seat.follow_ups < FOLLOW_UPS:
        seat.follow_ups += 1
    else:
        seat.follow_ups = 0
        if acting.has_results_to_read:
            seat.decision = Seat.CONTINUE
        if table.run.floor == seat.name:
            table.pass_floor()
    return acting


def _fail(table: RunState, seat: Seat, turn: Turn, failure: Failure) -> int:
    log, run, cause = table.log, table.run, failure.cause
    turn.cause, turn.detail = cause.value, failure.detail
    delay = 0
    if cause in TRANSIENT_CAUSES and cause is not Cause.INTERRUPTED:
        delay = failure.delay or clock.SECOND * 2**run.retries_in_a_row
    if cause in TRANSIENT_CAUSES and run.retries_in_a_row < RETRIES and delay <= LONGEST_DELAY:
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


def _halt_if_hopeless(table: RunState, seat: Seat, failure: Failure) -> None:
    log, run, cause = table.log, table.run, failure.cause
    if cause in CREDENTIAL_CAUSES:
        lifecycle.halt_credential(log, run, seat, failure)
    elif cause is Cause.REJECTED or (failure.delay or 0) > LONGEST_DELAY:
        lifecycle.halt_run(log, run, f"Trying again now would not help. {failure.detail}")
    elif run.failures_in_a_row >= FAILURES_TO_HALT:
        lifecycle.halt_run(log, run, f"{FAILURES_TO_HALT} turns failed in a row. {failure.detail}")
