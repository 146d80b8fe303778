"""The team's messages as arrows between lanes, a page at a time."""

from typing import NamedTuple

from django.db.models import QuerySet

from audit.search.query import Number, Words
from audit.views.reading import audit_page, query_of
from channels_core.entry import Entry, load_entries
from channels_core.log.history import head_seq, seq_at
from channels_core.models import LogRow
from channels_core.teams.graph import walk_agents
from channels_core.teams.roster import member_names
from channels_core.validation import Strict
from channels_core.vocabulary import Channel, Status
from web.auth import TeamRequest
from web.live.regions import Context

PAGE = 100
_ROOM, _WIDE, _NARROW = 560, 92, 20  # pixels: for all lanes, and for one


class Window(Strict):
    agent: Words = ""
    at: Number | None = None  # the page ends here
    before: Number | None = None
    after: Number | None = None


class Arrow(NamedTuple):
    entry: Entry
    start: int
    end: int

    @property
    def path(self) -> str:
        back = 1 if self.end < self.start else -1
        tip = self.end + 2 * back
        return f"M{self.start} 15H{tip}m{6 * back} -4l{-6 * back} 4l{6 * back} 4"


@audit_page("audit/timeline.html")
def timeline_page(request: TeamRequest) -> Context:
    team_id, graph, window = request.actor.team_id, request.roster.graph, query_of(request, Window)
    sources = _sources(team_id, window.agent)
    if window.after is not None:
        shown = _later(sources, window.after, PAGE)
    else:
        last = head_seq(team_id) if window.at is None else seq_at(team_id, window.at)
        shown = _earlier(sources, window.before or last + 1, PAGE)
    # Only those who take part in this page get a lane, in the order of the team's chart.
    present = {name for entry in shown for name in (entry.sender, entry.recipient)}
    charted = [name for name in [*graph.humans, *dict(walk_agents(graph))] if name in present]
    lanes = charted + sorted(present.difference(charted))
    step = max(min(_ROOM // max(len(lanes), 1), _WIDE), _NARROW)
    place = {name: step // 2 + index * step for index, name in enumerate(lanes)}
    first, last = (shown[0].seq, shown[-1].seq) if shown else (0, 0)
    return {
        "window": window,
        "members": member_names(team_id),
        "lanes": [(name, place[name], graph.types.get(name, "")) for name in lanes],
        "slanted": step < _WIDE,
        "channels": list(Channel),
        "width": step * len(lanes),
        "rails": "".join(f"M{x} 0v30" for x in place.values()),
        "arrows": [Arrow(entry, place[entry.sender], place[entry.recipient]) for entry in shown],
        "earlier": first if _earlier(sources, first, 1) else None,
        "later": last if shown and _later(sources, last, 1) else None,
    }


def _sources(team_id: int, member: str) -> list[QuerySet[LogRow]]:
    rows = LogRow.objects.filter(team_id=team_id).exclude(status=Status.RECORD)
    if not member:
        return [rows]
    # One short index scan each; an OR would sort the member's whole history.
    return [
        rows.filter(**{side: member, f"{side}_channel": channel})
        for side in ("sender", "recipient")
        for channel in [*Channel, ""]
    ]


def _earlier(sources: list[QuerySet[LogRow]], seq: int, most: int) -> list[Entry]:
    pages = (load_entries(rows.filter(seq__lt=seq).order_by("-seq")[:most]) for rows in sources)
    return sorted({entry for page in pages for entry in page})[-most:]


def _later(sources: list[QuerySet[LogRow]], seq: int, most: int) -> list[Entry]:
    pages = (load_entries(rows.filter(seq__gt=seq).order_by("seq")[:most]) for rows in sources)
    return sorted({entry for page in pages for entry in page})[:most]
