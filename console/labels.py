"""The harness's fixed words as people read them. Programs get the stored values."""

from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

# Listed so that `make translations` finds them.
WORDS = (
    # Members, roles and modes
    _("human"),
    _("agent"),
    _("system"),
    _("viewer"),
    _("operator"),
    _("admin"),
    _("enforce"),
    _("observe"),
    # Channels and routes
    _("upstream"),
    _("sideways"),
    _("downstream"),
    _("peer"),
    _("alert"),
    _("supervise"),
    _("steer"),
    _("reply"),
    _("signal"),
    # Kinds
    _("goal"),
    _("instruction"),
    _("decision"),
    _("report"),
    _("blocker"),
    _("proposal"),
    _("done"),
    _("handoff"),
    _("correction"),
    _("request"),
    _("info"),
    _("question"),
    _("answer"),
    _("event"),
    # Violations
    _("claimed identity"),
    _("forged sideways"),
    _("alert reply"),
    _("no route"),
    _("peer directive"),
    _("upward directive"),
    _("wrong kind"),
    # What became of a message
    _("accepted"),
    _("flagged"),
    _("refused"),
    _("queued"),
    _("delivered"),
    _("acknowledged"),
    _("answered"),
    _("held"),
    _("discarded"),
    _("dead"),
)


def label(value: object) -> str:
    word = str(value).replace("_", " ")
    return gettext(word) if word in WORDS else word
