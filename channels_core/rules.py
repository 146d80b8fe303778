"""Routing and authority, as pure functions of the team's graph."""

from typing import NamedTuple

from channels_core.i18n import Sentence
from channels_core.teams.graph import Graph
from channels_core.text import join_names
from channels_core.vocabulary import (
    CHANNELS,
    DIRECTIVES,
    Channel,
    Kind,
    MemberType,
    Mode,
    Route,
    Status,
    Violation,
)

AGENT, HUMAN, SYSTEM = MemberType.AGENT, MemberType.HUMAN, MemberType.SYSTEM
_OBSERVABLE = {Violation.PEER_DIRECTIVE, Violation.UPWARD_DIRECTIVE, Violation.WRONG_KIND}


class Attempt(NamedTuple):
    sender: str
    recipient: str
    kind: Kind
    claims_identity: bool = False
    # The route of the message replied to, if that was an alert or came from the recipient.
    replied_on: str | None = None


class RuleDecision(NamedTuple):
    status: Status
    route: Route | None
    sender_channel: str
    recipient_channel: str
    violation: Violation | None = None
    reason: str = ""


def decide(graph: Graph, attempt: Attempt) -> RuleDecision:
    route = find_route(graph, attempt)
    channels = CHANNELS[route] if route else _channels_tried(graph, attempt)
    violation = _first_violation(graph, attempt, route)
    if violation is None:
        return RuleDecision(Status.ACCEPTED, route, *channels)
    between_agents = graph.types[attempt.sender] is graph.types[attempt.recipient] is AGENT
    observed = graph.mode is Mode.OBSERVE and violation in _OBSERVABLE and between_agents
    status = Status.FLAGGED if observed else Status.REFUSED
    return RuleDecision(
        status, route, *channels, violation, _reason(graph, attempt, route, violation)
    )


def find_route(graph: Graph, attempt: Attempt) -> Route | None:
    sender, recipient, kind, _, replied_on = attempt
    sender_type, recipient_type = graph.types[sender], graph.types[recipient]
    if recipient_type is SYSTEM or sender == recipient:
        return None
    if sender_type is SYSTEM:
        return Route.SIGNAL
    answers_sideways = kind is Kind.ANSWER and replied_on in (Route.STEER, Route.REPLY)

    if graph.supervisor(recipient) == sender:
        sideways = answers_sideways or kind in (Kind.CORRECTION, Kind.QUESTION)
        if sideways and sender_type is HUMAN and graph.may_steer(sender, recipient):
            return Route.STEER
        return Route.SUPERVISE
    if graph.supervisor(sender) == recipient:
        return Route.REPLY if answers_sideways and recipient_type is HUMAN else Route.REPORT
    if sender_type is AGENT and recipient_type is AGENT:
        return Route.PEER if graph.are_peers(sender, recipient) else None
    if sender_type is AGENT:
        return Route.REPLY if answers_sideways or graph.may_steer(recipient, sender) else None
    if recipient_type is AGENT and graph.may_steer(sender, recipient):
        return Route.STEER
    return None


def allowed_kinds(graph: Graph, sender: str, recipient: str) -> list[Kind]:
    routes = {kind: find_route(graph, Attempt(sender, recipient, kind)) for kind in Kind}
    return [kind for kind, route in routes.items() if route and kind in graph.kinds[route]]


def contacts(graph: Graph, sender: str) -> list[str]:
    """Everyone to whom `sender` has a route."""
    return [name for name in graph.members if find_route(graph, Attempt(sender, name, Kind.INFO))]


def _listed_contacts(graph: Graph, sender: str) -> str:
    """Once for each graph, since it looks at every member."""
    if sender not in graph.listed_contacts:
        graph.listed_contacts[sender] = join_names(contacts(graph, sender), most=20)
    return graph.listed_contacts[sender]


def _first_violation(graph: Graph, attempt: Attempt, route: Route | None) -> Violation | None:
    kind, sender_type = attempt.kind, graph.types[attempt.sender]
    if attempt.claims_identity or (kind is Kind.EVENT and sender_type is AGENT):
        return Violation.CLAIMED_IDENTITY
    if kind is Kind.CORRECTION and sender_type is not HUMAN:
        return Violation.FORGED_SIDEWAYS
    answers_alert = kind is Kind.ANSWER and attempt.replied_on == Route.SIGNAL
    if answers_alert or graph.types[attempt.recipient] is SYSTEM:
        return Violation.ALERT_REPLY
    if route is None:
        return Violation.NO_ROUTE
    if kind in graph.kinds[route]:
        unasked = route is Route.REPLY and kind is Kind.ANSWER and attempt.replied_on != Route.STEER
        return Violation.WRONG_KIND if unasked else None
    if kind in DIRECTIVES and route is Route.PEER:
        return Violation.PEER_DIRECTIVE
    if kind in DIRECTIVES and route is Route.REPORT:
        return Violation.UPWARD_DIRECTIVE
    return Violation.WRONG_KIND


def _channels_tried(graph: Graph, attempt: Attempt) -> tuple[str, str]:
    """Where the console shows a message that had no route."""
    sender, recipient = attempt.sender, attempt.recipient
    types = (graph.types[sender], graph.types[recipient])
    if SYSTEM in types:
        return Channel.ALERT, ""
    if HUMAN in types:
        return CHANNELS[Route.STEER]
    if sender in graph.ancestors(recipient):
        return CHANNELS[Route.SUPERVISE]
    if recipient in graph.ancestors(sender):
        return CHANNELS[Route.REPORT]
    return Channel.PEER, "" if sender == recipient else Channel.PEER


def _reason(graph: Graph, attempt: Attempt, route: Route | None, violation: Violation) -> str:
    """Why, and what to do instead, in words that a model can act on."""
    recipient, kind = attempt.recipient, attempt.kind
    match violation:
        case Violation.CLAIMED_IDENTITY if attempt.claims_identity:
            return (
                "The token decides the sender and the team's graph decides the channel. "
                "Leave out 'sender', 'from' and 'channel'."
            )
        case Violation.ALERT_REPLY:
            return (
                "An alert is a fact, and a system cannot be answered. "
                "Handle it, and report to your supervisor if that is needed."
            )
        case Violation.NO_ROUTE:
            known = _listed_contacts(graph, attempt.sender)
            return Sentence(
                "%(sender)s has no route to %(recipient)s, and may address: %(known)s.",
                sender=attempt.sender,
                recipient=recipient,
                known=known,
            )
        case Violation.CLAIMED_IDENTITY:
            why = "Only a system sends an event."
        case Violation.FORGED_SIDEWAYS:
            why = "Only a human sends a correction."
        case Violation.PEER_DIRECTIVE:
            why = f"{recipient} is a peer, and peers give each other no {kind}s."
        case Violation.UPWARD_DIRECTIVE:
            why = f"{recipient} is the supervisor, and takes no {kind}s from below."
        case Violation.WRONG_KIND if route and kind in graph.kinds[route]:
            return f"An answer to {recipient} needs 'reply_to': the seq of their sideways message."
        case Violation.WRONG_KIND:
            why = f"The {route} route does not carry '{kind}'."
    kinds = join_names(allowed_kinds(graph, attempt.sender, recipient))
    return f"{why} Kinds allowed to {recipient}: {kinds}."
