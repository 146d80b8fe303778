"""An agent's five channels as they stood at a past moment."""

from dataclasses import replace

from audit.past import Past
from audit.search.query import Number, Words
from audit.views.reading import audit_page, query_of
from channels_core import clock
from channels_core.errors import NotFound
from channels_core.log.history import find_chain_start, list_channel_entries, seq_at
from channels_core.sql import fetch_entries
from channels_core.teams.roster import member_names
from channels_core.validation import Strict
from channels_core.vocabulary import Channel, MemberType
from web.auth import TeamRequest
from web.errors import find_agent
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows

_ROWS = 30


class When(Strict):
    agent: Words = ""
    at: Number | None = None
    seq: Number | None = None  # or: just after this entry


class Onlooker(Viewer):
    """Nobody can act on the past, so its rows have no controls."""

    @property
    def can_operate(self) -> bool:
        return False


@audit_page("audit/moment.html")
def moment_page(request: TeamRequest) -> Context:
    viewer, when = Onlooker(request.actor, request.roster), query_of(request, When)
    team_id, agents = viewer.team_id, member_names(viewer.team_id, type=MemberType.AGENT)
    if not agents:
        return {}
    agent = find_agent(viewer, when.agent or agents[0])
    if when.seq is None:
        at = clock.now() if when.at is None else min(when.at, clock.now())
        past = Past(viewer.roster, agent, seq_at(team_id, at), at)
    elif entry := fetch_entries(team_id, [when.seq]).get(when.seq):
        past = Past(viewer.roster, agent, entry.seq, entry.at)
    else:
        raise NotFound(f"There is no entry {when.seq}.")
    standing, floor = past.standing(), find_chain_start(team_id)
    panes = []
    for channel in Channel:
        found = list_channel_entries(
            team_id, agent.name, channel, limit=_ROWS + 1, before=past.seq + 1
        )
        shown = found[:_ROWS][::-1]
        seqs = {seq for entry in shown for seq in (entry.seq, entry.cites) if seq}
        receipts = past.receipts(seqs, standing)
        withdrawn = {seq for seq, receipt in receipts.items() if receipt.withdrawn}
        rows = [
            replace(
                row,
                receipt=receipts.get(row.entry.seq),
                cited_withdrawn=row.entry.cites in withdrawn,
                marks=None,
            )
            for row in message_rows(viewer, shown)
        ]
        older = shown[0].seq if len(found) > _ROWS else None
        panes.append({"channel": channel.value, "rows": rows, "older": older})
    return {
        "viewer": viewer,
        "agents": agents,
        "agent": agent.name,
        "at": past.at,
        "goal": past.goal(),
        "standing": standing,
        "pause": past.pause(),
        "panes": panes,
        "is_pruned": floor and past.seq <= floor.seq,
    }
