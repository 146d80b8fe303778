"""The content of a pilot's retrospective, shared by its page and both of its files."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from audit.schemas import Effect
from channels_core import clock
from channels_core.entry import Entry
from channels_core.i18n import translated
from channels_core.sql import fetch_entries
from channels_core.teams.graph import Graph, walk_agents
from channels_core.teams.roster import Roster
from channels_core.teams.spec import TeamSpec
from channels_core.teams.team_file import write_yaml
from channels_core.text import join_names
from channels_core.validation import parse, write_duration
from channels_core.vocabulary import DEFAULT_KINDS, Route
from screening.selectors import findings_for
from trials.pilots.measures import MEASURES
from trials.pilots.team_edits import TeamEdit
from trials.schemas.pilots import CheckResult, Pilot, Suggestion
from trials.selectors.pilot_checks import compute_check
from trials.selectors.pilot_results import counts_flags
from trials.selectors.pilots import get_pilot
from trials.services.pilots import end_pilot_if_due
from trials.verdicts import Threshold
from web.labels import ROUTE_ENDS, label
from web.live.regions import Context
from web.team_layout import layout_team

MAX_AGENTS = 300  # in the authority table, where each row looks at every agent
_QUOTED = 500  # characters
_SHOWN_CHANGES = 5
_SHOWN_EDITS = 20
_AUTHORITY = {
    Route.SUPERVISE: gettext_lazy("Sets goal, scope and priority"),
    Route.REPORT: gettext_lazy("Input to weigh, never a command"),
    Route.PEER: gettext_lazy("Requests and information, never a command"),
    Route.STEER: gettext_lazy("Changes how it works, or stops it"),
    Route.REPLY: gettext_lazy("None"),
    Route.SIGNAL: gettext_lazy("A fact to handle"),
}
_EFFECTS = {
    Effect.REFUSED: gettext_lazy("Would be refused"),
    Effect.LET_THROUGH: gettext_lazy("Would be allowed"),
    Effect.OBSERVED: gettext_lazy("Would be delivered without authority"),
    Effect.REROUTED: gettext_lazy("Would take another route"),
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


def fresh_retrospective(roster: Roster, pilot: Pilot, *, partial: bool) -> Context:
    """From a fresh check, which reads the whole chain."""
    pilot = end_pilot_if_due(pilot)
    return retrospective_context(compute_check(roster, pilot, partial), roster, pilot)


def retrospective_context(
    result: CheckResult, roster: Roster, pilot: Pilot, is_final: bool = False
) -> Context:
    graph, by_route = Graph(parse(TeamSpec, result.team)), Counter(result.by_route)
    agents = [name for name, _depth in walk_agents(graph)]
    return pilot_context(pilot) | {
        "team": roster.name,
        "result": result,
        "is_final": is_final,
        "verdict": result.verdict,
        "findings": result.measurements,
        "spans": result.spans,
        "edits": _edits(pilot, result),
        "can_be_partial": result.verdict.reasons and not result.spans[0].round.fault,
        "differences": _differences(pilot),
        "nodes": _nodes(graph, Counter(result.by_sender), Counter(result.violations)),
        "is_chart": layout_team(graph).is_chart if graph.agents else False,
        "authority": [_authority(graph, name) for name in agents[:MAX_AGENTS]],
        "more_agents": max(len(graph.agents) - MAX_AGENTS, 0),
        "routes": [_route(graph, route, by_route[route]) for route in Route],
        "examples": _examples(pilot, result),
        "suggestions": [_suggestion(each) for each in result.suggestions],
    }


def pilot_context(pilot: Pilot) -> Context:
    return {
        "pilot": pilot,
        "registration": pilot.registration,
        "period": write_duration(pilot.terms.period),
        "counts_flags": counts_flags(pilot),
    }


def format_threshold(threshold: Threshold | None) -> str:
    if threshold is None:
        return _("none")
    if threshold.at_most is None:
        return _("at least %(limit)s") % {"limit": f"{threshold.at_least:,.12g}"}
    return _("at most %(limit)s") % {"limit": f"{threshold.at_most:,.12g}"}


def _differences(pilot: Pilot) -> list[tuple[str, str, str]]:
    """From the registration that this one replaces: what, then its value before and now."""
    if not pilot.registration.replaces:
        return []

    def sealed(one: Pilot) -> dict[str, str]:
        criteria = one.registration.criteria
        return {
            translated(measure.title): format_threshold(criteria.get(key))
            for key, measure in MEASURES.items()
        } | {
            _("Period"): write_duration(one.terms.period),
            _("Rounds"): str(one.terms.rounds),
            _("Mode"): label(one.terms.mode),
            _("Screening flags"): _("counted") if one.terms.wording else _("not counted"),
        }

    before, now = sealed(get_pilot(pilot.team_id, pilot.registration.replaces)), sealed(pilot)
    return [(what, before[what], now[what]) for what in now if before[what] != now[what]]


def _nodes(graph: Graph, sent: Counter[str], violations: Counter[str]) -> list[Node]:
    tops = [human for human in graph.humans if graph.subordinates(human)]
    waiting = [(name, 0) for name in reversed(tops + graph.subordinates(None))]
    nodes = []
    while waiting:
        name, level = waiting.pop()
        waiting += [(below, level + 1) for below in reversed(graph.subordinates(name))]
        following = waiting[-1][1] if waiting else 0
        opens, closes = following > level, range(following, level)
        counts = sent[name], violations[name]
        nodes.append(Node(name, graph.types[name], level, *counts, opens, closes))
    return nodes


def _authority(graph: Graph, name: str) -> dict[str, str]:
    operators = (human for human in graph.humans if graph.members[human].role != "viewer")
    return {
        "name": name,
        "above": graph.supervisor(name) or _("none"),
        "below": _list_names(graph.subordinates(name)),
        "peers": _list_names(graph.peers(name)),
        "steered_by": _list_names([human for human in operators if graph.may_steer(human, name)]),
    }


def _list_names(names: list[str]) -> str:
    return translated(join_names(names, most=8))


def _route(graph: Graph, route: Route, sent: int) -> Context:
    kinds, usual = graph.kinds[route], DEFAULT_KINDS[route]
    return {
        "name": label(route),
        "ends": ROUTE_ENDS[route],
        "authority": _AUTHORITY[route],
        "kinds": _kind_labels(kinds) or _("none"),
        "added": _kind_labels(kinds - usual),
        "denied": _kind_labels(usual - kinds),
        "sent": None if route in (Route.STEER, Route.SIGNAL) else sent,
    }


def _edits(pilot: Pilot, result: CheckResult) -> list[TeamEdit]:
    found = fetch_entries(pilot.team_id, [edit.seq for edit in result.edits[:_SHOWN_EDITS]])
    return [e._replace(what=found[e.seq].body) if e.seq in found else e for e in result.edits]


def _kind_labels(kinds: Iterable[str]) -> str:
    return ", ".join(map(label, sorted(kinds)))


def _examples(pilot: Pilot, result: CheckResult) -> list[tuple[str, list[Example]]]:
    """Each entry once, under the first criterion that counts it."""
    seqs = {seq for measurement in result.measurements for seq in measurement.examples}
    found, flags = fetch_entries(pilot.team_id, seqs), findings_for(pilot.team_id, seqs)

    def example(entry: Entry) -> Example:
        cause, text = label(entry.violation), entry.body
        if (flag := flags.get(entry.seq)) and not cause:
            cause = _("flagged as %(label)s") % {"label": label(flag.label)}
            text = text if entry.redacted else flag.sentence(text)
        return Example(entry, cause, text[:_QUOTED] + "…" * bool(text[_QUOTED:]))

    groups = [
        (each.title, [example(found.pop(seq)) for seq in each.examples if seq in found])
        for each in result.measurements
    ]
    return [group for group in groups if group[1]]


def _suggestion(suggestion: Suggestion) -> Context:
    replayed = suggestion.replay
    changes = sorted(replayed.changes, key=lambda change: -change.messages)
    return suggestion._asdict() | {
        "costly": replayed.effects[Effect.REFUSED] > replayed.effects[Effect.LET_THROUGH] > 0,
        "edit": write_yaml(suggestion.edit).rstrip(),
        "effects": [(_EFFECTS[Effect(key)], n) for key, n in replayed.effects.items() if n],
        "changes": [(change, _EFFECTS[change.effect]) for change in changes[:_SHOWN_CHANGES]],
        "more": replayed.more_changes + len(changes[_SHOWN_CHANGES:]),
    }


def format_utc(at: int) -> str:
    return f"{clock.as_datetime(at):%Y-%m-%d %H:%M} UTC"
