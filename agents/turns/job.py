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
from agents.providers import ask
from agents.providers.catalogue import find_model
from agents.providers.failures import Cause, Failure
from agents.providers.shapes import Prompt, Reply
from agents.runs import lifecycle
from agents.turns import tools
from agents.turns.choosing import next_speaker
from agents.turns.prompt import open_turn
from agents.turns.settling import settle
from agents.turns.table import Table, saving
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
Finish = Callable[[Table], Rest | None]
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
    table = Table.load(log, run_id)
    try:
        with saving(table.run) as changed:
            step = finish(table) or _plan(table, deadline)
    except Rejected as rejection:  # a shared commit would keep what was written before it
        raise RuntimeError(rejection.detail) from rejection
    if changed:
        log.to_wake.add(WATCHERS)
    return step


def _plan(table: Table, deadline: int) -> Work | Rest:
    run, now = table.run, table.log.now
    for seat in table.seats.values():
        if seat.tool_turn and (use := tools.next_use(table, seat)):
            return partial(_use_tool, use)
    speaker = next_speaker(table)
    if speaker is None:
        return Rest(now + _LOOK_AGAIN if run.status == Run.RUNNING else None)
    if now > deadline:
        return Rest(now)
    if run.tools is None:
        return partial(_list_tools, table.log.roster.name, run.options["tools"])
    with saving(speaker):
        turn, prompt = open_turn(table, speaker)
    return partial(_call, turn, speaker.model, prompt)


def _call(turn: Turn, model: str, prompt: Prompt) -> Finish:
    started = time.monotonic()
    outcome: Reply | Failure
    try:
        outcome = ask(find_model(model), prompt)
    except Failure as failure:
        outcome = failure
    except Rejected as rejection:  # its server has gone from the settings
        outcome = Failure(Cause.REJECTED, rejection.detail)
    except Exception as error:
        logger.exception("A model call met a fault")
        outcome = Failure(Cause.INTERNAL, f"The call raised {type(error).__name__}.")
    turn.took = round((time.monotonic() - started) * clock.SECOND)
    return partial(_settle, turn, outcome)


def _settle(turn: Turn, outcome: Reply | Failure, table: Table) -> Rest | None:
    if not sql.run(
        "SELECT 1 FROM agents_turn WHERE id = %s AND status = %s", turn.pk, Turn.CALLING
    ):
        return Rest(table.log.now)
    delay = settle(table, deepcopy(turn), outcome)  # a rollback runs this again
    return Rest(table.log.now + delay) if delay and table.run.status == Run.RUNNING else None


def _take_over(table: Table) -> None:
    _close_open_call(table, Failure(Cause.INTERRUPTED, "The worker stopped during the call."))


def _give_up(fault: str, table: Table) -> Rest:
    reason = f"Fivewire met a fault of its own ({fault}); the server's log has more."
    _close_open_call(table, Failure(Cause.INTERNAL, reason))
    if table.run.status == Run.RUNNING:
        lifecycle.halt(table.log, table.run, reason)
    return Rest(None)


def _close_open_call(table: Table, failure: Failure) -> None:
    for turn in Turn.objects.filter(run=table.run, number=table.run.calls, status=Turn.CALLING):
        settle(table, turn, failure)


def _use_tool(use: tools.Use) -> Finish:
    result = tools.call_tool(use)

    def keep(table: Table) -> Rest | None:
        if Turn.objects.filter(pk=use.turn_id, number__lt=table.run.calls).exists():
            return Rest(table.log.now)  # another worker has gone on without the result
        tools.keep_result(use, result)
        return None

    return keep


def _list_tools(team: str, servers: list[str]) -> Finish:
    try:
        listed, problem = tools.list_tools(team, servers), ""
    except Exception as error:
        listed, problem = None, f"An MCP server did not list its tools. {tools.explain(error)}"

    def keep(table: Table) -> None:
        if table.run.tools is None:
            table.run.tools = listed
        if problem and table.run.status == Run.RUNNING:
            lifecycle.halt(table.log, table.run, problem)

    return keep
