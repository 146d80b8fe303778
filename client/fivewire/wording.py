"""What hooks and adapters tell a model besides envelopes."""

from typing import Any

OUTAGE = (
    "The Fivewire server cannot be reached. Tools still run, unless they may need an approval, "
    "but no message, pause or lease reaches you until it is back."
)
UNAPPROVED = "This call may need a human's approval, so it cannot run until the server is back."
PAUSED = "You can still answer a human with the Fivewire tools. Then end your turn."
STILL_PAUSED = "This agent was paused when the Fivewire server last answered, and stays paused."

_ESCAPES = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    | {bracket: f"&#{ord(bracket)};" for bracket in "\ufe64\ufe65\uff1c\uff1e"}
)


def plain(text: str, longest: int = 1000) -> str:
    """Text that members had a hand in, as one line that can pass for no envelope."""
    line = " ".join(text.split()).translate(_ESCAPES).encode(errors="replace")
    return line[:longest].decode(errors="ignore")


def situation(me: dict[str, Any], waiting: set[int]) -> list[str]:
    """What an agent must not lose with its context. What is `waiting` comes as mail anyway."""
    texts = [one["envelope"] for one in me["standing"] if one["seq"] not in waiting]
    if me["goal"] and me["goal"]["seq"] not in waiting:
        texts.append(f"Your current goal:\n{me['goal']['envelope']}")
    lists = {
        "You hold leases on": [
            lease["target"] + " (shared)" * lease["shared"] for lease in me["leases"]
        ],
        "Work that you hold or are offered": [
            f"{work['id']}, {work['title']} (held by {work['holder']})" for work in me["work"]
        ],
        "You may write to": [
            f"{one['name']} ({one['channel']}: {', '.join(one['kinds'])})" for one in me["contacts"]
        ],
    }
    texts += [f"{what}: {'; '.join(map(plain, items))}." for what, items in lists.items() if items]
    return [*texts, f"You are paused. {PAUSED}"] if me["paused"] else texts
