"""The app's jobs, and the recurring one that follows each team's log and presence."""

import logging

from alerts import holds, retention, sql, transport
from alerts.models import Group, Incident, Memo
from alerts.policy import Muter, get_policy
from alerts.services import agent_messages, dispatch, incidents, internal, receivers
from alerts.services.rate_limits import schedule_release
from channels_core import clock
from channels_core.entry import load_entries
from channels_core.jobs.queue import JobHandler
from channels_core.log.transaction import Log, open_log
from channels_core.models import Head, LogRow
from channels_core.teams.roster import roster_at
from channels_core.vocabulary import HARNESS, Status

logger = logging.getLogger(__name__)

_INTERVAL = 3 * clock.SECOND
_CURSOR = "watched to"
_RECORDS_PER_RUN = 100
_RESOLVING_KINDS = {kind for trigger in internal.TRIGGERS.values() for kind in trigger.resolved_by}
_KINDS = {"team.changed", *internal.TRIGGERS, *_RESOLVING_KINDS}


def watch_teams() -> int:
    """Opens a team's log only if something has changed."""
    live = Head.objects.filter(team__imported__isnull=True)
    heads = list(live.values_list("pk", "seq", "version"))
    memos = Memo.objects.filter(team_id__in=[head[0] for head in heads], key=_CURSOR)
    cursors = dict(memos.values_list("team_id", "value"))
    behind = False
    for team_id, seq, version in heads:
        try:
            has_new_entries = seq > int(cursors.get(team_id, 0))
            if has_new_entries or any(internal.find_timeouts(roster_at(team_id, version))):
                with open_log(team_id) as log:
                    behind |= _catch_up(log)
        except Exception:
            logger.exception("Could not watch team %s", team_id)  # the others must not wait
    return clock.now() + (0 if behind else _INTERVAL)


def _catch_up(log: Log) -> bool:
    """True if there is more to read."""
    cursor, head = sql.get_memo(log, _CURSOR) or 0, log.seq
    rows = LogRow.objects.filter(
        team_id=log.team_id, status=Status.RECORD, seq__gt=cursor, kind__in=_KINDS
    )
    records = load_entries(rows.order_by("seq")[:_RECORDS_PER_RUN])
    for record in records:
        internal.apply_triggers(log, record)
        if record.kind == "need.dismissed" and record.body == incidents.NEED:
            still_open = Incident.objects.filter(team_id=log.team_id, resolved_at=None)
            for incident in still_open.filter(seq=record.reply_to or 0):
                incidents.mark_acknowledged(log, incident, record.sender)
    if any(record.kind == "team.changed" for record in records):
        _apply_team_change(log)
    internal.raise_violation_bursts(log, cursor)
    internal.apply_timeouts(log)
    behind = len(records) == _RECORDS_PER_RUN
    sql.set_memo(log, _CURSOR, records[-1].seq if behind else head, Memo.FOREVER)
    return behind


def _apply_team_change(log: Log) -> None:
    """Reassign what a deactivated agent owned, and release what the old settings held."""
    policy, groups = get_policy(log.roster), Group.objects.filter(team_id=log.team_id)
    external = groups.filter(firing__gt=0).exclude(sender=HARNESS)
    to_agents, to_operator = [], []
    for group in external.exclude(owner__in=log.roster.graph.agents):
        routing = policy.route(next(sql.facts_in_group(group, 1)))
        if routing.owner == group.owner:
            continue
        if group.routing.operator == "never":
            to_operator.append(group)
        sql.update_groups([group], owner=routing.owner, verdict=routing.dump())
        Incident.objects.filter(pk=group.incident_id or 0).update(owner=routing.owner)
        to_agents.append(group)
    muter = Muter(policy, log.now)
    agent_messages.notify_agents(log, to_agents, muter, released=True)
    dispatch.notify_operator(log, to_operator, muter, released=True)
    for hold in (holds.QUIET_HOURS, holds.INHIBITED):
        if groups.filter(operator_wait=hold).exists():
            schedule_release(log, hold, log.now)


_SEND_LEASE = (transport.TIMEOUT_SECONDS + 10) * clock.SECOND
JOBS = {
    incidents.REMIND_JOB: JobHandler(incidents.repeat_or_escalate),
    receivers.SEND_JOB: JobHandler(receivers.send_queued, lease=_SEND_LEASE, pool="receivers"),
    holds.RELEASE_JOB: JobHandler(dispatch.release_hold),
    "alerts.prune": JobHandler(retention.delete_expired_memos, recurring=True),
    "alerts.watch": JobHandler(watch_teams, recurring=True),
}
