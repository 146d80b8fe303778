"""What a member needs in order to start, or to start again after losing its context."""

from typing_extensions import TypedDict

from channels_core import rules
from channels_core.messages import inbox
from channels_core.schemas import InboxMessage, MemberInfo, MemberStatus
from channels_core.teams.graph import Graph
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import CHANNELS, Kind, MemberType
from control.gate import approval_rules
from control.schemas import ApprovalOutline, LeaseInfo, WorkItem
from control.selectors import list_leases, list_work


class Contact(TypedDict):
    name: str
    type: MemberType
    about: str
    channel: str
    kinds: list[Kind]


class Briefing(MemberInfo, MemberStatus):
    team: str
    goal: InboxMessage | None
    contacts: list[Contact]
    leases: list[LeaseInfo]
    work: list[WorkItem]
    approval_rules: list[ApprovalOutline]


def get_briefing(roster: Roster, actor: Actor) -> Briefing:
    member = roster.admit(actor)
    graph = roster.graph
    return {
        "team": roster.name,
        "name": actor.name,
        "type": member.type,
        "role": member.role,
        "supervisor": member.supervisor,
        "goal": inbox.get_goal(roster.team_id, actor.name),
        "contacts": [_contact(graph, actor.name, to) for to in rules.contacts(graph, actor.name)],
        "leases": list_leases(roster, actor, actor.name),
        "work": list_work(roster, actor, actor.name),
        "approval_rules": approval_rules.outline_rules(roster.spec, actor.name),
        **inbox.member_status(roster, actor.name),
    }


def _contact(graph: Graph, sender: str, name: str) -> Contact:
    route = rules.find_route(graph, rules.Attempt(sender, name, Kind.INFO))
    return {
        "name": name,
        "type": graph.types[name],
        "about": graph.members[name].about,
        "channel": CHANNELS[route][0] if route else "",
        "kinds": rules.allowed_kinds(graph, sender, name),
    }
