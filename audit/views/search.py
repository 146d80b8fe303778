"""Searching the log."""

import re

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString

from audit.search.query import Hits, Search, search
from audit.search.terms import normal, phrases
from audit.views.reading import audit_page, query_of
from channels_core.errors import Invalid
from channels_core.teams.roster import member_names
from channels_core.vocabulary import Channel, Kind
from web.auth import TeamRequest
from web.live.regions import Context

_BEFORE, _LENGTH = 80, 320


@audit_page("audit/search.html")
def search_page(request: TeamRequest) -> Context:
    asked, problem = query_of(request, Search), ""
    try:
        hits = search(request.roster, request.actor, asked)
    except Invalid as refusal:
        hits, problem = Hits([], None, 0), refusal.shown.removeprefix("q: ").capitalize()
    wanted = phrases(asked.q)
    return {
        "asked": asked,
        "hits": hits,
        "found": [(entry, highlighted(entry.body, wanted)) for entry in hits.messages],
        "is_filtered": bool(asked.model_dump(exclude_defaults=True)),
        "members": member_names(request.actor.team_id),
        "channels": list(Channel),
        "kinds": list(Kind),
        "problem": problem,
        "status": 422 if problem else 200,
    }


def highlighted(body: str, wanted: list[str]) -> SafeString:
    """The stretch around the first match, as text with the matches marked."""
    text = " ".join(body.split())
    longest_first = sorted(wanted, key=len, reverse=True)
    pattern = re.compile("|".join(map(_at_word_start, longest_first)) or "(?!)", re.I)
    if wanted and not pattern.search(text):  # it matched only in another width or form
        text = normal(text)
    first = pattern.search(text)
    start = max(first.start() - _BEFORE, 0) if first else 0
    shown = text[start : start + _LENGTH]
    parts, done = ["…" if start else ""], 0
    for match in pattern.finditer(shown):
        parts += [escape(shown[done : match.start()]), format_html("<mark>{}</mark>", match[0])]
        done = match.end()
    parts += [escape(shown[done:]), "…" if start + _LENGTH < len(text) else ""]
    return SafeString("".join(parts))


def _at_word_start(phrase: str) -> str:
    return ("(?<![a-z0-9])" if re.match("[a-z0-9]", phrase) else "") + re.escape(phrase)
