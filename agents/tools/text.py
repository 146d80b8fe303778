"""What a model reads from a tool. Members' text is in an envelope or escaped, so none is faked."""

import orjson

from agents import sql
from agents.briefing import get_briefing
from agents.providers.schemas import ToolResult, sanitize_json
from channels_core.messages.envelope import escape
from channels_core.schemas import Inbox
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.text import join_names

_MAX_CONTACTS = 20  # clients cut long descriptions
_MAX_OUTPUT = 20_000  # characters


def escaped_json(value: object) -> str:
    return escape(orjson.dumps(value).decode())


def output_result(text: str, status: str = "ok") -> ToolResult:
    cut = {"cut_short": True} if len(text) > _MAX_OUTPUT else {}
    return {"status": status, "output": sanitize_json(text[:_MAX_OUTPUT]), **cut}


def describe_contacts(roster: Roster, actor: Actor) -> str:
    contacts = get_briefing(roster, actor)["contacts"]
    lines = [
        f"- {one['name']} ({one['type']}, {one['channel']}): {', '.join(one['kinds'])}"
        for one in contacts[:_MAX_CONTACTS]
    ]
    if len(contacts) > _MAX_CONTACTS:
        lines.append(f"- {len(contacts) - _MAX_CONTACTS} more, whom whoami lists")
    heading = f"You are {actor.name} in {roster.name}. You may address, with these kinds:"
    return "\n".join([heading, *(lines or ["- nobody yet"])])


def describe_inbox(inbox: Inbox) -> str:
    seqs = [message["seq"] for message in inbox["messages"]]
    parts = [message["envelope"] for message in inbox["messages"]]
    parts.append(
        f"These come again until you call acknowledge with seqs {seqs}." if seqs else "No messages."
    )
    if standing := [one["envelope"] for one in inbox["standing"] if one["seq"] not in seqs]:
        parts += ["Still in force:", *standing]
    return "\n".join(parts)


def describe_member(roster: Roster, actor: Actor) -> str:
    me = get_briefing(roster, actor)
    shown = ("team", "name", "supervisor", "contacts", "leases", "work")
    facts = {name: value for name, value in me.items() if name in shown}
    goal = f"Your goal:\n{me['goal']['envelope']}" if me["goal"] else "You have no goal yet."
    return "\n".join([escaped_json(facts), goal, *(one["envelope"] for one in me["standing"])])


def list_reminders(actor: Actor, result: str) -> list[str]:
    """What an MCP result has to add: a human's unread messages that it lacks, and a pause."""
    reminders = []
    seqs = [s for s in sql.fetch_unread_sideways(actor) if f'<message seq="{s}"' not in result]
    if seqs:
        reminders.append(
            f"A correction or question from a human is waiting (seq {join_names(map(str, seqs))}). "
            "Call read_inbox before you do anything else, and then acknowledge it."
        )
    if actor.name in current_roster(actor.team_id).pauses:
        reminders.append(
            "You are paused. Use no other tools until resumed. You may still answer a human."
        )
    return reminders
