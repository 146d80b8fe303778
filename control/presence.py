"""What each agent is doing, as far as its calls to the harness show."""

from typing import NamedTuple

from channels_core import clock, sql
from channels_core.log.transaction import Log
from channels_core.models import Member
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import AgentState, MemberType


class Presence(NamedTuple):
    state: AgentState
    seen_at: int | None
    lost: bool  # true under a pause too, which `state` would hide
    goal_seq: int | None


_WRITE_EVERY = 2 * clock.SECOND
_STILL_BUSY_FOR = 5 * clock.SECOND  # so that a brisk agent does not flicker between states
_IDLE_AFTER = clock.MINUTE

_written: dict[tuple[int, str], tuple[AgentState, int]] = {}


def touch(log: Log, agent: str, activity: AgentState) -> None:
    last, written_at = _written.get((log.roster.version, agent), (None, 0))
    if last is activity and 0 <= log.now - written_at < _WRITE_EVERY:
        return
    if len(_written) > 100_000:
        _written.clear()
    _written[log.roster.version, agent] = (activity, log.now)
    sql.run(
        "UPDATE channels_core_member SET activity = %s, seen_at = %s, "
        "acted_at = COALESCE(%s, acted_at) WHERE team_id = %s AND name = %s",
        *(str(activity), log.now, log.now if activity is AgentState.WORKING else None),
        *(log.team_id, agent),
    )
    if activity is AgentState.WORKING:  # activity renews leases, and revives none
        sql.run(
            "UPDATE lease SET expires_at = %s + ttl "
            "WHERE team_id = %s AND holder = %s AND expires_at > %s",
            *(log.now, log.team_id, agent, log.now),
        )


def declare(log: Log, actor: Actor, activity: AgentState) -> None:
    """An agent's own word: idle keeps it from being called lost, and working is a heartbeat."""
    log.roster.admit_agent(actor)
    # Always written: another process may have stored something else since this one last did.
    _written.pop((log.roster.version, actor.name), None)
    touch(log, actor.name, activity)


def team_presence(roster: Roster) -> dict[str, Presence]:
    agents = Member.objects.filter(team_id=roster.team_id, type=MemberType.AGENT, active=True)
    now, lost_after = clock.now(), roster.spec.limits.lost_after
    return {agent.name: presence_of(agent, now, lost_after) for agent in agents.order_by("pk")}


def presence_of(agent: Member, now: int, lost_after: int) -> Presence:
    silence = now - agent.seen_at if agent.seen_at else 0
    lost = silence > lost_after and agent.activity != AgentState.IDLE
    if agent.pause_seq:
        state = AgentState.PAUSED if agent.pause_met_at else AgentState.PAUSE_REQUESTED
    elif agent.seen_at is None:
        state = AgentState.NEW
    elif lost:
        state = AgentState.LOST
    elif silence > _IDLE_AFTER:
        state = AgentState.IDLE
    elif agent.activity == AgentState.WAITING and now - (agent.acted_at or 0) < _STILL_BUSY_FOR:
        state = AgentState.WORKING
    else:
        state = AgentState(agent.activity)
    return Presence(state, agent.seen_at, lost, agent.goal_seq)
