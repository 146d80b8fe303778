"""What each agent is doing, as far as its calls to the harness show."""

from channels_core import clock
from channels_core.log.transaction import Log
from channels_core.teams.roster import Actor
from channels_core.vocabulary import AgentState
from control import sql

_WRITE_EVERY = 2 * clock.SECOND

_written: dict[tuple[int, str], tuple[AgentState, int]] = {}


def record_activity(log: Log, agent: str, activity: AgentState) -> None:
    last, written_at = _written.get((log.roster.version, agent), (None, 0))
    if last is activity and 0 <= log.now - written_at < _WRITE_EVERY:
        return
    if len(_written) > 100_000:
        _written.clear()
    _written[log.roster.version, agent] = (activity, log.now)
    is_working = activity is AgentState.WORKING
    sql.update_presence(log.team_id, agent, str(activity), log.now, log.now if is_working else None)
    if is_working:
        sql.extend_leases(log.team_id, agent, log.now)


def declare_state(log: Log, actor: Actor, activity: AgentState) -> None:
    """An agent's own word: idle keeps it from being called lost, and working is a heartbeat."""
    log.roster.admit_agent(actor)
    # Always written: another process may have stored something else since this one last did.
    _written.pop((log.roster.version, actor.name), None)
    record_activity(log, actor.name, activity)
