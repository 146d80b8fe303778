"""The team's messages as arrows between lanes, a page at a time."""

from typing import NamedTuple

from audit.schemas import TimelineQuery
from audit.selectors.log import get_timeline_page
from channels_core.entry import Entry
from channels_core.teams.graph import walk_agents
from channels_core.teams.roster import member_names
from channels_core.validation import parse
from channels_core.vocabulary import Channel
from web.auth import TeamRequest
from web.live.regions import Context
from web.pages import filled_query, page

_TIMELINE_SIZE = 100
_TOTAL_WIDTH, _MAX_LANE, _MIN_LANE = 560, 92, 20  # pixels


class Arrow(NamedTuple):
    entry: Entry
    start: int
    end: int

    @property
    def path(self) -> str:
        back = 1 if self.end < self.start else -1
        tip = self.end + 2 * back
        return f"M{self.start} 15H{tip}m{6 * back} -4l{-6 * back} 4l{6 * back} 4"


@page("audit/timeline.html")
def timeline_page(request: TeamRequest) -> Context:
    team_id, graph = request.actor.team_id, request.roster.graph
    query = parse(TimelineQuery, filled_query(request))
    shown, earlier, later = get_timeline_page(team_id, query, _TIMELINE_SIZE)
    # Only those who take part in this page get a lane, in the order of the team's chart.
    present = {name for entry in shown for name in (entry.sender, entry.recipient)}
    charted = [name for name in [*graph.humans, *dict(walk_agents(graph))] if name in present]
    lanes = charted + sorted(present.difference(charted))
    step = max(min(_TOTAL_WIDTH // max(len(lanes), 1), _MAX_LANE), _MIN_LANE)
    lane_x = {name: step // 2 + index * step for index, name in enumerate(lanes)}
    return {
        "query": query,
        "members": member_names(team_id),
        "lanes": [(name, lane_x[name], graph.types.get(name, "")) for name in lanes],
        "slanted": step < _MAX_LANE,
        "channels": list(Channel),
        "width": step * len(lanes),
        "rails": "".join(f"M{x} 0v30" for x in lane_x.values()),
        "arrows": [Arrow(entry, lane_x[entry.sender], lane_x[entry.recipient]) for entry in shown],
        "earlier": earlier,
        "later": later,
    }
