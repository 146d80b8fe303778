"""What a model reads. Whatever a member wrote is in an envelope or escaped, so none is faked."""

from typing import Any

import orjson

from channels_core.messages.envelope import escape
from channels_core.text import join_names

INSTRUCTIONS = (
    "You are a member of a Fivewire team. whoami gives your goal and whom you may address. "
    "Call read_inbox between steps and before you finish, and acknowledge what you have read. "
    "Each message comes in an envelope that states its sender's authority over you."
)
PAUSED = "You are paused. Use no other tools until resumed. You may still answer a human."
_MOST_CONTACTS = 20  # clients cut long descriptions


def data(value: Any) -> str:
    return escape(orjson.dumps(value).decode())


def addressing(me: dict[str, Any]) -> str:
    known = me["contacts"]
    lines = [
        f"- {one['name']} ({one['type']}, {one['channel']}): {', '.join(one['kinds'])}"
        for one in known[:_MOST_CONTACTS]
    ]
    if len(known) > _MOST_CONTACTS:
        lines.append(f"- {len(known) - _MOST_CONTACTS} more, whom whoami lists")
    heading = f"You are {me['name']} in {me['team']}. You may address, with these kinds:"
    return "\n".join([heading, *(lines or ["- nobody yet"])])


def inbox(mail: dict[str, Any]) -> str:
    seqs = [message["seq"] for message in mail["messages"]]
    parts = [message["envelope"] for message in mail["messages"]]
    parts.append(
        f"These come again until you call acknowledge with seqs {seqs}." if seqs else "No messages."
    )
    if standing := [one["envelope"] for one in mail["standing"] if one["seq"] not in seqs]:
        parts += ["Still in force:", *standing]
    return "\n".join(parts)


def briefing(me: dict[str, Any]) -> str:
    facts = {
        name: me[name] for name in ("team", "name", "supervisor", "contacts", "leases", "work")
    }
    goal = f"Your goal:\n{me['goal']['envelope']}" if me["goal"] else "You have no goal yet."
    return "\n".join([data(facts), goal, *(one["envelope"] for one in me["standing"])])


def waiting(seqs: list[int]) -> str:
    return (
        f"A correction or question from a human is waiting (seq {join_names(map(str, seqs))}). "
        "Call read_inbox before you do anything else, and then acknowledge it."
    )
