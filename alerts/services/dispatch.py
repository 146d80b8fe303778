"""Dispatch to the operator: as an incident, in a digest, or when a hold is released."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from alerts import holds, sql
from alerts.formats.report import hash_key
from alerts.holds import Hold
from alerts.models import Group
from alerts.policy import Muter, get_policy
from alerts.routing.config import quiet_until
from alerts.routing.matcher import Routing
from alerts.services import agent_messages, incidents, rate_limits
from alerts.services.rate_limits import exceeds_rate, hold_groups, schedule_release
from alerts.summaries import count_firing
from channels_core import clock
from channels_core.log.transaction import Log, open_log

_MAX_GROUPS = 2500  # in one notification, which bounds how long a message waits behind it


def notify_operator(
    log: Log, groups: Sequence[Group], muter: Muter, released: bool = False
) -> None:
    """Groups that are `released` from a hold go out together, and are not rate limited again."""
    immediate: dict[tuple[object, ...], list[Group]] = defaultdict(list)
    digests: dict[str, list[Group]] = defaultdict(list)
    storms: dict[tuple[object, ...], list[Group]] = defaultdict(list)
    for group in groups:
        routing = group.routing
        if routing.operator == "never":
            sql.update_groups([group], operator_wait="")
        elif _hold_if_muted(log, group, routing, muter):
            continue
        elif group.incident_id:
            storms[_kind(group)].append(group)
        elif routing.operator == "digest":
            digests[holds.digest_hold(routing.every, routing.or_count)].append(group)
        else:
            reminders = (routing.repeat, routing.escalate_after)
            place = () if released else (group.source, group.branch, group.commit)
            immediate[_kind(group), reminders, place].append(group)
    for key, together in immediate.items():
        cause, within = ("", 0) if released else _dedup_key(key, together)
        if cause and incidents.join_incident(log, cause, together, within):
            continue
        if not released and _is_storm(log, together[0]):
            incidents.add_to_storm(log, hash_key(holds.STORM, key[:2], together[0].owner), together)
        else:
            incidents.open_incident(log, cause, together, "new")
    for together in storms.values():
        incidents.notify_of_storm(log, together)
    for hold, together in digests.items():
        _add_to_digest(log, hold, together)


def _hold_if_muted(log: Log, group: Group, routing: Routing, muter: Muter) -> bool:
    hold, policy = muter.mutes_group(group), get_policy(log.roster)
    may_wait = routing.operator == "now" and group.severity != "critical"
    if not hold and may_wait and policy.is_quiet(log.now):
        hold = Hold(holds.QUIET_HOURS, quiet_until(policy.section.quiet_hours, log.now))
    if hold:
        hold_groups(log, [group], "operator_wait", hold)
    return bool(hold)


def _kind(group: Group) -> tuple[object, ...]:
    return (group.type, group.sender, group.severity == "critical")


def _dedup_key(key: object, groups: Sequence[Group]) -> tuple[str, int]:
    """What later alerts must share to join the incident of these, and for how long they may."""
    first = groups[0]
    if first.commit:
        return hash_key(key), clock.HOUR
    if count_firing(groups) == 1:
        return hash_key(key, first.title, first.severity, first.owner), holds.STORM_WINDOW
    return "", 0


def _is_storm(log: Log, group: Group) -> bool:
    kind = _kind(group)
    in_one_place = _is_over_limit(log, (kind, group.source, group.branch))
    return in_one_place or _is_over_limit(log, kind, rate_limits.SENDER_LIMIT_FACTOR)


def _is_over_limit(log: Log, kind: object, factor: int = 1) -> bool:
    allowed = get_policy(log.roster).section.storm_after * factor
    return exceeds_rate(log, hash_key("operator", kind), allowed)


def is_digest_throttled(log: Log, hold: str) -> bool:
    """Whether this transaction has found that digest full, and left it for the minute's end."""
    return rate_limits.has_exceeded_rate(log, hash_key("operator", hold))


def _add_to_digest(log: Log, hold: str, groups: list[Group]) -> None:
    every, or_count = holds.parse_digest_hold(hold)
    sql.update_groups(groups, operator_wait=hold)
    if or_count and sql.count_held(log, hold, or_count) >= or_count:
        if not get_policy(log.roster).is_quiet(log.now) and not _is_over_limit(log, hold):
            rate_limits.cancel_release(log, hold)
            return _send_digest(log, hold)
        every = min(every, holds.STORM_WINDOW)
    return schedule_release(log, hold, log.now + every)


def _send_digest(log: Log, hold: str) -> None:
    policy = get_policy(log.roster)
    if policy.is_quiet(log.now):
        schedule_release(log, hold, quiet_until(policy.section.quiet_hours, log.now))
        return
    muter, groups = Muter(policy, log.now), []
    pending = _load_groups(log, operator_wait=hold)
    for group in pending:
        if muted := muter.mutes_group(group):
            hold_groups(log, [group], "operator_wait", muted)
        else:
            groups.append(group)
    if groups:
        sent = incidents.create_notification(log, groups, "digest")
        sql.update_groups(groups, operator_wait="", notification_id=sent)
    if len(pending) == _MAX_GROUPS:
        schedule_release(log, hold, log.now)


def _load_groups(log: Log, **filters: object) -> list[Group]:
    return list(Group.objects.filter(team_id=log.team_id, **filters).order_by("pk")[:_MAX_GROUPS])


def count_towards_promotion(log: Log, group: Group, events: int, muter: Muter) -> None:
    """At its rule's threshold, an alert opens an incident, with those that led up to it."""
    routing = group.routing
    threshold, within = routing.promote_count, routing.promote_within
    if not (threshold and within) or routing.operator == "now":
        return
    cause = hash_key("promote", routing.promote_rule)
    reached = exceeds_rate(log, cause, threshold - 1, within, events)
    earlier = [pk for pk in sql.get_memo(log, f"{cause} groups") or () if pk != group.pk]
    ids = [*earlier, group.pk][-threshold:]
    sql.set_memo(log, f"{cause} groups", ids, within)
    if not reached:
        return
    groups = []
    for candidate in _load_groups(log, pk__in=ids, firing__gt=0, incident_id=None):
        own = candidate.routing
        promoted = replace(own, operator="now", reason=f"Promoted to now. {own.reason}")
        if own.operator != "now":
            sql.update_groups([candidate], verdict=promoted.dump())
        if not _hold_if_muted(log, candidate, promoted, muter):
            groups.append(candidate)
    if groups and not incidents.join_incident(log, cause, groups, within):
        incidents.open_incident(log, cause, groups, "promoted")
        owned = [other for other in groups if other.owner == group.owner]
        is_agent = get_policy(log.roster).is_agent(group.owner)
        if routing.agent == "queue" and is_agent and count_firing(owned):
            agent_messages.send_summary(log, owned, quiet=False)


def release_hold(team_id: int, wait: str) -> None:
    """The job that ends a hold, and sends whatever still fires."""
    with open_log(team_id) as log:
        rate_limits.cancel_release(log, wait)
        muter = Muter(get_policy(log.roster), log.now)
        if wait.startswith(holds.DIGEST):
            _send_digest(log, wait)
        elif wait == holds.BURST:
            agent_messages.release_bursts(log, muter)
        else:
            _release_groups(log, wait, muter)


def _release_groups(log: Log, hold: str, muter: Muter) -> None:
    sides = {"agent_wait": agent_messages.notify_agents, "operator_wait": notify_operator}
    for column, notify in sides.items():
        last = 0
        while groups := _load_groups(log, pk__gt=last, **{column: hold}):
            last = groups[-1].pk
            if hold == holds.UPLOAD and groups[-1].at > log.now - holds.UPLOAD_TIMEOUT:
                schedule_release(log, hold, groups[-1].at + holds.UPLOAD_TIMEOUT)
                groups = [group for group in groups if group.at <= log.now - holds.UPLOAD_TIMEOUT]
            notify(log, groups, muter, released=True)
            if len(groups) == _MAX_GROUPS and hold != holds.INHIBITED:
                schedule_release(log, hold, log.now)  # the rest in a transaction of its own
                break
    agent_messages.send_resolutions(log, released=True)
