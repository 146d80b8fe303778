"""What each app adds to the console's pages. `web/registry.py` says how each is used."""

from django.utils.translation import gettext_lazy as _

from accounts.sessions import session_account, session_actor, session_teams
from agents import urls as agents_urls
from alerts import urls as alerts_urls
from alerts.views.pages import incident_needs
from audit import urls as audit_urls
from audit.selectors.violations import get_review_notes
from audit.views.violations import replay_edit
from console.views import urls as console_urls
from control import urls as control_urls
from control.views.decisions import approval_details, loop_details
from trials import urls as trials_urls
from trials.selectors.pilots import pilot_spoiled_by
from trials.views.pilots import ended_pilot_needs
from web.registry import NeedKind, PageRegistry

REGISTRY = PageRegistry(
    regions={
        **console_urls.REGIONS,
        **control_urls.REGIONS,
        **alerts_urls.REGIONS,
        **agents_urls.REGIONS,
        **audit_urls.REGIONS,
        **trials_urls.REGIONS,
    },
    need_kinds={
        "alert": NeedKind(_("Alert"), incident_needs),
        "approval": NeedKind(_("Approval"), approval_details, blocks=True),
        "blocker": NeedKind(_("Blocker"), blocks=True),
        "credential": NeedKind(_("Credential")),
        "dead": NeedKind(_("Dead letter")),
        "loop": NeedKind(_("Loop"), loop_details, blocks=True),
        "overdue": NeedKind(_("Overdue")),
        "pilot": NeedKind(_("Pilot"), ended_pilot_needs),
        "question": NeedKind(_("Question")),
    },
    session_account=session_account,
    session_actor=session_actor,
    session_teams=session_teams,
    message_marks=get_review_notes,
    replay_edit=replay_edit,
    pilot_spoiled_by=pilot_spoiled_by,
)
