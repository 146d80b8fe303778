"""Paging through one channel of one agent, under a filter."""

from re import escape
from typing import Annotated, NamedTuple

from django.db.models import Q, QuerySet
from pydantic import Field

from channels_core.entry import Entry, load_entries
from channels_core.log.history import list_channel_entries
from channels_core.models import LogRow
from channels_core.validation import Cleaned, Strict
from channels_core.vocabulary import Channel, Kind, Status

PAGE = 50
# A filter looks through this many entries of the log at a time, so no one query runs long.
_SEARCHED = 50_000


class Filter(Strict):
    q: Annotated[str, Field(max_length=200), Cleaned] = ""
    kind: Kind | None = None
    refused: bool = False

    @property
    def where(self) -> Q:
        where = Q(status=Status.REFUSED) if self.refused else Q()
        if self.kind:
            where &= Q(kind=self.kind)
        if text := self.q.strip():
            body = Q(body__icontains=text) if text.isascii() else Q(body__regex=_any_case(text))
            where &= body | Q(sender__iexact=text)
        return where


def _any_case(text: str) -> str:
    """SQLite, and PostgreSQL in the C locale, ignore the case of ASCII letters only."""
    spellings = (sorted({char, char.lower(), char.upper()}) for char in text)
    return "".join(f"(?:{'|'.join(map(escape, each))})" for each in spellings)


class Page(NamedTuple):
    entries: list[Entry]  # oldest first
    edge: int | None  # where the next page in the same direction starts, if there is one


class Pane(NamedTuple):
    team_id: int
    agent: str
    channel: Channel
    filter: Filter

    def newest(self, where: Q, limit: int) -> list[Entry]:
        where &= self.filter.where
        return list_channel_entries(
            self.team_id, self.agent, self.channel, limit=limit, where=where
        )

    def before(self, seq: int) -> Page:
        lowest = max(seq - _SEARCHED, 0) if self.filter.where else 0
        found = self.newest(Q(seq__gte=lowest, seq__lt=seq), PAGE + 1)
        edge = found[PAGE - 1].seq if len(found) > PAGE else lowest
        return Page(found[:PAGE][::-1], edge or None)

    def after(self, seq: int, head: int) -> Page:
        highest = min(seq + _SEARCHED, head) if self.filter.where else head
        sides = self._sides(seq, highest)
        found = sorted(entry for side in sides for entry in load_entries(side[: PAGE + 1]))
        edge = found[PAGE - 1].seq if len(found) > PAGE else highest
        return Page(found[:PAGE], edge if edge < head else None)

    def count_after(self, seq: int, head: int, most: int) -> int:
        return sum(side.values("seq")[:most].count() for side in self._sides(seq, head))

    def _sides(self, seq: int, highest: int) -> list[QuerySet[LogRow]]:
        rows = LogRow.objects.filter(
            self.filter.where, team_id=self.team_id, seq__gt=seq, seq__lte=highest
        ).order_by("seq")
        return [
            rows.filter(sender=self.agent, sender_channel=self.channel),
            rows.filter(recipient=self.agent, recipient_channel=self.channel),
        ]
