"""The job that ends a wait, and tells whatever still fires."""

from alerts import store, waits
from alerts.notifying.agents import tell_agents, tell_of_bursts, tell_resolutions
from alerts.notifying.operator import MOST_GROUPS, send_digest, tell_operator
from alerts.routing.hiding import Hider
from alerts.routing.policy import policy_of
from channels_core import clock
from channels_core.log.transaction import Log, open_log

# An upload that has not ended by then died with its server. What it stored is told without it.
ABANDONED_AFTER = 30 * clock.SECOND


def release(team_id: int, wait: str) -> None:
    with open_log(team_id) as log:
        if wait.startswith(waits.DIGEST):
            send_digest(log, wait)
        elif wait == waits.BURST:
            tell_of_bursts(log, Hider(policy_of(log.roster), log.now))
        else:
            _release(log, wait)


def _release(log: Log, wait: str) -> None:
    waits.clear(log, wait)
    hider = Hider(policy_of(log.roster), log.now)
    for column, tell in (("agent_wait", tell_agents), ("operator_wait", tell_operator)):
        last = 0
        waiting = f"{column} = %s AND id > %s"
        while groups := store.groups_where(log, waiting, wait, last, limit=MOST_GROUPS):
            last = groups[-1].pk
            if wait == waits.UPLOAD and groups[-1].at > log.now - ABANDONED_AFTER:
                waits.end_by(log, wait, groups[-1].at + ABANDONED_AFTER)
                groups = [group for group in groups if group.at <= log.now - ABANDONED_AFTER]
            tell(log, groups, hider, waited=True)
            if len(groups) == MOST_GROUPS and wait != waits.INHIBITED:
                waits.end_by(log, wait, log.now)  # the rest in a transaction of its own
                break
    tell_resolutions(log, waited=True)
