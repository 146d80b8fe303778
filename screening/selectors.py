"""What screening has found, how far it has got and whether it is running."""

from collections.abc import Iterable
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet

from channels_core import clock
from channels_core.entry import Entry
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq
from channels_core.models import LogRow
from screening.models import Cursor, Finding, Post
from screening.vocabulary import FLAGS, SCREENED_ROUTES, Label, ScreeningState

_COUNTED_ENTRIES = 20_000  # keeps a page quick however far behind screening is


class Backlog(NamedTuple):
    messages: int
    exact: bool  # if not, there may be more than `messages`


class Status(NamedTuple):
    state: ScreeningState
    detail: str  # a sentence for the operator; empty when all is well


def screened_to(team_id: int) -> int:
    return Cursor.objects.filter(pk=team_id).values_list("seq", flat=True).first() or 0


def flags(team_id: int) -> QuerySet[Finding]:
    return Finding.objects.filter(team_id=team_id, label__in=FLAGS)


def findings_for(team_id: int, seqs: Iterable[int]) -> dict[int, Finding]:
    return {found.seq: found for found in flags(team_id).filter(seq__in=list(seqs))}


def labels_for(team_id: int, entries: Iterable[Entry]) -> dict[int, Label]:
    """A label for each message on a screened route. Other entries are left out."""
    seqs = [entry.seq for entry in entries if entry.route in SCREENED_ROUTES]
    if not seqs:
        return {}
    # The cursor first: read second, it could cover a flag that the other query missed.
    cursor = screened_to(team_id)
    found = dict(Finding.objects.filter(team_id=team_id, seq__in=seqs).values_list("seq", "label"))
    return {
        seq: Label(found.get(seq, Label.OK if seq <= cursor else Label.UNCHECKED)) for seq in seqs
    }


def backlog(team_id: int) -> Backlog:
    cursor = screened_to(team_id)
    horizon = cursor + _COUNTED_ENTRIES
    waiting = LogRow.objects.filter(
        team_id=team_id, seq__gt=cursor, seq__lte=horizon, route__in=SCREENED_ROUTES
    )
    return Backlog(waiting.count(), exact=head_seq(team_id) <= horizon)


def status() -> Status:
    if post := Post.objects.filter(until__gt=clock.now()).first():
        return Status(ScreeningState(post.state), post.detail)
    if not settings.SCREENING:
        return Status(ScreeningState.OFF, Sentence("FIVEWIRE_SCREENING is set to off."))
    return Status(ScreeningState.OFF, Sentence("No screening process is running."))
