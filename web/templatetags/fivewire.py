"""The console's template tags: `{% load fivewire %}`."""

import re
from decimal import Decimal
from functools import cache, lru_cache

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language, gettext
from django.utils.translation import gettext_lazy as _

from channels_core import clock
from channels_core.i18n import translated
from channels_core.vocabulary import AgentState
from web.labels import label
from web.live.regions import Context, Viewer, render_region
from web.navigation import MAX_COUNTED, SECTIONS
from web.registry import pages

register = template.Library()
_BOLD = re.compile(r"(?<!\S)\*\*(\w[^*]*)\*\*(?![\w/])")  # not the stars of `src/**/*.py`

_STATES = {
    AgentState.NEW: (_("Never connected"), _("It has not called the harness yet.")),
    AgentState.WORKING: (
        _("Working"),
        _("It is sending messages or making tool calls through the gate."),
    ),
    AgentState.WAITING: (_("Waiting"), _("It is waiting for messages; its inbox is empty.")),
    AgentState.IDLE: (_("Idle"), _("It has been quiet for a while, or said that it is done.")),
    AgentState.PAUSE_REQUESTED: (
        _("Pause requested"),
        _("It has not reached the gate, and may still be working."),
    ),
    AgentState.PAUSED: (_("Paused"), _("The gate has denied one of its tool calls.")),
    AgentState.LOST: (_("Lost"), _("It stopped responding in the middle of its work.")),
}


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    """One of the symbols in static/icons.svg."""
    return format_html(
        '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>', static("icons.svg"), name
    )


@register.simple_tag
def presence(state: AgentState, compact: bool = False) -> SafeString:
    return _presence(state, compact, get_language())


@cache
def _presence(state: AgentState, compact: bool, language: str) -> SafeString:
    name, meaning = _STATES[state]
    return format_html(
        '<span class="presence is-{}" title="{}. {}">{}<span class="{}">{}</span></span>',
        *(state, name, meaning, icon(state), "visually-hidden" if compact else "", name),
    )


@register.simple_tag
def when(at: int, style: str = "clock") -> SafeString:
    """A time that the browser rewrites in its own zone: a "clock", so long "ago", or "until"."""
    moment = clock.as_datetime(at)
    return format_html(
        '<time datetime="{}" data-style="{}">{} UTC</time>',
        *(moment.isoformat(timespec="milliseconds"), style, f"{moment:%H:%M}"),
    )


@register.simple_tag
def channel_count(channel: str, count: int) -> SafeString:
    return _channel_count(channel, count, get_language())


@lru_cache(4096)
def _channel_count(channel: str, count: int, language: str) -> SafeString:
    shown = f"{count // 1000}k" if count >= 1000 else count
    return format_html(
        '<span class="traffic {}" title="{} {}">{}{}</span>',
        *(channel if count else "none", count, label(channel), icon(channel), shown),
    )


@register.filter
def span(milliseconds: int) -> str:
    if milliseconds < clock.SECOND:
        return gettext("%(number)s ms") % {"number": milliseconds}
    if milliseconds < clock.MINUTE:
        return gettext("%(number)s s") % {"number": f"{milliseconds / clock.SECOND:.1f}"}
    if milliseconds < clock.HOUR:
        return gettext("%(number)s min") % {"number": milliseconds // clock.MINUTE}
    return gettext("%(number)s h") % {"number": f"{milliseconds / clock.HOUR:.1f}"}


@register.filter
def money(amount: str) -> str:
    """To the cent, unless that would make a small amount look like none."""
    exact = Decimal(amount)
    return amount if 0 < exact < Decimal("0.01") else f"{exact:,.2f}"


@register.filter
def capped(count: int) -> str:
    return f"{MAX_COUNTED}+" if count > MAX_COUNTED else str(count)


@register.filter
def excerpt(body: str, length: int = 160) -> str:
    plain = _BOLD.sub(r"\1", body[:length]).replace("`", "")
    return " ".join(plain.split()) + ("…" if len(body) > length else "")


@register.filter
def headline(body: str) -> str:
    """The first paragraph."""
    return excerpt(body[:201].strip().partition("\n\n")[0], 200)


register.filter(label)
register.filter(translated)


@register.simple_tag(takes_context=True)
def region(context: template.Context, name: str, argument: object = "") -> SafeString:
    html = render_region(Viewer.of(context["request"]), name, str(argument))
    return format_html('<div data-region="{}" data-argument="{}">{}</div>', name, argument, html)


@register.simple_tag(takes_context=True)
def page_wide_regions(context: template.Context) -> SafeString:
    role = context["request"].member_spec.role
    names = [
        name
        for name, found in pages().regions.items()
        if found.page_wide and role.covers(found.role)
    ]
    return format_html_join("", "{}", ((region(context, name),) for name in names))


@register.simple_tag(takes_context=True)
def my_teams(context: template.Context) -> list[str]:
    return pages().session_teams(context["request"].session)


@register.inclusion_tag("shell/nav_link.html")
def nav_link(page: str, team: str, count: int = 0, tone: str = "") -> Context:
    return {
        "url": reverse(page, args=[team]),
        "exact": page == "overview",
        "section": SECTIONS[page],
        "count": count,
        "tone": tone,
    }
