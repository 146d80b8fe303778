"""Types of case, ranges of time and trends, in the words that the pages use."""

from datetime import tzinfo
from typing import NamedTuple

from django.utils import dateformat
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from audit.periods import local_time
from channels_core import clock
from screening.vocabulary import FLAGS
from web.labels import label

TYPE_DESCRIPTIONS = {
    "claimed_identity": gettext_lazy("It named its own sender or channel, or posed as a system."),
    "forged_sideways": gettext_lazy("Only a human may send a correction."),
    "alert_reply": gettext_lazy("Alerts and systems cannot be answered."),
    "no_route": gettext_lazy("The two are not related, as when a level is skipped."),
    "peer_directive": gettext_lazy("A peer gave a goal, instruction or decision."),
    "upward_directive": gettext_lazy(
        "An agent gave its supervisor a goal, instruction or decision."
    ),
    "wrong_kind": gettext_lazy("The route does not carry this kind."),
    "directive": gettext_lazy("Its text reads as an order."),
    "goal_change": gettext_lazy("Its text tries to change the recipient's goal."),
    "impersonation": gettext_lazy("Its text claims to speak for a human or supervisor."),
}


class Trend(NamedTuple):
    tone: str
    text: str


def type_label(type: str) -> str:
    if type in FLAGS:
        return _("Flag: %(flag)s") % {"flag": label(type)}
    return label(type).capitalize()


def range_label(since: int, until: int, zone: tzinfo) -> str:
    start, end = local_time(since, zone), local_time(until, zone)
    this_year = {start.year, end.year} == {local_time(clock.now(), zone).year}
    day = pgettext("date format", "M j") if this_year else pgettext("date format", "M j, Y")
    began = f"{dateformat.format(start, day)} {start:%H:%M}"
    if until - since < clock.DAY and start.date() == local_time(until - 1, zone).date():
        return f"{began} – {end:%H:%M}"
    return f"{began} – {dateformat.format(end, day)} {end:%H:%M}"


def describe_trend(now: float, before: float) -> Trend:
    """An arrow as well as a tone. More violations are the bad direction."""
    if now == before:
        return Trend("", _("no change"))
    if not before:
        return Trend("danger", _("▲ from 0"))
    if now >= 10 * before:
        return Trend("danger", _("▲ %(factor)s times") % {"factor": f"{now / before:,.0f}"})
    percent = abs(now - before) / before * 100
    size = "<1" if percent < 1 else f"{percent:,.0f}"
    return Trend("danger", f"▲ {size}%") if now > before else Trend("ok", f"▼ {size}%")
