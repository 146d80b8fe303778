"""Severities and waits, in the words that the pages use."""

from django.utils.translation import gettext as _

from channels_core.validation import write_duration
from web.labels import label


def severities() -> list[tuple[str, str]]:
    return [
        ("", _("Any")),
        ("info", _("Info or worse")),
        ("warning", _("Warning or worse")),
        ("error", _("Error or worse")),
        ("critical", _("Critical only")),
    ]


def held_back(wait: str | None) -> str:
    """Without the numbers that tell one silence or digest from another."""
    if not wait:
        return ""
    return _("Held back: %(cause)s") % {"cause": label(wait.rstrip(" 0123456789"))}


def digest_terms(every: int, or_count: int | None) -> str:
    terms = {"interval": write_duration(every), "count": or_count}
    if or_count:
        return _("Every %(interval)s, or at %(count)s") % terms
    return _("Every %(interval)s") % terms
