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
from channels_core import clock, sql
from channels_core.errors import Rejected, Unavailable
from channels_core.jobs.group_commit import commit_change
from channels_core.log.transaction import Log
from channels_core.wakeups import WATCHERS

logger = logging.getLogger(__name__)

LEASE = 10 * clock.SECOND
_SLICE = clock.MINUTE  # then the job is given back, so that runs beyond the threads get a share
_LOOK_AGAIN = clock.SECOND


class Rest(NamedTuple):
    until: int | None


# `Work` happens outside any transaction, and gives the `Finish` that begins the next one.
Finish = Callable[[RunState], Rest | None]
Work = Callable[[], Finish]


def take_turns(team_id: int, run_id: int) -> int | None:
    deadline = clock.now() + _SLICE
    finish: Finish = _take_over
    while True:
        step = _step(team_id, run_id, finish, deadline)
        if isinstance(step, Rest):
            return step.until
        finish = step()


def _step(team_id: int, run_id: int, finish: Finish, deadline: int) -> Work | Rest:
    try:
        return commit_change(team_id, partial(_advance, run_id, finish, deadline))
    except (OperationalError, InterfaceError, Unavailable):
        raise  # the job is tried again
    except Exception as error:
        # It would fail again in the same way, and each try may cost a model call.
        logger.exception("Run %s met a fault", run_id)
        give_up = partial(_give_up, type(error).__name__)
        return commit_change(team_id, partial(_advance, run_id, give_up, deadline))


def _advance(run_id: int, finish: Finish, deadline: int, log: Log) -> Work | Rest:
    table = RunState.load(log, run_id)
    try:
        with save_changes(table.run) as changed:
            step = finish(table) or _plan(table, deadline)
    except Rejected as rejection:  # a shared commit would keep what was written before it
        raise RuntimeError(rejection.detail) from rejection
    if changed:
        log.to_wake.add(WATCHERS)
    return step


def _plan(table: RunState, deadline: int) -> Work | Rest:
    run, now = table.run, table.log.now
    for seat in table.seats.values():
        if seat.tool_turn and (use := mcp_client.next_use(table, seat)):
            return partial(_use_tool, use)
    speaker = next_speaker(table)
    if speaker is None:
        return Rest(now + _LOOK_AGAIN if run.status == Run.RUNNING else None)
    if now > deadline:
        return Rest(now)
    if run.tools is None:
        return partial(_list_tools, table.log.roster.name, run.options["tools"])
    with save_changes(speaker):
        turn, prompt = open_turn(table, speaker)
    return partial(_call, turn, speaker.model, prompt)


def _call(turn: Turn, model: str, prompt: Prompt) -> Finish:
    started = time.monotonic()
    outcome: Reply | Failure
    try:
        outcome = call_model(find_model(model), prompt)
    except Failure as failure:
        outcome = failure
    except Rejected as rejection:  # its server has gone from the settings
        outcome = Failure(Cause.REJECTED, rejection.detail)
    except Exception as error:
        logger.exception("A model call met a fault")
        outcome = Failure(Cause.INTERNAL, f"The call raised {type(error).__name__}.")
    turn.took = round((time.monotonic() - started) * clock.SECOND)
    return partial(_settle, turn, outcome)


def _settle(turn: Turn, outcome: Reply | Failure, table: RunState) -> Rest | None:
    if not sql.run(
        "SELECT 1 FROM agents_turn WHERE id = %s AND status = %s", turn.pk, Turn.CALLING
    ):
        return Rest(table.log.now)
    delay = complete_turn(table, deepcopy(turn), outcome)  # a rollback runs this again
    return Rest(table.log.now + delay) if delay and table.run.status == Run.RUNNING else None


def _take_over(table: RunState) -> None:
    _close_open_call(table, Failure(Cause.INTERRUPTED, "The worker stopped during the call."))


def _give_up(fault: str, table: RunState) -> Rest:
    reason = f"Fivewire met a fault of its own ({fault}); the server's log has more."
    _close_open_call(table, Failure(Cause.INTERNAL, reason))
    if table.run.status == Run.RUNNING:
        lifecycle.halt_run(table.log, table.run, reason)
    return Rest(None)


def _close_open_call(table: RunState, failure: Failure) -> None:
    for turn in Turn.objects.filter(run=table.run, number=table.run.calls, status=Turn.CALLING):
        complete_turn(table, turn, failure)


def _use_tool(use: mcp_client.Use) -> Finish:
    result = mcp_client.call_tool(use)

    def keep(table: RunState) -> Rest | None:
        if Turn.objects.filter(pk=use.turn_id, number__lt=table.run.calls).exists():
            return Rest(table.log.now)  # another worker has gone on without the result
        mcp_client.keep_result(use, result)
        return None

    return keep


def _list_tools(team: str, servers: list[str]) -> Finish:
    try:
        listed, problem = mcp_client.list_tools(team, servers), ""
    except Exception as error:
        listed, problem = None, f"An MCP server did not list its tools. {mcp_client.explain(error)}"

    def keep(table: RunState) -> None:
        if table.run.tools is None:
            table.run.tools = listed
        if problem and table.run.status == Run.RUNNING:
            lifecycle.halt_run(table.log, table.run, problem)

    return keep
