from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from channels_core import clock
from trials.reports.retrospective import format_utc

register = template.Library()


@register.simple_tag
def dated(at: int) -> SafeString:
    """Like `when`, but with its date, as a file has no script to rewrite it."""
    return format_html(
        '<time datetime="{}">{}</time>', clock.as_datetime(at).isoformat(), format_utc(at)
    )
