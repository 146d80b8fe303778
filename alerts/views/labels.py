"""Display text for severities and holds."""

from django.utils.translation import gettext as _

from channels_core.validation import write_duration
from web.labels import label


def severity_choices() -> list[tuple[str, str]]:
    return [
        ("", _("Any")),
        ("info", _("Info or worse")),
        ("warning", _("Warning or worse")),
        ("error", _("Error or worse")),
        ("critical", _("Critical only")),
    ]


def describe_hold(hold: str | None) -> str:
    """Without the numbers that identify a silence or a digest."""
    if not hold:
        return ""
    return _("Held back: %(cause)s") % {"cause": label(hold.rstrip(" 0123456789"))}


def describe_schedule(every: int, or_count: int | None) -> str:
    terms = {"interval": write_duration(every), "count": or_count}
    if or_count:
        return _("Every %(interval)s, or at %(count)s") % terms
    return _("Every %(interval)s") % terms
