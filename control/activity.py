"""The tool calls seen at the gate: each agent's latest, outside the channels and the log."""

import json
from typing import Any

import orjson

from channels_core import sql
from channels_core.errors import Forbidden
from channels_core.log.chain import REDACTED
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import MemberType
from channels_core.wakeups import WATCHERS
from control.gate.masking import mask, masked
from control.gate.tool_calls import Decision, ToolCall
from control.models import Activity
from control.notices import because

KEPT = 500
_PRUNE_EVERY = 50
_CHARACTERS = 2000


def note_call(log: Log, agent: str, call: ToolCall, decision: Decision) -> None:
    given = masked(call.input, _CHARACTERS)
    text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
    [(number,)] = sql.run(
        "INSERT INTO activity (team_id, agent, number, at, tool, input, paths, cause, reason) "
        "VALUES (%s, %s, (SELECT COALESCE(MAX(number), 0) + 1 FROM activity "
        "WHERE team_id = %s AND agent = %s), %s, %s, %s, %s, %s, %s) RETURNING number",
        *(log.team_id, agent) * 2,
        *(log.now, mask(call.tool), "" if given is None else text),
        orjson.dumps(masked(call.paths or [], _CHARACTERS)).decode(),
        str(decision.cause or ""),
        mask(decision.reason) if decision.cause or decision.approval else "",
    )
    if number % _PRUNE_EVERY == 0:
        sql.run(
            "DELETE FROM activity WHERE team_id = %s AND agent = %s AND number <= %s",
            *(log.team_id, agent, number - KEPT),
        )
    log.to_wake.add(WATCHERS)


def redact_activity(log: Log, seq: int, text: str) -> None:
    """A denial repeats what the operator gave as the reason for a pause."""
    if text:
        quoting = Activity.objects.filter(team_id=log.team_id, reason__endswith=because(mask(text)))
        quoting.update(reason=REDACTED)


def recent_activity(
    roster: Roster, actor: Actor, name: str, *, limit: int = 100, before: int | None = None
) -> list[dict[str, Any]]:
    """Newest first. For humans, or the agent itself."""
    if roster.admit(actor).type is not MemberType.HUMAN and name != actor.name:
        raise Forbidden(f"{actor.name} may read only its own activity.")
    rows = Activity.objects.filter(team_id=roster.team_id, agent=name)
    if not rows.exists():
        roster.member(name)  # raises for a stranger; a deactivated agent stays readable
    return [
        {
            "id": row.number,
            "at": row.at,
            "tool": row.tool,
            "input": row.input,
            "paths": orjson.loads(row.paths),
            "decision": "deny" if row.cause else "allow",
            "cause": row.cause or None,
            "reason": row.reason,
        }
        for row in rows.filter(number__lt=before or 2**62).order_by("-number")[:limit]
    ]
