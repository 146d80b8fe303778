"""Searching a team's messages, newest first."""

from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from audit.search.index import advance
from audit.search.stores import open_store
from audit.search.terms import Term, facet, normal, phrases, query_terms
from channels_core import sql
from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq, seq_at
from channels_core.models import LogRow
from channels_core.teams.roster import Actor, Roster
from channels_core.validation import Cleaned, Strict
from channels_core.vocabulary import Channel, Kind, Role, Status

_MOST_CHECKED = 3000  # hits checked against their text in one call
_INDEXED_ON_DEMAND = 500  # so that a message is found as soon as it is sent

Number = Annotated[int, Field(ge=0, lt=2**62)]
Words = Annotated[str, Field(max_length=200), Cleaned]


class Search(Strict):
    q: Words = Field("", description='Words that must all start a word, or a "quoted phrase".')
    agent: Words = Field("", description="Sent or received by this member.")
    channel: Channel | None = Field(None, description="As `agent` sees it, or either side.")
    kind: Kind | None = None
    status: Literal["accepted", "flagged", "refused"] | None = None
    since: Number | None = Field(None, description="Milliseconds since the epoch.")
    until: Number | None = None
    before: Number | None = Field(None, description="The `next` of the page before.")
    limit: int = Field(50, ge=1, le=1000)


class Hits(NamedTuple):
    messages: list[Entry]
    next: int | None  # pass as `before` to go on; None when there is nothing older
    unindexed: int  # the newest entries, which the index has not reached and so were not searched


def search(roster: Roster, actor: Actor, asked: Search) -> Hits:
    roster.admit(actor, Role.VIEWER)
    team_id, wanted = roster.team_id, phrases(asked.q)
    terms = {term for phrase in wanted for term in query_terms(phrase)}
    if asked.q.strip() and not terms:
        raise Invalid(Sentence("q: search for at least one letter or digit."))
    terms |= _filters(asked)
    head = head_seq(team_id)
    first = seq_at(team_id, asked.since - 1) + 1 if asked.since else 1
    last = head if asked.until is None else seq_at(team_id, asked.until)
    last = min(last, (asked.before or head + 1) - 1)
    if not terms:
        rows = LogRow.objects.filter(team_id=team_id, seq__range=(first, last))
        page = load_entries(rows.exclude(status=Status.RECORD).order_by("-seq")[: asked.limit])
        return Hits(page, page[-1].seq if len(page) == asked.limit else None, 0)

    found: list[Entry] = []
    with open_store(team_id) as store:
        indexed = advance(store, team_id, _INDEXED_ON_DEMAND)
        unindexed, checked, step = max(last - max(indexed, first - 1), 0), 0, asked.limit
        while len(found) < asked.limit and checked < _MOST_CHECKED:
            seqs = store.find(terms, first, last, step)
            for entry in sorted(sql.fetch_entries(team_id, seqs).values(), reverse=True):
                text = "" if entry.redacted else normal(entry.body)
                if all(phrase in text for phrase in wanted):
                    found.append(entry)
            if len(seqs) < step and len(found) <= asked.limit:
                return Hits(found, None, unindexed)
            last, checked, step = seqs[-1] - 1, checked + step, 1000
    found = found[: asked.limit]
    return Hits(found, found[-1].seq if len(found) == asked.limit else last + 1, unindexed)


def _filters(asked: Search) -> set[Term]:
    facets = {"k": asked.kind, "s": asked.status, "m": asked.agent, "c": asked.channel}
    if asked.agent and asked.channel:
        facets |= {"m": None, "c": None, "p": f"{asked.agent} {asked.channel}"}
    return {Term(facet(name, value)) for name, value in facets.items() if value}
