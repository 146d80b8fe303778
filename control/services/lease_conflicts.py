"""Running into another agent's lease, at the gate or when asking for one."""

from channels_core import paths
from channels_core.log.transaction import Log
from channels_core.messages.notices import notify_members
from channels_core.teams.spec import fold_name
from channels_core.text import one_line
from control.lease_index import Claim, LeaseIndex, LeaseRow
from control.models import Lease
from control.sql import active_leases
from control.tool_calls import Cause, Decision, ToolCall


def check_leases(log: Log, agent: str, call: ToolCall) -> Decision | None:
    edits = (call.paths or call.names) and call.edits(log.roster.spec.gate)
    if not edits and not call.leases:
        return None
    live = active_leases(log.team_id, log.now)
    own = [lease for lease in live if lease.holder == agent]
    if lost := set(call.leases) - {lease.seq for lease in own}:
        reason = f"{agent} does not hold lease {min(lost)}: it has ended or moved. Take a new one."
        return Decision(Cause.LEASE, reason)
    if not edits or len(own) == len(live):
        return None
    touched: list[Claim] = [paths.parse_path(path) for path in call.paths or ()]
    index, conflicts = LeaseIndex(live), set[LeaseRow]()
    for each in {*touched, *map(fold_name, call.names)}:
        found = index.overlapping(each)
        has_share = any(lease.holder == agent for lease in found)
        conflicts.update(
            lease for lease in found if lease.holder != agent and not (lease.shared and has_share)
        )
    if not conflicts:
        return None
    return Decision(Cause.LEASE, report_conflict(log, agent, "change", sorted(conflicts)))


def report_conflict(log: Log, agent: str, verb: str, conflicts: list[LeaseRow]) -> str:
    """Alert both sides, once per lease and challenger. Returns the challenger's reason."""
    fresh: dict[str, list[LeaseRow]] = {}
    for lease in conflicts:
        if agent not in lease.challengers.split():
            row = Lease.objects.filter(team_id=log.team_id, seq=lease.seq)
            row.update(challengers=f"{lease.challengers} {agent}")
            fresh.setdefault(lease.holder, []).append(lease)
    for holder, leases in fresh.items():
        targets = one_line(", ".join(lease.target for lease in leases))
        title = f"{agent} tried to {verb} what {holder} has leased: {targets}"
        log.record("lease.conflict", agent, holder, ref=leases[0].seq, body=title)
        notify_members(log, [agent, holder], f"{title}. {_advice(log, agent, holder)}")
    first = conflicts[0]
    more = f", and {len(conflicts) - 1} more are in the way" if conflicts[1:] else ""
    return (
        f"{first.holder} holds {'a shared' if first.shared else 'the'} lease on {first.target} "
        f"(lease {first.seq}){more}. {_advice(log, agent, first.holder)}"
    )


def _advice(log: Log, agent: str, holder: str) -> str:
    graph = log.roster.graph
    if holder in graph.members and graph.are_peers(agent, holder):
        return "Settle it on the peer channel."
    return "Settle it by message, through a supervisor if need be."
