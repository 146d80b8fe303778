"""The team's recent traffic, counted from the newest entries of its log."""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple

from django.db.models import Count, QuerySet
from django.db.models.functions import Left

from channels_core import clock
from channels_core.entry import Entry, load_entries
from channels_core.models import LogRow, Team
from channels_core.vocabulary import Channel, Status

RECENT_MINUTES = 15
TAIL = 5000  # entries that traffic is counted from, at most


class Traffic(NamedTuple):
    counts: Counter[tuple[str, str]]  # by member and channel
    peers: dict[str, set[str]]  # with whom each member has exchanged any


def recent_traffic(team_id: int, head: int) -> Traffic:
    traffic = Traffic(Counter(), defaultdict(set))
    recent = _tail(team_id, head).filter(at__gt=clock.now() - RECENT_MINUTES * clock.MINUTE)
    ends = recent.values_list("sender", "sender_channel", "recipient", "recipient_channel")
    for sender, sent_on, recipient, received_on, count in ends.annotate(count=Count("*")):
        traffic.counts[sender, sent_on] += count
        traffic.counts[recipient, received_on] += count
        if received_on == Channel.PEER:
            traffic.peers[sender].add(recipient)
            traffic.peers[recipient].add(sender)
    return traffic


def latest_messages(team_id: int, head: int, limit: int) -> list[Entry]:
    return load_entries(_tail(team_id, head).order_by("-seq")[:limit])


def body_starts(team_id: int, seqs: Collection[int]) -> dict[int, str]:
    rows = LogRow.objects.filter(team_id=team_id, seq__in=seqs)
    return dict(rows.values_list("seq", Left("body", 201)))


def is_team_paused(team_id: int) -> bool:
    return Team.objects.filter(pk=team_id, paused=True).exists()


def _tail(team_id: int, head: int) -> QuerySet[LogRow]:
    newest = LogRow.objects.filter(team_id=team_id, seq__gt=head - TAIL, seq__lte=head)
    return newest.exclude(status=Status.RECORD)
