from django import template
from django.utils.html import format_html
from django.utils.safestring import SafeString

from channels_core import clock

register = template.Library()


@register.simple_tag
def dated(at: int) -> SafeString:
    """Like `when`, but with its date, as a file has no script to rewrite it."""
    moment = clock.as_datetime(at)
    written = f"{moment.day} {moment:%b %Y %H:%M} UTC"
    return format_html('<time datetime="{}">{}</time>', moment.isoformat(), written)
