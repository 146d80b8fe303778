"""An agent's five channels as they stood at a given time."""

from audit.schemas import Number, Words
from audit.selectors.snapshot import get_snapshot
from channels_core.log.history import find_chain_start, list_channel_entries
from channels_core.teams.roster import find_agent, member_names
from channels_core.validation import Strict, parse
from channels_core.vocabulary import Channel, MemberType
from web.auth import TeamRequest
from web.live.regions import Context, Viewer
from web.messages.rows import message_rows
from web.pages import filled_query, page

_PANE_SIZE = 30


class SnapshotQuery(Strict):
    agent: Words = ""
    at: Number | None = None
    seq: Number | None = None  # or: just after this entry


class ReadOnlyViewer(Viewer):
    """Nobody can act on a snapshot, so its rows have no controls."""

    @property
    def can_operate(self) -> bool:
        return False


@page("audit/snapshot.html")
def snapshot_page(request: TeamRequest) -> Context:
    query = parse(SnapshotQuery, filled_query(request))
    viewer, team_id = ReadOnlyViewer(request.actor, request.roster), request.actor.team_id
    if not (agents := member_names(team_id, type=MemberType.AGENT)):
        return {}
    agent = find_agent(viewer.roster, query.agent or agents[0])
    snapshot = get_snapshot(viewer.roster, agent, query.at, query.seq)
    standing, chain_start = snapshot.standing_corrections(), find_chain_start(team_id)
    panes, end = [], snapshot.seq + 1
    for channel in Channel:
        found = list_channel_entries(team_id, agent.name, channel, limit=_PANE_SIZE + 1, before=end)
        shown = found[:_PANE_SIZE][::-1]
        seqs = {seq for entry in shown for seq in (entry.seq, entry.cites) if seq}
        receipts = snapshot.receipts(seqs, standing)
        withdrawn = {seq for seq, receipt in receipts.items() if receipt.withdrawn}
        rows = message_rows(viewer, shown)
        for row in rows:
            row.receipt, row.marks = receipts.get(row.entry.seq), None
            row.cited_withdrawn = row.entry.cites in withdrawn
        older = shown[0].seq if len(found) > _PANE_SIZE else None
        panes.append({"channel": channel.value, "rows": rows, "older": older})
    return {
        "viewer": viewer,
        "agents": agents,
        "agent": agent.name,
        "at": snapshot.at,
        "goal": snapshot.goal(),
        "standing": standing,
        "pause": snapshot.pause(),
        "panes": panes,
        "is_pruned": chain_start and snapshot.seq <= chain_start.seq,
    }
