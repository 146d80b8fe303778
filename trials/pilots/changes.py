"""Edits of the team during a pilot."""

from typing import Any, NamedTuple

from channels_core.text import listing

Data = dict[str, Any]


class Edit(NamedTuple):
    seq: int
    at: int
    author: str
    what: str
    spoils: str  # what it changed of that which the pilot is trying, if anything


def rules_changed(before: Data, after: Data) -> str:
    """Members may come and go, as they do in every hosted run."""
    stayed = before["members"].keys() & after["members"].keys()
    moved = sorted(
        name
        for name in stayed
        if _relations(before["members"][name], stayed) != _relations(after["members"][name], stayed)
    )
    changed = [
        words for key, words in _MEASURED_UNDER.items() if before.get(key, {}) != after.get(key, {})
    ]
    return ", ".join(changed + [f"the relations of {listing(moved, most=5)}"] * bool(moved))


# Besides the rules themselves, these decide what is a collision, a loop or a dead delivery.
_MEASURED_UNDER = {
    "mode": "the mode",
    "rules": "the routing rules",
    "gate": "the gate's rules",
    "loops": "the loop rules",
    "limits": "the limits",
}


def _relations(member: Data, among: set[str]) -> tuple[object, ...]:
    collaborators = member.get("collaborators")
    return (
        member.get("supervisor"),
        member.get("circle"),
        among.intersection(member.get("peers", ())),
        None if collaborators is None else among.intersection(collaborators),
    )
