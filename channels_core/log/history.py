"""Reading the log: one member's channels, and the team's violations."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from django.db.models import Exists, Min, OuterRef, Q, QuerySet

from channels_core import sql
from channels_core.entry import Entry, load_entries
from channels_core.errors import Forbidden
from channels_core.log.chain import RETENTION_RECORD, ChainStart
from channels_core.models import Delivery, LogRow, Member
from channels_core.schemas import Stream
from channels_core.teams.roster import Actor, Roster, current_roster
from channels_core.text import clean
from channels_core.vocabulary import HARNESS, Channel, MemberType, Role, Status

_STREAM_PAGE = 200


def head_seq(team_id: int) -> int:
    seq, _ = sql.fetch_head(team_id)
    return seq


def entries_by_seq(team_id: int, seqs: Collection[int]) -> dict[int, Entry]:
    """Those that retention has deleted are left out."""
    return sql.fetch_entries(team_id, seqs)


def seq_at(team_id: int, at: int) -> int:
    """The last entry written by that time, or 0. A bisection, so `at` needs no index."""
    low, high = 0, head_seq(team_id)
    while low < high:
        middle = (low + high + 1) // 2
        written_at = sql.fetch_time_at(team_id, middle)
        low, high = (middle, high) if written_at is None or written_at <= at else (low, middle - 1)
    return low


def log_pages(team_id: int, after: int = 0, size: int = 1000) -> Iterator[list[Entry]]:
    """The log in order, a bounded page at a time, until the reader catches up with the writer."""
    rows = LogRow.objects.filter(team_id=team_id).order_by("seq")
    # A closed range, not LIMIT: with stale statistics PostgreSQL would sort the rest for each page.
    while (first := rows.filter(seq__gt=after).aggregate(seq=Min("seq"))["seq"]) is not None:
        if page := load_entries(rows.filter(seq__gte=first, seq__lt=first + size)):
            yield page
            after = page[-1].seq


def list_channel_entries(
    team_id: int,
    name: str,
    channel: Channel,
    *,
    limit: int,
    before: int | None = None,
    where: Q | None = None,
) -> list[Entry]:
    """The newest entries of one member's channel, refused ones included, newest first."""
    rows = _newest(team_id, before).filter(where or Q())
    # Two short index scans; an OR of the two would sort the member's whole history.
    sent = load_entries(rows.filter(sender=name, sender_channel=channel)[:limit])
    received = load_entries(rows.filter(recipient=name, recipient_channel=channel)[:limit])
    return sorted(sent + received, reverse=True)[:limit]


def list_changed_channels(
    team_id: int, name: str, channels: Sequence[Channel], after: int, through: int
) -> list[Channel]:
    """Those of a member's channels that have an entry in the range."""
    if not channels or after >= through:
        return []
    firsts = sql.fetch_first_seqs(team_id, name, channels, after, through)
    return [channel for channel, first in zip(channels, firsts, strict=True) if first]


def list_member_messages(
    roster: Roster,
    actor: Actor,
    name: str,
    channels: Iterable[Channel],
    *,
    limit: int,
    before: int | None = None,
    refused: bool = False,
) -> list[Entry]:
    """What `actor` may read of a member's channels. Refused or held text never reaches it."""
    is_human = roster.admit(actor).type is MemberType.HUMAN
    if not is_human and name != actor.name:
        raise Forbidden(f"{actor.name} may read only its own channels.")
    if not Member.objects.filter(team_id=roster.team_id, name=clean(name)).exists():
        roster.member(name)  # raises, listing the valid names; a deactivated one stays readable
    where = ~Q(status=Status.REFUSED)
    if refused:
        where = Q() if is_human else where | Q(sender=name)
    if not is_human:
        is_withheld = Exists(withheld_deliveries(roster.team_id).filter(seq=OuterRef("seq")))
        where &= Q(sender=name) | Q(~is_withheld)
    # A fixed upper bound, or a commit between two of the queries would leave a gap in the page.
    before = min(before or 2**62, head_seq(roster.team_id) + 1)
    found = [
        entry
        for channel in channels
        for entry in list_channel_entries(
            roster.team_id, name, channel, limit=limit, before=before, where=where
        )
    ]
    return sorted(found, reverse=True)[:limit]


def read_stream(
    actor: Actor, name: str, channels: Iterable[Channel], after: int | None, *, refused: bool
) -> Stream:
    """The next page of a member's channels, oldest first. With no `after`, from the log's end."""
    head = head_seq(actor.team_id)
    after = head if after is None else after
    rows = LogRow.objects.filter(team_id=actor.team_id, seq__gt=after, seq__lte=head)
    involved = rows.filter(Q(sender=clean(name)) | Q(recipient=clean(name))).order_by("seq")
    seqs = list(involved.values_list("seq", flat=True)[:_STREAM_PAGE])
    more = len(seqs) == _STREAM_PAGE
    cursor = seqs[-1] if more else head
    # That only sized the page. This decides what the actor may see of it.
    roster = current_roster(actor.team_id)
    found = list_member_messages(
        roster, actor, name, channels, limit=len(seqs), before=cursor + 1, refused=refused
    )
    messages = [entry.as_channel_data(name) for entry in reversed(found) if entry.seq > after]
    return {"messages": messages, "cursor": cursor, "more": more}


def withheld_deliveries(team_id: int) -> QuerySet[Delivery]:
    return Delivery.objects.filter(team_id=team_id, state__in=Delivery.WITHHELD)


def list_violations(
    roster: Roster, actor: Actor, *, limit: int, before: int | None = None
) -> list[Entry]:
    roster.admit(actor, Role.VIEWER)
    return load_entries(_newest(roster.team_id, before).filter(violation__gt="")[:limit])


def _newest(team_id: int, before: int | None) -> QuerySet[LogRow]:
    rows = LogRow.objects.filter(team_id=team_id).order_by("-seq")
    return rows if before is None else rows.filter(seq__lt=before)


def find_chain_start(team_id: int) -> ChainStart | None:
    # By way of the index on recipients, where the harness has few records.
    records = LogRow.objects.filter(
        team_id=team_id,
        recipient=HARNESS,
        recipient_channel="",
        status=Status.RECORD,
        kind=RETENTION_RECORD,
    )
    return next(
        (ChainStart(**record.details) for record in load_entries(records.order_by("-seq")[:1])),
        None,
    )
