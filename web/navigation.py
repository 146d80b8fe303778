"""The pages of a team, for the sidebar, the command palette and the keys that jump to them."""

from typing import NamedTuple

from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

MAX_COUNTED = 999  # past this, a count shows as "999+"


class Section(NamedTuple):
    title: Promise
    icon: str
    key: str  # pressed after "g"
    pages: tuple[tuple[str, Promise], ...] = ()  # its further pages, by URL name


SECTIONS = {  # by URL name
    "needs": Section(_("Needs you"), "inbox", "n"),
    "overview": Section(_("Overview"), "overview", "o", (("work", _("Work and leases")),)),
    "alerts": Section(
        _("Alerts"),
        "alert",
        "a",
        (
            ("alert_history", _("History")),
            ("alert_notifications", _("Notifications")),
            ("alert_rules", _("Rules")),
            ("quiet_hours", _("Quiet hours")),
            ("new_silence", _("New silence")),
        ),
    ),
    "violations": Section(_("Violations"), "shield", "v", (("review", _("Review queue")),)),
    "audit": Section(
        _("Audit"),
        "trace",
        "l",
        (
            ("transcript", _("Transcript")),
            ("timeline", _("Timeline")),
            ("snapshot", _("Snapshot")),
            ("traditions", _("Traditions")),
            ("export", _("Export")),
            ("import", _("Import")),
        ),
    ),
    "runs": Section(_("Runs"), "play", "r", (("new_run", _("New run")),)),
    "studies": Section(_("Studies"), "flask", "t", (("new_study", _("New study")),)),
    "pilots": Section(_("Pilots"), "compass", "p", (("new_pilot", _("New pilot")),)),
    "settings": Section(_("Settings"), "settings", "s", (("add_member", _("Add a member")),)),
}
