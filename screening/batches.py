"""Following each team's log by cursor."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from django.db.models import F, OuterRef, QuerySet, Subquery
from django.db.models.functions import Coalesce

from channels_core.entry import Entry, load_entries
from channels_core.log.chain import body_digest
from channels_core.models import Head, LogRow
from screening.models import Cursor
from screening.vocabulary import SCREENED_ROUTES, Label, ScreeningLabel, Text

# One team's turn. Small, so that a flood in one team keeps no other waiting for long.
# The copies of a group send are read once, so these two count each distinct text once.
MAX_MESSAGES = 64
MAX_TEXT = 16_000
MAX_ENTRIES = 2_000
MAX_WITH_COPIES = 1_000_000  # characters
_PAGE = 64


class Batch(NamedTuple):
    """The entries after `after`, up to `through`, and those of them that need screening."""

    team_id: int
    after: int
    through: int
    messages: list[Entry]


def teams_behind() -> list[tuple[int, int, int]]:
    """Each such team's id, cursor and head."""
    cursor = Subquery(Cursor.objects.filter(pk=OuterRef("pk")).values("seq"))
    behind = Head.objects.annotate(cursor=Coalesce(cursor, 0)).filter(seq__gt=F("cursor"))
    return list(behind.values_list("pk", "cursor", "seq"))


def next_batch(team_id: int, cursor: int, head: int) -> Batch | None:
    """None if there is nothing worth a write yet."""
    through = min(head, cursor + MAX_ENTRIES)
    rows = LogRow.objects.filter(team_id=team_id, seq__lte=through, route__in=SCREENED_ROUTES)
    taken = list(_take_batch(rows.order_by("seq"), cursor))
    if not taken:
        return Batch(team_id, cursor, through, []) if through < head else None
    return Batch(team_id, cursor, taken[-1].seq, taken)


def _take_batch(rows: QuerySet[LogRow], after: int) -> Iterator[Entry]:
    texts: set[Text] = set()
    distinct = with_copies = 0
    while page := load_entries(rows.filter(seq__gt=after)[:_PAGE]):
        for entry in page:
            if with_copies >= MAX_WITH_COPIES:
                return
            if (text := Text(entry.route, entry.body)) not in texts:
                if len(texts) >= MAX_MESSAGES or distinct >= MAX_TEXT:
                    return
                texts.add(text)
                distinct += len(entry.body)
            with_copies += len(entry.body)
            after = entry.seq
            yield entry
        if len(page) < _PAGE:
            return


def label_messages(
    messages: list[Entry], labeller: Callable[[Sequence[Text]], list[ScreeningLabel]]
) -> list[tuple[Entry, ScreeningLabel]]:
    # What is left of a body that was redacted before its turn says nothing of what was sent.
    whole = [entry for entry in messages if body_digest(entry.salt, entry.body) == entry.digest]
    labels = labeller([Text(entry.route, entry.body) for entry in whole]) if whole else []
    by_seq = {entry.seq: result for entry, result in zip(whole, labels, strict=True)}
    return [(entry, by_seq.get(entry.seq, ScreeningLabel(Label.UNCHECKED))) for entry in messages]
