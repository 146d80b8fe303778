"""The parts that every message has. Rendering rows is most of what a live page costs, and a tag in
Python is several times cheaper than the same lines in a template."""

from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString
from django.utils.translation import get_language, gettext

from web.messages.rows import Row
from web.templatetags.fivewire import icon, when

register = template.Library()


@register.simple_tag
def row_head(row: Row, agent: str) -> SafeString:
    """Who sent what to whom, and when. `agent` is whose page it is on."""
    entry, roster, language = row.entry, row.viewer.roster, get_language()
    recipient = None if entry.recipient == agent else entry.recipient
    sender = _sender(
        entry.sender, entry.sender_type, recipient, entry.kind, bool(roster.imported), language
    )
    if roster.imported:
        notes = _imported_label(row)
        time = render_to_string("audit/time.html", {"viewer": row.viewer, "entry": entry})
    else:
        notes, time = SafeString(), when(entry.at)
    if row.marks and row.marks.unchecked:
        notes += _unchecked(language)
    return SafeString(
        sender + notes + _links(roster.name, language).format(seq=entry.seq, time=time)
    )


@lru_cache(4096)
def _sender(
    sender: str, sender_type: str, recipient: str | None, kind: str, imported: bool, language: str
) -> SafeString:
    context = {"sender": sender, "sender_type": sender_type, "recipient": recipient, "kind": kind}
    return render_to_string("messages/sender.html", context | {"imported": imported})


def _imported_label(row: Row) -> SafeString:
    if label := row.entry.details.get("imported", {}).get("label"):
        return format_html('<span class="muted small truncate" title="{0}">{0}</span>', label)
    return SafeString()


@lru_cache
def _unchecked(language: str) -> SafeString:
    meaning, word = gettext("Not screened for hidden orders"), gettext("unchecked")
    return format_html('<span class="unchecked" title="{}">{}</span>', meaning, word)


@lru_cache(256)
def _links(team: str, language: str) -> str:
    """HTML with places for `seq` and `time`. `reverse` leaves no brace in an address."""

    def address(page: str) -> str:
        before, _, after = escape(reverse(page, args=[team, 0])).rpartition("0")
        return f"{before}{{seq}}{after}"

    exact = escape(gettext("Show raw text"))
    trace = escape(gettext("On whose authority?"))
    return (
        f'<a class="stamp" href="{address("source")}" target="_blank" title="{exact}">'
        '<span class="seq">#{seq}</span>{time}</a>'
        f'<a class="to-trace" href="{address("permalink")}" title="{trace}" aria-label="{trace}">'
        f"{icon('trace')}</a>"
    )
