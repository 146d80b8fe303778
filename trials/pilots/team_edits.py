"""Which edits of a team change the rules that a pilot is testing."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from channels_core.i18n import Joined, Sentence
from channels_core.text import join_names
from trials.verdicts import Translatable


class TeamEdit(NamedTuple):
    seq: int
    at: int
    author: str
    what: str  # the record's body
    spoils: Translatable  # the tested rules that it changed, if any


def describe_rule_changes(before: Mapping[str, Any], after: Mapping[str, Any]) -> str:
    """Members may come and go, as they do in every hosted run."""
    stayed = before["members"].keys() & after["members"].keys()
    moved = sorted(
        name
        for name in stayed
        if _relations(before["members"][name], stayed) != _relations(after["members"][name], stayed)
    )
    changed: list[str] = [
        words for key, words in _RULE_SECTIONS.items() if before.get(key, {}) != after.get(key, {})
    ]
    limits = before.get("limits", {}), after.get("limits", {})
    changed += [key for key in _DELIVERY_LIMITS if limits[0].get(key) != limits[1].get(key)]
    if moved:
        changed.append(Sentence("the relations of %(names)s", names=join_names(moved, most=5)))
    return Joined(", ", changed)


# Besides the rules themselves, these decide what is a collision or a loop.
_RULE_SECTIONS = {
    "mode": Sentence("the mode"),
    "rules": Sentence("the routing rules"),
    "gate": Sentence("the gate's rules"),
    "loops": Sentence("the loop rules"),
}
_DELIVERY_LIMITS = ("delivery_attempts", "redeliver_after")


def _relations(member: Mapping[str, Any], among: set[str]) -> tuple[object, ...]:
    collaborators = member.get("collaborators")
    return (
        member.get("supervisor"),
        member.get("circle"),
        among.intersection(member.get("peers", ())),
        None if collaborators is None else among.intersection(collaborators),
    )
