"""One of an agent's five channels: who is on it, what may be sent there, and its pages."""

from re import escape
from typing import Annotated, NamedTuple

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from channels_core import rules
from channels_core.log.entry import Entry, entries
from channels_core.log.history import channel_page
from channels_core.models import LogRow
from channels_core.validation import Cleaned, Strict
from channels_core.vocabulary import CHANNELS, Channel, Kind, Role, Route, Status
from console.live.regions import Viewer

PAGE = 50
_MOST_NAMED = 8
# A filter looks through this many entries of the log at a time, so no one query runs long.
_SEARCHED = 50_000


class Filter(Strict):
    q: Annotated[str, Field(max_length=200), Cleaned] = ""
    kind: Kind | None = None
    refused: bool = False

    @property
    def where(self) -> Q:
        where = Q(status=Status.REFUSED) if self.refused else Q()
        if self.kind:
            where &= Q(kind=self.kind)
        if text := self.q.strip():
            body = Q(body__icontains=text) if text.isascii() else Q(body__regex=_any_case(text))
            where &= body | Q(sender__iexact=text)
        return where


def _any_case(text: str) -> str:
    """SQLite, and PostgreSQL in the C locale, ignore the case of ASCII letters only."""
    spellings = (sorted({char, char.lower(), char.upper()}) for char in text)
    return "".join(f"(?:{'|'.join(map(escape, each))})" for each in spellings)


class Page(NamedTuple):
    entries: list[Entry]  # oldest first
    edge: int | None  # where the next page in the same direction starts, if there is one


class Pane(NamedTuple):
    team_id: int
    agent: str
    channel: Channel
    filter: Filter

    def newest(self, where: Q, limit: int) -> list[Entry]:
        where &= self.filter.where
        return channel_page(self.team_id, self.agent, self.channel, limit=limit, where=where)

    def before(self, seq: int) -> Page:
        floor = max(seq - _SEARCHED, 0) if self.filter.where else 0
        found = self.newest(Q(seq__gte=floor, seq__lt=seq), PAGE + 1)
        edge = found[PAGE - 1].seq if len(found) > PAGE else floor
        return Page(found[:PAGE][::-1], edge or None)

    def after(self, seq: int, head: int) -> Page:
        ceiling = min(seq + _SEARCHED, head) if self.filter.where else head
        sides = self._sides(seq, ceiling)
        found = sorted(entry for side in sides for entry in entries(side[: PAGE + 1]))
        edge = found[PAGE - 1].seq if len(found) > PAGE else ceiling
        return Page(found[:PAGE], edge if edge < head else None)

    def count_after(self, seq: int, head: int, most: int) -> int:
        return sum(side.values("seq")[:most].count() for side in self._sides(seq, head))

    def _sides(self, seq: int, ceiling: int) -> list[QuerySet[LogRow]]:
        rows = LogRow.objects.filter(
            self.filter.where, team_id=self.team_id, seq__gt=seq, seq__lte=ceiling
        ).order_by("seq")
        return [
            rows.filter(sender=self.agent, sender_channel=self.channel),
            rows.filter(recipient=self.agent, recipient_channel=self.channel),
        ]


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
    listed = {str(channel): _listed(viewer, found) for channel, found in names.items()}
    return {Channel.ALERT.value: _("systems"), **listed}


def _listed(viewer: Viewer, names: list[str]) -> str:
    shown = ", ".join(_("you") if name == viewer.name else name for name in names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        more = len(names) - _MOST_NAMED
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
                ruling = rules.decide(graph, attempt)
                if ruling.status is Status.ACCEPTED:
                    found = kinds.setdefault(ruling.recipient_channel, [])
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
