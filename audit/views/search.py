"""Searching the log."""

import re

from django.utils.html import escape
from django.utils.safestring import SafeString

from audit.schemas import SearchQuery
from audit.search_terms import normalise, split_phrases
from audit.selectors.search import SearchPage, search_log
from channels_core.errors import Invalid
from channels_core.teams.roster import member_names
from channels_core.validation import parse
from channels_core.vocabulary import Channel, Kind
from web.auth import TeamRequest
from web.live.regions import Context
from web.pages import filled_query, page

_SNIPPET_LEAD, _SNIPPET_LENGTH = 80, 320


@page("audit/search.html")
def search_page(request: TeamRequest) -> Context:
    query, problem = parse(SearchQuery, filled_query(request)), ""
    try:
        hits = search_log(request.roster, request.actor, query)
    except Invalid as refusal:
        hits, problem = SearchPage([], None, 0), refusal.shown.removeprefix("q: ").capitalize()
    phrases = split_phrases(query.q)
    return {
        "query": query,
        "hits": hits,
        "found": [(entry, highlight_matches(entry.body, phrases)) for entry in hits.messages],
        "is_filtered": bool(query.model_dump(exclude_defaults=True)),
        "members": member_names(request.actor.team_id),
        "channels": list(Channel),
        "kinds": list(Kind),
        "problem": problem,
        "status": 422 if problem else 200,
    }


def highlight_matches(body: str, phrases: list[str]) -> SafeString:
    """A snippet around the first match, escaped, with the matches marked."""
    text = " ".join(body.split())
    longest_first = sorted(phrases, key=len, reverse=True)
    pattern = re.compile(f"({'|'.join(map(_at_word_start, longest_first)) or '(?!)'})", re.I)
    if phrases and not pattern.search(text):  # it matched only in another width or form
        text = normalise(text)
    first = pattern.search(text)
    start = max(first.start() - _SNIPPET_LEAD, 0) if first else 0
    end = start + _SNIPPET_LENGTH
    parts = enumerate(map(escape, pattern.split(text[start:end])))  # every other one is a match
    html = "".join(f"<mark>{part}</mark>" if number % 2 else part for number, part in parts)
    return SafeString(f"{'…' if start else ''}{html}{'…' if end < len(text) else ''}")


def _at_word_start(phrase: str) -> str:
    return ("(?<![a-z0-9])" if re.match("[a-z0-9]", phrase) else "") + re.escape(phrase)
