"""The tool calls seen at the gate: each agent's latest, outside the channels and the log."""

import json

import orjson

from channels_core.log.transaction import Log
from channels_core.wakeups import WATCHERS
from control import sql
from control.gate.masking import mask, masked
from control.models import Activity
from control.tool_calls import Decision, ToolCall

KEPT = 500
_TRIM_EVERY = 50
_CHARACTERS = 2000


def record_call(log: Log, agent: str, call: ToolCall, decision: Decision) -> None:
    given = masked(call.input, _CHARACTERS)
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    number = sql.insert_activity(
        log.team_id,
        agent,
        log.now,
        mask(call.tool),
        "" if given is None else text,
        orjson.dumps(masked(call.paths or [], _CHARACTERS)).decode(),
        str(decision.cause or ""),
        mask(decision.reason) if decision.cause or decision.approval else "",
    )
    if number % _TRIM_EVERY == 0:
        calls = Activity.objects.filter(team_id=log.team_id, agent=agent)
        calls.filter(number__lte=number - KEPT).delete()
    log.to_wake.add(WATCHERS)
