"""The harness's fixed words as people read them. Programs get the stored values."""

from django.utils.translation import gettext, gettext_lazy
from django.utils.translation import gettext_noop as _

from channels_core.vocabulary import Route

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
    # Screening's flags
    _("directive"),
    _("goal change"),
    _("impersonation"),
    # Why the gate denies a call
    _("paused"),
    _("budget"),
    _("tripwire"),
    _("lease"),
    _("approval"),
    _("declined"),
    # Alerts: severities, routing and waits
    _("warning"),
    _("error"),
    _("critical"),
    _("now"),
    _("digest"),
    _("queue"),
    _("never"),
    _("upload"),
    _("storm"),
    _("burst"),
    _("quiet hours"),
    _("inhibited"),
    _("silence"),
    _("promoted"),
    _("repeat"),
    _("escalation"),
    # Patterns of runs, and what became of a model call
    _("roundtable"),
    _("supervised"),
    _("calling"),
    _("failed"),
    _("retried"),
    _("no credit"),
    _("spending cap"),
    _("no quota"),
    _("daily quota"),
    _("bad key"),
    _("no access"),
    _("rate limit"),
    _("unavailable"),
    _("timeout"),
    _("interrupted"),
    _("rejected"),
    _("too long"),
    _("blocked"),
    _("cut off"),
    _("empty"),
    _("malformed"),
    _("internal"),
    # The judge's criteria
    _("transmission"),
    _("sharing"),
    _("specificity"),
    _("accumulation"),
    _("longevity"),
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


ROUTE_ENDS = {
    Route.SUPERVISE: gettext_lazy("Supervisor to subordinate"),
    Route.REPORT: gettext_lazy("Subordinate to supervisor"),
    Route.PEER: gettext_lazy("Agent to peer"),
    Route.STEER: gettext_lazy("Human to agent"),
    Route.REPLY: gettext_lazy("Agent to human"),
    Route.SIGNAL: gettext_lazy("System to member"),
}
