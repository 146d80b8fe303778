"""One of an agent's five channels: who is on it, what may be sent there, and its pages."""

from django.utils.translation import gettext as _

from channels_core import rules
from channels_core.vocabulary import CHANNELS, Channel, Kind, Role, Route, Status
from web.live.regions import Viewer

_MAX_NAMED = 8


def counterparts(viewer: Viewer, agent: str) -> dict[str, str]:
    """Who is at the other end of each channel."""
    graph = viewer.roster.graph
    if agent not in graph.members:
        return dict.fromkeys(Channel, "")
    operators = (name for name in graph.humans if graph.members[name].role is not Role.VIEWER)
    humans = [name for name in operators if graph.may_steer(name, agent)]
    names: dict[str, list[str]] = {
        Channel.UPSTREAM: list(filter(None, [graph.supervisor(agent)])),
        Channel.SIDEWAYS: humans,
        Channel.DOWNSTREAM: graph.subordinates(agent),
        Channel.PEER: graph.peers(agent),
    }
    listed = {channel: _listed(viewer, found) for channel, found in names.items()}
    return {Channel.ALERT: _("systems"), **listed}


def _listed(viewer: Viewer, names: list[str]) -> str:
    shown = ", ".join(_("you") if name == viewer.name else name for name in names[:_MAX_NAMED])
    if len(names) > _MAX_NAMED:
        more = len(names) - _MAX_NAMED
        return _("%(names)s and %(count)s more") % {"names": shown, "count": more}
    return shown or _("nobody")


def sendable_kinds(viewer: Viewer, agent: str) -> dict[str, list[Kind]]:
    """What the viewer may send to the agent, by the channel on which it would arrive."""
    graph = viewer.roster.graph
    kinds: dict[str, list[Kind]] = {}
    if viewer.can_control and agent in graph.members:
        for kind in Kind:
            # An answer goes back the way its question came, so it can belong to both channels.
            for asked_on in (Route.REPLY, Route.REPORT) if kind is Kind.ANSWER else (None,):
                attempt = rules.Attempt(viewer.name, agent, kind, replied_on=asked_on)
                decision = rules.decide(graph, attempt)
                if decision.status is Status.ACCEPTED:
                    found = kinds.setdefault(decision.recipient_channel, [])
                    found += [] if kind in found else [kind]
    return kinds


def rights(viewer: Viewer, agent: str) -> str:
    """Differs whenever the page would show the viewer other controls."""
    sendable = sendable_kinds(viewer, agent).items()
    return " ".join([str(viewer.can_operate), *(f"{c}:{','.join(k)}" for c, k in sendable)])


def usual_kinds(viewer: Viewer, channel: Channel) -> list[Kind]:
    """The kinds that the team's rules let travel on a channel, in either direction."""
    carried = [viewer.roster.graph.kinds[route] for route in Route if channel in CHANNELS[route]]
    return [kind for kind in Kind if any(kind in kinds for kinds in carried)]
