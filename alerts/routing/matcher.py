"""Who is notified of an alert, and when. Pure functions that return their reasons."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import translate
from functools import cache, lru_cache
from typing import Literal

import orjson

from alerts.routing.config import Digest, Match, Owner, Rule
from alerts.routing.facts import Facts
from channels_core.teams.graph import Graph
from channels_core.validation import write_duration
from channels_core.vocabulary import HARNESS

SEVERITY_RANK = {"info": 0, "warning": 1, "error": 2, "critical": 3}

_BATCHED = {"operator": {"every": "15m", "or_count": 50}, "agent": "queue"}
_IMMEDIATE = {"operator": "now", "agent": "now"}
_DEFAULT_RULES: list[dict[str, object]] = [
    {"name": "critical", "match": {"severity": "critical"}, **_IMMEDIATE, "repeat": "1h"},
    {"name": "failures", "match": {"type": ["build.failed", "test.failed"]}, **_IMMEDIATE},
    {"name": "lint", "match": {"type": "lint.*"}, **_BATCHED},
    {"name": "harness", "match": {"source": HARNESS}, **_IMMEDIATE},
    {"name": "budgets", "match": {"type": "budget.*"}, **_IMMEDIATE},
    {"name": "errors", "match": {"severity": "error"}, **_IMMEDIATE},
    {"name": "everything else", **_BATCHED},
]


@dataclass(frozen=True)
class Routing:
    operator: Literal["now", "digest", "never"]
    agent: Literal["now", "queue", "never"]
    operator_rule: str
    agent_rule: str
    owner: str
    reason: str
    every: int | None
    or_count: int | None
    promote_rule: str | None
    promote_count: int | None
    promote_within: int | None
    repeat: int | None
    escalate_after: int | None

    def __hash__(self) -> int:
        return hash(self.reason)  # called for each alert, and a string caches its hash

    def dump(self) -> str:
        return orjson.dumps({k: v for k, v in vars(self).items() if v is not None}).decode()


@lru_cache(1024)
def load_routing(stored: str) -> Routing:
    return Routing(**dict.fromkeys(Routing.__annotations__) | orjson.loads(stored))


def max_severity(severities: Iterable[str]) -> str:
    return max(severities, key=SEVERITY_RANK.__getitem__)


@cache
def _defaults() -> list[tuple[str, Rule]]:
    return [(f"default ({rule['name']})", Rule.model_validate(rule)) for rule in _DEFAULT_RULES]


def with_defaults(rules: list[Rule]) -> list[tuple[str, Rule]]:
    named = [
        (f"rule {number}" + (f" ({rule.name})" if rule.name else ""), rule)
        for number, rule in enumerate(rules, 1)
    ]
    return named + _defaults()


@lru_cache(4096)
def _glob(pattern: str) -> Callable[[str], object]:
    # Only * and ? are special: brackets are common in test names and paths.
    return re.compile(translate(pattern.replace("[", "[[]")), re.IGNORECASE).match


def _globs_match(patterns: list[str] | None, *values: str) -> bool:
    return patterns is None or any(_glob(p)(value) for p in patterns for value in values if value)


def _path_matches(patterns: list[str] | None, path: str) -> bool:
    """Tools often give absolute paths, so a pattern may start at any folder."""
    if patterns is None:
        return True
    whole = [p.removeprefix("./") + ("*" if p.endswith("/") else "") for p in patterns]
    return _globs_match(whole + [f"*/{pattern}" for pattern in whole], path)


def could_match(match: Match, facts: Facts) -> bool:
    """Checks only what all the alerts of a group share."""
    return (
        (match.severity is None or SEVERITY_RANK[facts.severity] >= SEVERITY_RANK[match.severity])
        and _globs_match(match.type, facts.type)
        and _globs_match(match.source, facts.source, facts.sender)
        and _globs_match(match.branch, facts.branch)
    )


def matches(match: Match, facts: Facts) -> bool:
    return (
        could_match(match, facts)
        and _globs_match(match.title, facts.title)
        and _path_matches(match.path, facts.path)
        and all(_globs_match(wanted, facts.value(name)) for name, wanted in match.labels.items())
    )


def find_top_agent(graph: Graph) -> str:
    """Of the agents that no agent supervises, the one with the most below it."""
    agents = set(graph.agents)
    tops = [name for name in graph.agents if graph.supervisor(name) not in agents]
    return max(tops, key=lambda name: len(graph.subtree(name)), default="")


def find_owner(owners: list[Owner], facts: Facts, named: str, top: str) -> tuple[str, str]:
    if named:
        return named, f"{named} was named as its owner"
    if facts.sender == HARNESS:
        return "", "it is for the operator, so no agent owns it"
    for number, owner in enumerate(owners, 1):
        if matches(owner.match, facts):
            return owner.agent, f"{owner.agent} owns it by owners entry {number}"
    return top, f"{top} owns it as the top agent" if top else "the team has no agent"


def route(rules: list[tuple[str, Rule]], facts: Facts, owner: str, why_owner: str) -> Routing:
    """Each side is decided by the first matching rule that sets it."""
    for_operator: list[tuple[str, Rule]] = []
    operator, agent, agent_rule = None, None, ""
    for name, rule in rules:
        if not matches(rule.match, facts):
            continue
        if operator is None:
            for_operator.append((name, rule))
            operator = rule.operator
        if rule.agent and not agent:
            agent, agent_rule = rule.agent, name
        if operator and agent:
            break
    else:
        raise AssertionError("The last default rule matches every alert.")
    operator_rule = for_operator[-1][0]
    if operator == "never" and agent != "never" and not owner and facts.sender != HARNESS:
        operator, operator_rule = Digest(or_count=50), "the lack of an agent"
    digest = operator if isinstance(operator, Digest) else None
    promote_rule, promote = next(
        ((name, rule.promote) for name, rule in for_operator if rule.promote), (None, None)
    )
    when = f"digest every {write_duration(digest.every)}" if digest else operator
    if digest and digest.or_count:
        when = f"{when} or at {digest.or_count}"
    if promote:
        when = f"{when}, or now at {promote.count} in {write_duration(promote.within)}"
    return Routing(
        operator="digest" if isinstance(operator, Digest) else operator,
        agent=agent,
        operator_rule=operator_rule,
        agent_rule=agent_rule,
        owner=owner,
        reason=f"Operator: {when}, by {operator_rule}. "
        f"Agent: {agent}, by {agent_rule}; {why_owner}.",
        every=digest.every if digest else None,
        or_count=digest.or_count if digest else None,
        promote_rule=promote_rule,
        promote_count=promote.count if promote else None,
        promote_within=promote.within if promote else None,
        repeat=next((rule.repeat for _, rule in for_operator if rule.repeat), None),
        escalate_after=next((r.escalate_after for _, r in for_operator if r.escalate_after), None),
    )
