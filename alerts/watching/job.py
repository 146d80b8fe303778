"""The recurring job that trails each team's log and presence. It writes only if there is news."""

import logging
from typing import NamedTuple

import orjson

from alerts import store, waits
from alerts.actions import resolve
from alerts.models import Group, Incident, Memo
from alerts.notifying import incidents
from alerts.notifying.agents import tell_agents
from alerts.notifying.operator import tell_operator
from alerts.routing.hiding import Hider, firing_facts
from alerts.routing.matcher import load_routing
from alerts.routing.policy import policy_of
from alerts.watching.causes import CAUSES, FADE_AFTER, LOST
from alerts.watching.raising import follow_record, own_alerts, raise_bursts, raise_own
from channels_core import clock
from channels_core.entry import load_entries
from channels_core.log.transaction import Log, open_log
from channels_core.models import Head, LogRow, Member
from channels_core.teams.roster import Roster, roster_at
from channels_core.validation import write_duration
from channels_core.vocabulary import HARNESS, Status
from control.selectors import team_presence

logger = logging.getLogger(__name__)

EVERY = 3 * clock.SECOND
_CURSOR = "watched to"
_FOR_EVER = 2**60
_RECORDS_AT_ONCE = 100
_KINDS = {"team.changed", *CAUSES, *(kind for c in CAUSES.values() for kind in c.ended_by)}


def prune() -> int:
    Memo.objects.filter(expires_at__lt=clock.now()).delete()
    return clock.now() + 10 * clock.MINUTE


def watch() -> int:
    live = Head.objects.filter(team__imported__isnull=True)
    heads = list(live.values_list("pk", "seq", "version"))
    memos = Memo.objects.filter(team_id__in=[head[0] for head in heads], key=_CURSOR)
    cursors = dict(memos.values_list("team_id", "value"))
    behind = False
    for team_id, seq, version in heads:
        try:
            if seq > int(cursors.get(team_id, 0)) or any(_changes(roster_at(team_id, version))):
                with open_log(team_id) as log:
                    behind |= _catch_up(log)
        except Exception:
            logger.exception("Could not watch team %s", team_id)  # the others must not wait
    return clock.now() + (0 if behind else EVERY)


class _Changes(NamedTuple):
    newly_lost: list[str]
    ended: list[tuple[int, str]]


def _changes(roster: Roster) -> _Changes:
    """What has come about through time passing, with no record to say so."""
    lost = {name: p.seen_at for name, p in team_presence(roster).items() if p.lost}
    gone = Member.objects.filter(team_id=roster.team_id, active=False)
    ended = []
    for pk, type, title, labels, last_at in own_alerts(roster.team_id).values_list(
        "pk", "group__type", "title", "labels", "last_at"
    ):
        agent = orjson.loads(labels).get("agent", "")
        if (
            (type == LOST and agent not in lost)
            or last_at + FADE_AFTER.get(type, _FOR_EVER) <= clock.now()
            or (agent and agent not in roster.spec.members and gone.filter(name=agent).exists())
        ):
            ended.append((pk, title))
    # Remembered apart from the alert, which must stay resolved if an operator resolves it.
    keys = {_lost_key(name): name for name in lost}
    for key, seen_at in Memo.objects.filter(team_id=roster.team_id, key__in=keys).values_list(
        "key", "value"
    ):
        if int(seen_at) == lost[keys[key]]:
            del keys[key]
    return _Changes(list(keys.values()), ended)


def _lost_key(agent: str) -> str:
    return f"lost {agent}"


def _catch_up(log: Log) -> bool:
    """True if there is more to read."""
    cursor, head = store.recall(log, _CURSOR) or 0, log.seq
    rows = LogRow.objects.filter(
        team_id=log.team_id, status=Status.RECORD, seq__gt=cursor, kind__in=_KINDS
    )
    records = load_entries(rows.order_by("seq")[:_RECORDS_AT_ONCE])
    for record in records:
        follow_record(log, record)
        if record.kind == "need.dismissed" and record.body == incidents.NEED:
            still_open = Incident.objects.filter(team_id=log.team_id, resolved_at=None)
            for incident in still_open.filter(seq=record.reply_to or 0):
                incidents.acknowledge(log, incident, record.sender)
    if any(record.kind == "team.changed" for record in records):
        _follow_edit(log)
    raise_bursts(log, cursor)
    _follow_presence(log)
    behind = len(records) == _RECORDS_AT_ONCE
    store.remember(log, _CURSOR, records[-1].seq if behind else head, _FOR_EVER)
    return behind


def _follow_presence(log: Log) -> None:
    newly_lost, ended = _changes(log.roster)
    for pk, title in ended:
        resolve(log, [pk], HARNESS, title)
    presence = team_presence(log.roster) if newly_lost else {}
    for name in newly_lost:
        silence = write_duration(log.roster.spec.limits.lost_after)
        raise_own(log, LOST, "error", f"{name} is lost: no sign of it for {silence}", name, name)
        store.remember(log, _lost_key(name), presence[name].seen_at, _FOR_EVER)


def _follow_edit(log: Log) -> None:
    """Hand on what a deactivated agent owned, and let out what the old settings held."""
    policy = policy_of(log.roster)
    orphans = Group.objects.filter(team_id=log.team_id, firing__gt=0).exclude(sender=HARNESS)
    to_agents, to_operator = [], []
    for group in orphans.exclude(owner__in=log.roster.graph.agents):
        verdict = policy.route(next(firing_facts(group, 1)))
        if verdict.owner == group.owner:
            continue
        if load_routing(group.verdict).operator == "never":
            to_operator.append(group)
        store.change([group], owner=verdict.owner, verdict=verdict.dump())
        Incident.objects.filter(pk=group.incident_id or 0).update(owner=verdict.owner)
        to_agents.append(group)
    hider = Hider(policy, log.now)
    tell_agents(log, to_agents, hider, waited=True)
    tell_operator(log, to_operator, hider, waited=True)
    held = Group.objects.filter(team_id=log.team_id)
    for wait in (waits.QUIET_HOURS, waits.INHIBITED):
        if held.filter(operator_wait=wait).exists():
            waits.end_by(log, wait, log.now)
