"""Which rows of an open agent page are new or out of date."""

from collections.abc import Iterable, Iterator

from django.db.models import Q

from channels_core.entry import Entry
from channels_core.log.chain import REDACTION_RECORD
from channels_core.log.channel_pages import PAGE, Pane
from channels_core.log.history import entries_by_seq
from channels_core.models import LogRow
from channels_core.vocabulary import Status
from screening.vocabulary import SCREENED_ROUTES

MAX_REVISED = 300  # as many rows as a pane holds


def new_entries(pane: Pane, after: int, through: int) -> list[Entry]:
    """Newest first, and one more than a page at most."""
    return pane.newest(Q(seq__gt=after, seq__lte=through), PAGE + 1)


def screened_entries(pane: Pane, after: int, through: int) -> list[Entry]:
    return pane.newest(Q(seq__gt=after, seq__lte=through, route__in=SCREENED_ROUTES), MAX_REVISED)


def records_about_older(team_id: int, after: int, through: int) -> list[tuple[int, str]]:
    """For each new record about an entry up to `after`: that entry's seq, and the record's kind."""
    records = LogRow.objects.filter(
        team_id=team_id, seq__gt=after, seq__lte=through, status=Status.RECORD, reply_to__lte=after
    ).values_list("reply_to", "kind")
    return [(seq or 0, kind) for seq, kind in records[: MAX_REVISED + 1]]


def revised_entries(
    team_id: int, panes: Iterable[Pane], about: list[tuple[int, str]]
) -> Iterator[tuple[Pane, list[Entry]]]:
    """Rows whose receipt has moved on, that cite a withdrawn correction, or that were held."""
    revised = entries_by_seq(team_id, {seq for seq, _ in about}).values()
    released = {seq for seq, kind in about if kind == "loop.released"}
    # A loop's record names only the first of its messages.
    held_from = [entry.reply_to for entry in revised if entry.seq in released and entry.reply_to]
    withdrawn = [seq for seq, kind in about if kind == "correction.withdrawn"]
    erased = [seq for seq, kind in about if kind == REDACTION_RECORD]
    for pane in panes:
        mine = (entry for entry in revised if pane.agent in (entry.sender, entry.recipient))
        found = [entry for entry in mine if entry.channel_for(pane.agent) == pane.channel]
        if withdrawn:
            found += pane.newest(Q(cites__in=withdrawn, seq__gt=min(withdrawn)), MAX_REVISED)
        if erased:
            quoting = Q(cites__in=erased) | Q(reply_to__in=erased)
            found += pane.newest(quoting & Q(seq__gt=min(erased)), MAX_REVISED)
        if held_from:
            found += pane.newest(Q(seq__gte=min(held_from)), MAX_REVISED)
        if found:
            yield pane, found
