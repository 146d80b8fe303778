"""Which tool calls need a human, by the team's rules. Nothing here reads the database."""

import hashlib
import json
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import Any, NamedTuple

from channels_core import paths
from channels_core.teams.safeguards import ApprovalRule
from channels_core.teams.spec import TeamSpec
from control.schemas import ApprovalOutline
from control.tool_calls import ToolCall, texts_in

MAX_ACTION_CHARACTERS = 256 * 1024


class Action(NamedTuple):
    """A call that needs a human."""

    rule: ApprovalRule
    digest: str
    tool: str
    text: str | None  # None if it is too long to be shown


def matching_action(spec: TeamSpec, agent: str, call: ToolCall) -> Action | None:
    rule = _matching_rule(spec, agent, call)
    if rule is None:
        return None
    action = {"tool": call.tool, "input": call.input, "paths": call.paths or []}
    action |= {"names": call.names} if call.names else {}
    digest = hashlib.sha256(json.dumps([agent, action], sort_keys=True).encode()).hexdigest()
    fits = len(json.dumps(action, ensure_ascii=False)) <= MAX_ACTION_CHARACTERS
    return Action(rule, digest, call.tool, format_action(action) if fits else None)


def _matching_rule(spec: TeamSpec, agent: str, call: ToolCall) -> ApprovalRule | None:
    plain = cache(_plain)  # once for each text, however many rules there are
    for rule in spec.approvals.rules:
        if (
            (not rule.agents or agent in rule.agents)
            and (not rule.tool or fnmatchcase(call.tool.lower(), rule.tool.lower()))
            and (not rule.paths or (call.edits(spec.gate) and _paths_fit(rule.paths, call)))
            and (not rule.input or _input_fits(rule.input, call, plain))
        ):
            return rule
    return None


def outline_rules(spec: TeamSpec, agent: str) -> list[ApprovalOutline]:
    """Enough of an agent's rules for its hooks to hold back, in an outage, whatever might fit."""
    return [
        {"tool": (rule.tool or "*").lower(), "under": [_plain_start(one) for one in rule.paths]}
        for rule in spec.approvals.rules
        if not rule.agents or agent in rule.agents
    ]


def _plain_start(pattern: str) -> str:
    anchor, *names = paths.literal_prefix(paths.parse_pattern(pattern))
    return anchor + "/".join(names)


def _paths_fit(patterns: list[str], call: ToolCall) -> bool:
    touched = [paths.parse_path(path) for path in call.paths or ()]
    return any(
        paths.patterns_overlap(paths.parse_pattern(one), other)
        for one in patterns
        for other in touched
    )


def _input_fits(wanted: str | dict[str, str], call: ToolCall, plain: Callable[[str], str]) -> bool:
    if isinstance(wanted, str):
        return _found(wanted, map(plain, call.texts))
    given = call.input if isinstance(call.input, dict) else {}
    for field, pattern in wanted.items():
        values = [value for name, value in given.items() if name.lower() == field.lower()]
        if not _found(pattern, map(plain, texts_in(values))):
            return False
    return True


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())


def _found(pattern: str, texts: Iterable[str]) -> bool:
    parts = [_plain(part) for part in pattern.split("*")]
    for rest in texts:
        for part in filter(None, parts):
            _, found, rest = rest.partition(part)
            if not found:
                break
        else:
            return True
    return False


def format_action(action: Any) -> str:
    """As JSON, with invisible characters spelled out so that they hide nothing."""
    text = json.dumps(action, indent=2, ensure_ascii=False)
    return "".join(c if c.isprintable() or c == "\n" else json.dumps(c)[1:-1] for c in text)
