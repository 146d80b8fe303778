"""Telling the owning agent, without flooding its inbox.

Each kind of alert has an allowance of messages a minute. What comes beyond it is gathered into one
summary, which is sent as soon as the agent has taken the alerts before it, or when the minute ends.
Queued alerts always wait for the minute.
"""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Min

from alerts import store, waits
from alerts.formats.report import hash_key
from alerts.models import Group
from alerts.notifying import wording
from alerts.routing.hiding import Hider
from alerts.routing.matcher import load_routing
from alerts.routing.policy import policy_of
from channels_core.log.transaction import Log
from channels_core.messages.notices import send_signal
from channels_core.models import Delivery
from channels_core.text import join_names
from channels_core.vocabulary import HARNESS, Channel

_A_MINUTE = 10
_A_MINUTE_FOR_ONE_COMMIT = 3
_MOST_RESOLVED = 2000
_MOST_IN_A_BURST = 2500


def tell_agents(log: Log, groups: Sequence[Group], hider: Hider, *, waited: bool = False) -> None:
    policy = policy_of(log.roster)
    messages: dict[tuple[str, str, bool], list[Group]] = defaultdict(list)
    for group in groups:
        agent = load_routing(group.verdict).agent
        if agent == "never" or not policy.is_agent(group.owner):
            store.change([group], agent_wait="")
        # A symptom is hidden from the operator only: the agent needs it to mend the cause.
        elif (hidden := hider.hides_group(group)) and hidden.until:
            store.change([group], agent_wait=hidden.wait)
            waits.end_by(log, hidden.wait, hidden.until)
        else:
            messages[group.owner, group.sender, agent == "queue"].append(group)
    for (_, _, quiet), together in messages.items():
        if waited or not _over_allowance(log, together, quiet):
            send_summary(log, together, quiet=quiet)
        elif quiet:
            store.change(together, agent_wait=waits.STORM)
            waits.end_by(log, waits.STORM, log.now + waits.STORM_WINDOW)
        else:
            store.change(together, agent_wait=waits.BURST)
            waits.end_by(log, waits.BURST, log.now + waits.BURST_WINDOW)


def tell_of_bursts(log: Log, hider: Hider) -> None:
    """An agent that has yet to take its earlier alerts would hear no sooner from one more."""
    waits.clear(log, waits.BURST)
    held = Group.objects.filter(team_id=log.team_id, agent_wait=waits.BURST)
    unread = Delivery.objects.filter(
        team_id=log.team_id, state=Delivery.OPEN, lane=Channel.ALERT, delivered_at=None
    )
    for owner, since in list(held.values_list("owner").annotate(Min("at"))):
        if since <= log.now - waits.STORM_WINDOW or not unread.filter(recipient=owner).exists():
            groups = list(held.filter(owner=owner).order_by("pk")[:_MOST_IN_A_BURST])
            tell_agents(log, groups, hider, waited=True)
    if held.exists():
        waits.end_by(log, waits.BURST, log.now + waits.BURST_WINDOW)


def _over_allowance(log: Log, groups: list[Group], quiet: bool) -> bool:
    first = groups[0]
    kind = ("agent", first.owner, first.sender, first.type, first.severity, quiet)

    def exceeds(allowed: int, *place: str) -> bool:
        return store.exceeds(log, hash_key(*kind, *place), allowed, waits.STORM_WINDOW)

    # All three are counted, so that many commits or branches cannot flood an inbox either.
    place = (first.source, first.branch)
    return (
        exceeds(_A_MINUTE, *place)
        or (bool(first.commit) and exceeds(_A_MINUTE_FOR_ONE_COMMIT, *place, first.commit))
        or exceeds(_A_MINUTE * waits.ALLOWANCES)
    )


def send_summary(log: Log, groups: Sequence[Group], *, quiet: bool) -> None:
    title, body = wording.describe(groups)
    first, count, seq = groups[0], wording.count(groups), log.seq + 1
    if count > 1:
        body += f"\nAll of them, with detail: read_alerts, or GET /api/v1/alerts?message={seq}"
    data = {"type": first.type, "severity": wording.worst(groups), "count": count}
    _signal(log, first, f"{title}\n{body}", data | {"status": "firing"}, quiet=quiet)
    store.change(groups, agent_wait="", message_seq=seq)


def tell_resolutions(log: Log, *, waited: bool = False) -> None:
    """Quietly tell each owner which of the alerts that it was told of have ended."""
    if not waited and store.exceeds(log, "resolutions", _A_MINUTE, waits.STORM_WINDOW):
        waits.end_by(log, waits.STORM, log.now + waits.STORM_WINDOW)
        return
    ended = store.groups_where(log, "untold_resolved > 0", limit=_MOST_RESOLVED)
    messages: dict[tuple[str, str], list[Group]] = defaultdict(list)
    for group in ended:
        if policy_of(log.roster).is_agent(group.owner):
            messages[group.owner, group.sender].append(group)
    for groups in messages.values():
        count = sum(group.untold_resolved for group in groups)
        titles = [group.title for group in groups if group.total == 1][:20]
        lines = [f"Resolved: {wording.kinds(groups, count)}", *(f"- {t}" for t in titles)]
        if count == 1 and titles:
            lines = [f"Resolved: {titles[0]}", f"{groups[0].type} {wording.origin(groups)}"]
        data = {"type": groups[0].type, "count": count, "status": "resolved"}
        told = sorted({group.message_seq or 0 for group in groups})
        lines.append(
            f"This is about message {join_names(map(str, told))}, not about any later one."
        )
        _signal(log, groups[0], "\n".join(lines), data, quiet=not _is_unread(log, told))
    store.change(ended, untold_resolved=0)
    if len(ended) == _MOST_RESOLVED:
        waits.end_by(log, waits.STORM, log.now)


def _is_unread(log: Log, seqs: list[int]) -> bool:
    """Quiet mail can pass such a message, and its resolution must not be read before it."""
    log.flush()
    waiting = Delivery.objects.filter(team_id=log.team_id, state=Delivery.OPEN, lane=Channel.ALERT)
    return waiting.filter(seq__in=seqs).exists()


def _signal(log: Log, group: Group, body: str, alert: dict[str, object], *, quiet: bool) -> None:
    sender = group.sender if group.sender in log.roster.graph.types else HARNESS
    send_signal(log, group.owner, body, sender=sender, data={"alert": alert}, quiet=quiet)
