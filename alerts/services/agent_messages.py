"""Messages to the agent that owns an alert, rate limited so that they cannot flood its inbox.

Alerts over the limit go into one summary, which is sent when the agent has read the earlier ones or
the minute ends. Queued alerts always wait for the minute.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Min

from alerts import holds, sql, summaries
from alerts.formats.report import hash_key
from alerts.models import Group
from alerts.policy import Muter, get_policy
from alerts.routing.matcher import max_severity
from alerts.services import rate_limits
from channels_core.log.transaction import Log
from channels_core.messages.notices import send_signal
from channels_core.models import Delivery
from channels_core.text import join_names
from channels_core.vocabulary import HARNESS, Channel

_PER_MINUTE = 10
_PER_MINUTE_PER_COMMIT = 3
_MAX_RESOLVED_GROUPS = 2000
_MAX_BURST_GROUPS = 2500


def notify_agents(log: Log, groups: Sequence[Group], muter: Muter, released: bool = False) -> None:
    """Groups that are `released` from a hold are not rate limited again."""
    policy = get_policy(log.roster)
    messages: dict[tuple[str, str, bool], list[Group]] = defaultdict(list)
    for group in groups:
        agent = group.routing.agent
        if agent == "never" or not policy.is_agent(group.owner):
            sql.update_groups([group], agent_wait="")
        # An inhibition mutes only for the operator: the agent needs the symptom to fix the cause.
        elif (hold := muter.mutes_group(group)) and hold.until:
            rate_limits.hold_groups(log, [group], "agent_wait", hold)
        else:
            messages[group.owner, group.sender, agent == "queue"].append(group)
    for (_, _, quiet), together in messages.items():
        if released or not _is_over_limit(log, together[0], quiet):
            send_summary(log, together, quiet=quiet)
        else:
            name = holds.STORM if quiet else holds.BURST
            until = log.now + (holds.STORM_WINDOW if quiet else holds.BURST_WINDOW)
            rate_limits.hold_groups(log, together, "agent_wait", holds.Hold(name, until))


def release_bursts(log: Log, muter: Muter) -> None:
    """Skips an agent with unread alerts, which would learn nothing sooner from one more."""
    held = Group.objects.filter(team_id=log.team_id, agent_wait=holds.BURST)
    unread = Delivery.objects.filter(
        team_id=log.team_id, state=Delivery.OPEN, lane=Channel.ALERT, delivered_at=None
    )
    for owner, since in list(held.values_list("owner").annotate(Min("at"))):
        if since <= log.now - holds.STORM_WINDOW or not unread.filter(recipient=owner).exists():
            groups = list(held.filter(owner=owner).order_by("pk")[:_MAX_BURST_GROUPS])
            notify_agents(log, groups, muter, released=True)
    if held.exists():
        rate_limits.schedule_release(log, holds.BURST, log.now + holds.BURST_WINDOW)


def _is_over_limit(log: Log, group: Group, quiet: bool) -> bool:
    kind = ("agent", group.owner, group.sender, group.type, group.severity, quiet)

    def exceeds(allowed: int, *place: str) -> bool:
        return rate_limits.exceeds_rate(log, hash_key(*kind, *place), allowed)

    # Three limits, so that many commits or branches cannot flood an inbox either.
    place = (group.source, group.branch)
    return (
        exceeds(_PER_MINUTE, *place)
        or (bool(group.commit) and exceeds(_PER_MINUTE_PER_COMMIT, *place, group.commit))
        or exceeds(_PER_MINUTE * rate_limits.SENDER_LIMIT_FACTOR)
    )


def send_summary(log: Log, groups: Sequence[Group], *, quiet: bool) -> None:
    title, body = summaries.summarise(groups)
    first, count, seq = groups[0], summaries.count_firing(groups), log.seq + 1
    if count > 1:
        body += f"\nAll of them, with detail: read_alerts, or GET /api/v1/alerts?message={seq}"
    severity = max_severity(group.severity for group in groups)
    data = {"type": first.type, "severity": severity, "count": count, "status": "firing"}
    _send(log, first, f"{title}\n{body}", data, quiet=quiet)
    sql.update_groups(groups, agent_wait="", message_seq=seq)


def send_resolutions(log: Log, released: bool = False) -> None:
    """Notify each owner, without waking it, of resolved alerts that it was sent."""
    if not released and rate_limits.exceeds_rate(log, "resolutions", _PER_MINUTE):
        rate_limits.schedule_release(log, holds.STORM, log.now + holds.STORM_WINDOW)
        return
    pending = Group.objects.filter(team_id=log.team_id, untold_resolved__gt=0)
    resolved = list(pending.order_by("pk")[:_MAX_RESOLVED_GROUPS])
    messages: dict[tuple[str, str], list[Group]] = defaultdict(list)
    for group in resolved:
        if get_policy(log.roster).is_agent(group.owner):
            messages[group.owner, group.sender].append(group)
    for groups in messages.values():
        count = sum(group.untold_resolved for group in groups)
        first, titles = groups[0], [group.title for group in groups if group.total == 1][:20]
        lines = [f"Resolved: {summaries.headline(groups, count)}", *(f"- {t}" for t in titles)]
        if count == 1 and titles:
            lines = [f"Resolved: {titles[0]}", f"{first.type} {summaries.describe_origin(groups)}"]
        data = {"type": first.type, "count": count, "status": "resolved"}
        seqs = sorted({group.message_seq or 0 for group in groups})
        about = join_names(f"#{seq}" for seq in seqs)
        lines.append(f"This refers to {about}, and no later message.")
        _send(log, first, "\n".join(lines), data, quiet=not _is_any_open(log, seqs))
    sql.update_groups(resolved, untold_resolved=0)
    if len(resolved) == _MAX_RESOLVED_GROUPS:
        rate_limits.schedule_release(log, holds.STORM, log.now)


def _is_any_open(log: Log, seqs: list[int]) -> bool:
    """A quiet message can overtake an open one, and a resolution must not be read first."""
    log.flush()
    waiting = Delivery.objects.filter(team_id=log.team_id, state=Delivery.OPEN, lane=Channel.ALERT)
    return waiting.filter(seq__in=seqs).exists()


def _send(log: Log, group: Group, body: str, alert: object, *, quiet: bool) -> None:
    sender = group.sender if group.sender in log.roster.graph.types else HARNESS
    send_signal(log, group.owner, body, sender=sender, data={"alert": alert}, quiet=quiet)
