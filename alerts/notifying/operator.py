"""Telling the operator: at once as an incident, in a digest, or when nothing hides it any more."""

from collections import defaultdict
from collections.abc import Sequence

from alerts import store, waits
from alerts.formats.report import hash_key
from alerts.models import Group
from alerts.notifying import agents, incidents, wording
from alerts.notifying.notifications import notify
from alerts.routing.config import is_quiet, quiet_until
from alerts.routing.hiding import Hidden, Hider
from alerts.routing.matcher import Routing, load_routing
from alerts.routing.policy import policy_of
from channels_core import clock, sql
from channels_core.log.transaction import Log

MOST_GROUPS = 2500  # in one notification, which bounds how long a message waits behind it
_WAITING = "operator_wait = %s"


def tell_operator(log: Log, groups: Sequence[Group], hider: Hider, *, waited: bool = False) -> None:
    """Groups that have `waited` are told together, and no storm delays them again."""
    at_once: dict[tuple[object, ...], list[Group]] = defaultdict(list)
    digests: dict[str, list[Group]] = defaultdict(list)
    stormed: dict[tuple[object, ...], list[Group]] = defaultdict(list)
    for group in groups:
        verdict = load_routing(group.verdict)
        if verdict.operator == "never":
            store.change([group], operator_wait="")
        elif hidden := hider.hides_group(group) or _in_quiet_hours(log, group, verdict):
            _hold(log, [group], hidden)
        elif group.incident_id:
            stormed[_kind(group)].append(group)
        elif verdict.operator == "digest":
            digests[f"{waits.DIGEST}{verdict.every} {verdict.or_count or 0}"].append(group)
        else:
            reminders = (verdict.repeat, verdict.escalate_after)
            place = () if waited else (group.source, group.branch, group.commit)
            at_once[_kind(group), reminders, place].append(group)
    for key, together in at_once.items():
        cause, within = ("", 0) if waited else _cause(key, together)
        if cause and incidents.join(log, cause, together, within):
            continue
        if not waited and _is_one_too_many(log, together[0]):
            incidents.show_in_storm(
                log, hash_key(waits.STORM, key[:2], together[0].owner), together
            )
        else:
            incidents.open_incident(log, cause, together, "new")
    for together in stormed.values():
        incidents.notify_of_storm(log, together)
    for wait, together in digests.items():
        _add_to_digest(log, wait, together)


def _kind(group: Group) -> tuple[object, ...]:
    return (group.type, group.sender, group.severity == "critical")


def _cause(key: object, groups: Sequence[Group]) -> tuple[str, int]:
    """What later alerts must share to join these, and for how long they may."""
    first = groups[0]
    if first.commit:
        return hash_key(key), clock.HOUR
    if wording.count(groups) == 1:
        return hash_key(key, first.title, first.severity, first.owner), waits.STORM_WINDOW
    return "", 0


def _is_one_too_many(log: Log, group: Group) -> bool:
    kind = _kind(group)
    in_one_place = _is_storm(log, (kind, group.source, group.branch))
    return in_one_place or _is_storm(log, kind, waits.ALLOWANCES)


def _is_storm(log: Log, kind: object, allowances: int = 1) -> bool:
    allowed = policy_of(log.roster).section.storm_after * allowances
    return store.exceeds(log, hash_key("operator", kind), allowed, waits.STORM_WINDOW)


def is_paced(log: Log, wait: str) -> bool:
    """Whether this transaction has found that digest full, and left it for the minute's end."""
    return hash_key("operator", wait) in store.known(log)


def _in_quiet_hours(log: Log, group: Group, verdict: Routing) -> Hidden | None:
    hours = policy_of(log.roster).section.quiet_hours
    if verdict.operator == "now" and group.severity != "critical" and is_quiet(hours, log.now):
        return Hidden(waits.QUIET_HOURS, quiet_until(hours, log.now))
    return None


def _hold(log: Log, groups: list[Group], hidden: Hidden) -> None:
    store.change(groups, operator_wait=hidden.wait)
    if hidden.until:
        waits.end_by(log, hidden.wait, hidden.until)


def digest_terms(wait: str) -> tuple[int, int | None]:
    every, or_count = map(int, wait.removeprefix(waits.DIGEST).split())
    return every, or_count or None


def _add_to_digest(log: Log, wait: str, groups: list[Group]) -> None:
    every, or_count = digest_terms(wait)
    store.change(groups, operator_wait=wait)
    if or_count:
        [(pending,)] = sql.run(
            "SELECT sum(firing) FROM "
            f"(SELECT firing FROM alert_group WHERE team_id = %s AND {_WAITING} LIMIT %s) pending",
            *(log.team_id, wait, or_count),
        )
        if pending >= or_count:
            quiet = is_quiet(policy_of(log.roster).section.quiet_hours, log.now)
            if not quiet and not _is_storm(log, wait):
                return send_digest(log, wait)
            every = min(every, waits.STORM_WINDOW)
    return waits.end_by(log, wait, log.now + every)


def send_digest(log: Log, wait: str) -> None:
    waits.clear(log, wait)
    policy = policy_of(log.roster)
    if is_quiet(policy.section.quiet_hours, log.now):
        waits.end_by(log, wait, quiet_until(policy.section.quiet_hours, log.now))
        return
    hider, shown = Hider(policy, log.now), []
    pending = store.groups_where(log, _WAITING, wait, limit=MOST_GROUPS)
    for group in pending:
        if hidden := hider.hides_group(group):
            _hold(log, [group], hidden)
        else:
            shown.append(group)
    if shown:
        store.change(shown, operator_wait="", notification_id=notify(log, shown, "digest").pk)
    if len(pending) == MOST_GROUPS:
        waits.end_by(log, wait, log.now)


def count_towards_promotion(log: Log, group: Group, events: int, hider: Hider) -> None:
    """Past its rule's threshold, an alert is told at once, with those that led up to it."""
    verdict = load_routing(group.verdict)
    if not (verdict.promote_count and verdict.promote_within) or verdict.operator == "now":
        return
    cause = hash_key("promote", verdict.promote_rule)
    reached = store.exceeds(log, cause, verdict.promote_count - 1, verdict.promote_within, events)
    earlier = [pk for pk in store.recall(log, f"{cause} groups") or () if pk != group.pk]
    ids = [*earlier, group.pk][-verdict.promote_count :]
    store.remember(log, f"{cause} groups", ids, verdict.promote_within)
    if not reached:
        return
    untold = f"id IN ({sql.placeholders(ids)}) AND firing > 0 AND incident_id IS NULL"
    candidates = store.groups_where(log, untold, *ids, limit=len(ids))
    shown = []
    for candidate in candidates:
        own = load_routing(candidate.verdict)
        raised = own._replace(operator="now", reason=f"Promoted to now. {own.reason}")
        if own.operator != "now":
            store.change([candidate], verdict=raised.dump())
        if hidden := hider.hides_group(candidate) or _in_quiet_hours(log, candidate, raised):
            _hold(log, [candidate], hidden)
        else:
            shown.append(candidate)
    if shown and not incidents.join(log, cause, shown, verdict.promote_within):
        incidents.open_incident(log, cause, shown, "promoted")
        own_groups = [other for other in shown if other.owner == group.owner]
        is_agent = policy_of(log.roster).is_agent(group.owner)
        if verdict.agent == "queue" and is_agent and wording.count(own_groups):
            agents.send_summary(log, own_groups, quiet=False)
