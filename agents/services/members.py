"""Who takes part in a run: members that it creates and later retires, or the team's own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import combinations, count
from string import ascii_lowercase
from typing import Any

from agents.models import Pattern, Run, Seat
from channels_core import needs
from channels_core.errors import Conflict, Invalid
from channels_core.log.transaction import Log
from channels_core.models import Member
from channels_core.team_changes import edit_team
from channels_core.teams.graph import Graph
from channels_core.teams.roster import server_actor
from channels_core.text import join_names, quoted


def check_existing_agents(log: Log, pattern: Pattern, names: Sequence[str]) -> None:
    """The team's graph has to allow the messages that the pattern needs."""
    graph = log.roster.graph
    for name in names:
        if name not in graph.agents:
            raise Invalid(
                f"agents: {quoted(name)} is no agent. Agents: {join_names(graph.agents)}."
            )
    for seat in Seat.objects.filter(team_id=log.team_id, name__in=names, taken=True):
        raise Conflict(f"agents: {seat.name} is in run {seat.run_id}. Stop that run first.")
    if pattern is Pattern.SUPERVISED:
        if len(found := find_roots(graph, names)) > 1:
            raise Invalid(
                f"agents: a supervised run is one tree, but {join_names(found)} have no supervisor "
                "among these agents."
            )
        return
    for one, other in combinations(names, 2):
        if not graph.are_peers(one, other):
            raise Invalid(f"agents: a {pattern} is among peers, and {one} and {other} are not.")


def find_roots(graph: Graph, names: Sequence[str]) -> list[str]:
    return [name for name in names if graph.supervisor(name) not in names]


def new_names(log: Log, prefix: str, size: int, pattern: Pattern) -> list[str]:
    """Letters, so that a name hints at no role."""
    endings = list(ascii_lowercase[:size])
    if pattern is Pattern.SUPERVISED:
        endings = ["lead", *endings[:-1]]
    stems = (prefix + "x" * clashes for clashes in count())
    members = Member.objects.filter(team_id=log.team_id)
    stem = next(s for s in stems if not members.filter(name__istartswith=f"{s}-").exists())
    return [f"{stem}-{ending}" for ending in endings]


def add_run_members(log: Log, run: Run, names: Sequence[str]) -> None:
    above = names[0] if run.pattern == Pattern.SUPERVISED else run.started_by
    add_circle(log, f"run-{run.pk}", dict.fromkeys(names, above) | {names[0]: run.started_by})


def add_circle(log: Log, circle: str, supervisors: Mapping[str, str]) -> None:
    """The harness adds them, since an operator may start a run but not edit the team."""

    def add(team: dict[str, Any]) -> None:
        for name, supervisor in supervisors.items():
            member = {"type": "agent", "supervisor": supervisor, "circle": circle}
            team["members"].setdefault(name, member)

    edit_team(log, server_actor(log.team_id), add)


def remove_members(log: Log, names: Sequence[str]) -> None:
    """Deactivate a run's members. Their history stays readable."""

    def remove(team: dict[str, Any]) -> None:
        for name in names:
            team["members"].pop(name, None)
            team.get("budgets", {}).get("agents", {}).pop(name, None)

    with suppress(Invalid):  # an admin has since tied them into the team, so they stay
        edit_team(log, server_actor(log.team_id), remove)
        close_questions(log, names)


def close_questions(log: Log, names: Sequence[str]) -> None:
    """Those who asked are no longer there to hear the answer."""
    waiting = needs.open_needs(log.team_id).filter(member__in=names)
    seqs = list(waiting.values_list("seq", flat=True))
    needs.close_needs(log, seqs, needs.QUESTION, needs.BLOCKER)
