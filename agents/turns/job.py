"""The job that takes a run's turns, one at a time.

It alternates between a transaction and a piece of work on the network. A call's row is written
before the call, and its reply counts only if that row is still `calling` afterwards. Whoever takes
the job over closes any such row first, so a stale holder can commit nothing.
"""

import logging
import time
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from typing import NamedTuple

from django.db import InterfaceError, OperationalError

from agents import selectors, sql
from agents.models import Run, Turn
from agents.providers.catalogue import find_model
from agents.providers.client import call_model
from agents.providers.failures import Cause, Failure
from agents.providers.schemas import Prompt, Reply
from agents.services import lifecycle
from agents.services.state import RunState, save_changes
from agents.turns import mcp_client
from agents.turns.completion import complete_turn
from agents.turns.prompt import open_turn
from agents.turns.scheduler import next_speaker
from channels_core import clock
from channels_core.errors import Rejected, Unavailable
from channels_core.jobs.group_commit import commit_change
from channels_core.log.transaction import Log
from channels_core.wakeups import WATCHERS

logger = logging.getLogger(__name__)

LEASE = 10 * clock.SECOND
_TIME_SLICE = clock.MINUTE  # then the job yields, so that runs beyond the threads get a share
_POLL_INTERVAL = clock.SECOND


class Wait(NamedTuple):
    until: int | None  # None ends the job


# `Work` happens outside any transaction, and gives the `Finish` that begins the next one.
Finish = Callable[[RunState], Wait | None]
Work = Callable[[], Finish]


def take_turns(team_id: int, run_id: int) -> int | None:
    deadline = clock.now() + _TIME_SLICE
    finish: Finish = _take_over
    while True:
        step = _step(team_id, run_id, finish, deadline)
        if isinstance(step, Wait):
            return step.until
        finish = step()


def _step(team_id: int, run_id: int, finish: Finish, deadline: int) -> Work | Wait:
    try:
        return commit_change(team_id, partial(_advance, run_id, finish, deadline))
    except (OperationalError, InterfaceError, Unavailable):
        raise  # the job is tried again
    except Exception as error:
        # It would fail again in the same way, and each try may cost a model call.
        logger.exception("Run %s failed", run_id)
        halt = partial(_halt_on_error, type(error).__name__)
        return commit_change(team_id, partial(_advance, run_id, halt, deadline))


def _advance(run_id: int, finish: Finish, deadline: int, log: Log) -> Work | Wait:
    state = RunState.load(log, run_id)
    try:
        with save_changes(state.run) as changed:
            step = finish(state) or _next_step(state, deadline)
    except Rejected as rejection:  # a shared commit would keep what was written before it
        raise RuntimeError(rejection.detail) from rejection
    if changed:
        log.to_wake.add(WATCHERS)
    return step


def _next_step(state: RunState, deadline: int) -> Work | Wait:
    run, now = state.run, state.log.now
    for seat in state.seats.values():
        if seat.tool_turn and (call := mcp_client.next_call(state, seat)):
            return partial(_call_tool, call)
    speaker = next_speaker(state)
    if speaker is None:
        return Wait(now + _POLL_INTERVAL if run.status == Run.RUNNING else None)
    if now > deadline:
        return Wait(now)
    if run.tools is None:
        return partial(_list_tools, state.log.roster.name, run.options["tools"])
    with save_changes(speaker):
        turn, prompt = open_turn(state, speaker)
    return partial(_call_model, turn, speaker.model, prompt)


def _call_model(turn: Turn, model: str, prompt: Prompt) -> Finish:
    started = time.monotonic()
    outcome: Reply | Failure
    try:
        outcome = call_model(find_model(model), prompt)
    except Failure as failure:
        outcome = failure
    except Rejected as rejection:  # its server has gone from the settings
        outcome = Failure(Cause.REJECTED, rejection.detail)
    except Exception as error:
        logger.exception("A model call failed")
        outcome = Failure(Cause.INTERNAL, f"The call raised {type(error).__name__}.")
    turn.took = round((time.monotonic() - started) * clock.SECOND)
    return partial(_complete, turn, outcome)


def _complete(turn: Turn, outcome: Reply | Failure, state: RunState) -> Wait | None:
    if not sql.is_turn_open(turn):
        return Wait(state.log.now)
    delay = complete_turn(state, deepcopy(turn), outcome)  # a rollback runs this again
    return Wait(state.log.now + delay) if delay and state.run.status == Run.RUNNING else None


def _take_over(state: RunState) -> None:
    _close_open_call(state, Failure(Cause.INTERRUPTED, "The worker stopped during the call."))


def _halt_on_error(error_type: str, state: RunState) -> Wait:
    reason = f"Fivewire met a fault of its own ({error_type}); the server's log has more."
    _close_open_call(state, Failure(Cause.INTERNAL, reason))
    if state.run.status == Run.RUNNING:
        lifecycle.halt_run(state.log, state.run, reason)
    return Wait(None)


def _close_open_call(state: RunState, failure: Failure) -> None:
    if turn := selectors.find_open_turn(state.run):
        complete_turn(state, turn, failure)


def _call_tool(call: mcp_client.ExternalCall) -> Finish:
    result = mcp_client.call_tool(call)

    def finish(state: RunState) -> Wait | None:
        if Turn.objects.filter(pk=call.turn_id, number__lt=state.run.calls).exists():
            return Wait(state.log.now)  # another worker has gone on without the result
        mcp_client.save_result(call, result)
        return None

    return finish


def _list_tools(team: str, servers: list[str]) -> Finish:
    listed, problem = None, ""
    try:
        listed = mcp_client.list_tools(team, servers)
    except Exception as error:
        problem = f"An MCP server did not list its tools. {mcp_client.describe_error(error)}"

    def finish(state: RunState) -> None:
        if state.run.tools is None:
            state.run.tools = listed
        if problem and state.run.status == Run.RUNNING:
            lifecycle.halt_run(state.log, state.run, problem)

    return finish
