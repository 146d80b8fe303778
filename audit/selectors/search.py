"""Searching a team's messages, newest first."""

from typing import NamedTuple

from audit.projections import advance_index
from audit.schemas import SearchQuery, SearchResults
from audit.search_terms import Term, facet_term, normalise, query_terms, split_phrases
from audit.sql import open_search_store
from channels_core import sql
from channels_core.entry import Entry, load_entries
from channels_core.errors import Invalid
from channels_core.i18n import Sentence
from channels_core.log.history import head_seq, seq_at
from channels_core.models import LogRow
from channels_core.teams.roster import Actor, Roster
from channels_core.vocabulary import Role, Status

_MAX_CHECKED = 3000  # hits checked against their text in one call
_INDEXED_ON_DEMAND = 500  # so that a message is found as soon as it is sent


class SearchPage(NamedTuple):
    messages: list[Entry]
    next: int | None  # pass as `before` to go on; None when there is nothing older
    unindexed: int  # the newest entries, which the index has not reached and so were not searched

    def as_data(self) -> SearchResults:
        messages = [entry.as_data() for entry in self.messages]
        return SearchResults(messages, self.next, self.unindexed)


def search_log(roster: Roster, actor: Actor, query: SearchQuery) -> SearchPage:
    roster.admit(actor, Role.VIEWER)
    team_id, phrases = roster.team_id, split_phrases(query.q)
    terms = {term for phrase in phrases for term in query_terms(phrase)}
    if query.q.strip() and not terms:
        raise Invalid(Sentence("q: search for at least one letter or digit."))
    terms |= _facet_terms(query)
    head = head_seq(team_id)
    first = seq_at(team_id, query.since - 1) + 1 if query.since else 1
    last = head if query.until is None else seq_at(team_id, query.until)
    last = min(last, (query.before or head + 1) - 1)
    if not terms:
        rows = LogRow.objects.filter(team_id=team_id, seq__range=(first, last))
        page = load_entries(rows.exclude(status=Status.RECORD).order_by("-seq")[: query.limit])
        return SearchPage(page, page[-1].seq if len(page) == query.limit else None, 0)

    found: list[Entry] = []
    with open_search_store(team_id) as store:
        indexed = advance_index(store, team_id, _INDEXED_ON_DEMAND)
        unindexed, checked, step = max(last - max(indexed, first - 1), 0), 0, query.limit
        while len(found) < query.limit and checked < _MAX_CHECKED:
            seqs = store.find(terms, first, last, step)
            for entry in sorted(sql.fetch_entries(team_id, seqs).values(), reverse=True):
                text = "" if entry.redacted else normalise(entry.body)
                if all(phrase in text for phrase in phrases):
                    found.append(entry)
            if len(seqs) < step and len(found) <= query.limit:
                return SearchPage(found, None, unindexed)
            last, checked, step = seqs[-1] - 1, checked + step, 1000
    found = found[: query.limit]
    return SearchPage(found, found[-1].seq if len(found) == query.limit else last + 1, unindexed)


def _facet_terms(query: SearchQuery) -> set[Term]:
    facets = {"k": query.kind, "s": query.status, "m": query.agent, "c": query.channel}
    if query.agent and query.channel:
        facets |= {"m": None, "c": None, "p": f"{query.agent} {query.channel}"}
    return {Term(facet_term(name, value)) for name, value in facets.items() if value}
