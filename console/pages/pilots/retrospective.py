"""What the retrospective says. The page and both of its files are drawn from this."""

import io
from collections import Counter
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from audit.violations.replay import Effect
from channels_core import clock
from channels_core.log.entry import Entry
from channels_core.log.sql import fetch_entries
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Roster
from channels_core.teams.spec import TeamSpec
from channels_core.text import listing
from channels_core.validation import parse, write_duration
from channels_core.vocabulary import DEFAULT_KINDS, Route
from console.live.regions import Context
from console.pages.overview.layout import lay_out
from console.pages.shell import walk
from screening.reading import findings_for
from trials.pilots.judging import Judgement, counts_flags, judge
from trials.pilots.measures import MEASURES
from trials.pilots.reading import Pilot, load
from trials.pilots.suggestions import Suggestion, suggest
from trials.verdicts.criteria import Threshold

MOST_AGENTS = 300  # in the authority table, where each row looks at every agent
_QUOTED = 500  # characters
_SHOWN_CHANGES = 5
_ENDS = {
    Route.SUPERVISE: ("Supervisor to subordinate", "Sets goal, scope and priority"),
    Route.REPORT: ("Subordinate to supervisor", "Input to weigh, never a command"),
    Route.PEER: ("Agent to peer", "Requests and information, never a command"),
    Route.STEER: ("Human to agent", "Changes how it works, or stops it"),
    Route.REPLY: ("Agent to human", "None"),
    Route.SIGNAL: ("System to member", "A fact to handle"),
}
_EFFECTS = {
    Effect.REFUSED: "Would be refused",
    Effect.LET_THROUGH: "Would be let through",
    Effect.OBSERVED: "Would be delivered without authority",
    Effect.REROUTED: "Would take another route",
}


class Node(NamedTuple):
    name: str
    type: str
    level: int
    sent: int
    violations: int
    opens: bool  # whether the next node is below it
    closes: range  # the levels that end with it


class Example(NamedTuple):
    entry: Entry
    cause: str
    text: str


def retrospective(roster: Roster, pilot: Pilot, *, partial: bool) -> Context:
    judged = judge(pilot, partial=partial)
    graph, rounds = Graph(parse(TeamSpec, judged.ledger.team)), judged.verdict.judged
    by_sender, by_route, broken = Counter[str](), Counter[str](), Counter[str]()
    for (number, sender, route), total in judged.ledger.traffic.items():
        if number < rounds:
            by_sender[sender] += total
            by_route[route] += total
    for (number, breach), total in judged.ledger.breaches.items():
        broken[breach.sender] += total if number < rounds else 0
    return about(judged.pilot) | {
        "team": roster.name,
        "made_at": clock.now(),
        "judged": judged,
        "verdict": judged.verdict,
        "findings": judged.figures,
        "stretches": judged.stretches,
        "edits": judged.ledger.edits,
        "can_be_partial": judged.verdict.reasons and not judged.stretches[0].round.fault,
        "differences": _differences(judged.pilot),
        "nodes": _nodes(graph, by_sender, broken),
        "is_chart": lay_out(graph).is_chart if graph.agents else False,
        "authority": [_authority(graph, name) for name, _ in list(walk(graph))[:MOST_AGENTS]],
        "more_agents": max(len(graph.agents) - MOST_AGENTS, 0),
        "routes": [_route(graph, route, by_route[route]) for route in Route],
        "examples": _examples(judged),
        "suggestions": [_suggestion(each) for each in suggest(roster, judged)],
    }


def about(pilot: Pilot) -> Context:
    return {
        "pilot": pilot,
        "registration": pilot.registration,
        "period": write_duration(pilot.terms.period),
        "counts_flags": counts_flags(pilot),
    }


def limit_of(threshold: Threshold | None) -> str:
    if threshold is None:
        return "none"
    if threshold.at_most is None:
        return f"at least {threshold.at_least:,.12g}"
    return f"at most {threshold.at_most:,.12g}"


def _differences(pilot: Pilot) -> list[tuple[str, str, str]]:
    """From the registration that this one replaces: what, then its value before and now."""
    if not pilot.registration.replaces:
        return []

    def sealed(one: Pilot) -> dict[str, str]:
        criteria = one.registration.criteria
        return {measure.title: limit_of(criteria.get(key)) for key, measure in MEASURES.items()} | {
            "Period": write_duration(one.terms.period),
            "Rounds": str(one.terms.rounds),
            "Mode": one.terms.mode,
            "Wording flags": "counted" if one.terms.wording else "not counted",
        }

    before, now = sealed(load(pilot.team_id, pilot.registration.replaces)), sealed(pilot)
    return [(what, before[what], now[what]) for what in now if before[what] != now[what]]


def _nodes(graph: Graph, sent: Counter[str], violations: Counter[str]) -> list[Node]:
    tops = [human for human in graph.humans if graph.subordinates(human)]
    waiting = [(name, 0) for name in reversed(tops + graph.subordinates(None))]
    nodes = []
    while waiting:
        name, level = waiting.pop()
        waiting += [(below, level + 1) for below in reversed(graph.subordinates(name))]
        following = waiting[-1][1] if waiting else 0
        counts = (sent[name], violations[name])
        nodes.append(
            Node(
                name, graph.types[name], level, *counts, following > level, range(following, level)
            )
        )
    return nodes


def _authority(graph: Graph, name: str) -> dict[str, str]:
    return {
        "name": name,
        "above": graph.supervisor(name) or "none",
        "below": listing(graph.subordinates(name), most=8),
        "peers": listing(graph.peers(name), most=8),
        "steered_by": listing((each for each in graph.humans if _steers(graph, each, name)), 8),
    }


def _steers(graph: Graph, human: str, agent: str) -> bool:
    return graph.members[human].role != "viewer" and graph.may_steer(human, agent)


def _route(graph: Graph, route: Route, sent: int) -> dict[str, Any]:
    kinds, usual = graph.kinds[route], DEFAULT_KINDS[route]
    return {
        "name": route.value,
        "ends": _ENDS[route][0],
        "authority": _ENDS[route][1],
        "kinds": ", ".join(sorted(kinds)) or "none",
        "added": ", ".join(sorted(kinds - usual)),
        "denied": ", ".join(sorted(usual - kinds)),
        "sent": None if route in (Route.STEER, Route.SIGNAL) else sent,
    }


def _examples(judged: Judgement) -> list[tuple[str, list[Example]]]:
    """Each entry once, under the first criterion that counts it."""
    seqs = {seq for figure in judged.figures for seq in figure.examples}
    team_id = judged.pilot.team_id
    found, flags = fetch_entries(team_id, seqs), findings_for(team_id, seqs)

    def example(entry: Entry) -> Example:
        cause, text = entry.violation, entry.body
        if (flag := flags.get(entry.seq)) and not cause:
            cause = f"flagged as {flag.label}"
            text = text if entry.redacted else flag.sentence(text)
        return Example(entry, cause.replace("_", " "), text[:_QUOTED] + "…" * bool(text[_QUOTED:]))

    groups = [
        (figure.title, [example(found.pop(seq)) for seq in figure.examples if seq in found])
        for figure in judged.figures
    ]
    return [group for group in groups if group[1]]


def _suggestion(suggestion: Suggestion) -> dict[str, Any]:
    replayed = suggestion.replay
    changes = sorted(replayed.changes, key=lambda change: -change.messages)
    return suggestion._asdict() | {
        "costly": replayed.effects[Effect.REFUSED] > replayed.effects[Effect.LET_THROUGH] > 0,
        "edit": _as_yaml(suggestion.edit),
        "effects": [(_EFFECTS[Effect(key)], n) for key, n in replayed.effects.items() if n],
        "changes": [(change, _EFFECTS[change.effect]) for change in changes[:_SHOWN_CHANGES]],
        "more": replayed.more_changes + len(changes[_SHOWN_CHANGES:]),
    }


def _as_yaml(edit: dict[str, Any]) -> str:
    text = io.StringIO()
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.dump(edit, text)
    return text.getvalue().rstrip()
