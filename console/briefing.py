"""What a member needs in order to start, or to start again after losing its context."""

from typing import Any

from channels_core import rules, sql
from channels_core.messages import envelope, inbox
from channels_core.models import Member
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import CHANNELS, Kind
from control.gate import approval_rules
from control.leases import list_leases
from control.work import list_work


def get_briefing(roster: Roster, actor: Actor) -> dict[str, Any]:
    member = roster.admit(actor)
    goal_seq = Member.objects.get(team_id=roster.team_id, name=actor.name).goal_seq
    goal = sql.fetch_entries(roster.team_id, [goal_seq])[goal_seq] if goal_seq else None
    graph = roster.graph
    return {
        "team": roster.name,
        "name": actor.name,
        "type": member.type,
        "role": member.role,
        "supervisor": member.supervisor,
        "goal": inbox.as_message(goal, envelope.render(goal)) if goal else None,
        "contacts": [_contact(graph, actor.name, to) for to in rules.contacts(graph, actor.name)],
        "leases": list_leases(roster, actor, actor.name),
        "work": list_work(roster, actor, actor.name),
        "approval_rules": approval_rules.outline(roster.spec, actor.name),
        **inbox.member_status(roster, actor.name),
    }


def _contact(graph: Graph, sender: str, name: str) -> dict[str, Any]:
    route = rules.find_route(graph, rules.Attempt(sender, name, Kind.INFO))
    return {
        "name": name,
        "type": graph.types[name],
        "about": graph.members[name].about,
        "channel": CHANNELS[route][0] if route else "",
        "kinds": rules.allowed_kinds(graph, sender, name),
    }
